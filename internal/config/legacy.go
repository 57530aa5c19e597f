package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/load"
)

// This file holds the arguments of the Python plugin that load_terraform_vars replaces. Its tasks often pass the
// arguments of both clouds, with those of one left empty.

type pluginArgument struct{ name, alias, backend, setting, help string }

var pluginArguments = []pluginArgument{
	{name: "object", help: "The state's local path, or its key in the bucket or container."},
	{"s3_bucket", "", "s3", "bucket", "The S3 bucket that holds object."},
	{"aws_region", "", "s3", "region", "The bucket's region."},
	{"aws_profile", "", "s3", "profile", "The AWS profile."},
	{"aws_access_key", "", "s3", "access_key", "An AWS access key ID."},
	{"aws_secret_access_key", "", "s3", "secret_key", "The secret that goes with aws_access_key."},
	{"storage_account_name", "", "azurerm", "storage_account_name", "The Azure storage account that holds object."},
	{"container_name", "", "azurerm", "container_name", "The container in that account."},
	{"resource_group", "resource_group_name", "azurerm", "resource_group_name", "The account's resource group, for fetching its key after az login."},
	{"subscription_id", "", "azurerm", "subscription_id", "The account's subscription."},
}

func pluginOptions() (options []Option) {
	for _, argument := range pluginArguments {
		options = append(options, Option{Name: argument.name, Alias: argument.alias, Kind: Text, Scope: arguments | Entry, Help: argument.help,
			read: func(a *Args, node document.Node) error {
				text, err := node.Text()
				switch earlier := a.plugin[argument.name]; {
				case err != nil || text == "":
					return err
				case earlier != "" && earlier != text:
					return node.Errorf("differs from its other spelling")
				case a.plugin == nil:
					a.plugin = map[string]string{}
				}
				a.plugin[argument.name] = text
				return nil
			}})
	}
	return options
}

// applyPluginArguments sets a state's source from them, if they name one.
func (a *Args) applyPluginArguments(state *load.State) error {
	bucket, account, object := a.plugin["s3_bucket"], a.plugin["storage_account_name"], a.plugin["object"]
	switch {
	case !a.given["object"] && len(a.plugin) == 0:
		return nil
	case !a.given["object"]:
		return fault.Hint(fmt.Errorf("%s goes with object", slices.Sorted(maps.Keys(a.plugin))[0]), "beside source, pass settings in backend_config")
	case a.source != "" || a.backend != "":
		return errors.New("object names the state, so source and backend cannot be given too")
	case object == "":
		return fault.Hint(errors.New("object cannot be empty"), "this is usually an unset variable")
	case bucket != "" && account != "":
		return errors.New("s3_bucket and storage_account_name are both set; a state is in one cloud")
	case bucket != "":
		state.Backend = "s3"
	case account != "":
		state.Backend = "azurerm"
	case a.given["s3_bucket"] || a.given["storage_account_name"] || len(a.plugin) > 1:
		return fault.Hint(errors.New("s3_bucket and storage_account_name are both empty or missing"),
			"this is usually an unset variable; for a local file, give object alone")
	default:
		state.Source = object
		return nil
	}
	state.Settings = map[string]any{"key": object}
	for _, argument := range pluginArguments {
		if value := a.plugin[argument.name]; argument.backend == state.Backend && value != "" {
			state.Settings[argument.setting] = value
		}
	}
	return nil
}
