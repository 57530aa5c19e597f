package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/load"
)

// This file holds the arguments of the Python action that load_terraform_vars replaces. Its tasks often pass the
// arguments of both clouds, with those of one left empty.

// objectArgument stands for one setting of one backend.
type objectArgument struct{ name, alias, backend, setting, help string }

var objectArguments = []objectArgument{
	{name: "object", help: "The state's local path, or its key in the bucket or container."},
	{"s3_bucket", "", "s3", "bucket", "The S3 bucket that holds object."},
	{"aws_region", "", "s3", "region", "The bucket's region."},
	{"aws_profile", "", "s3", "profile", "The AWS profile."},
	{"aws_access_key", "", "s3", "access_key", "An AWS access key ID."},
	{"aws_secret_access_key", "", "s3", "secret_key", "The secret that goes with aws_access_key."},
	{"storage_account_name", "", "azurerm", "storage_account_name", "The Azure storage account that holds object."},
	{"container_name", "", "azurerm", "container_name", "The container in that account."},
	{
		"resource_group", "resource_group_name", "azurerm", "resource_group_name",
		"The account's resource group, for fetching its key after az login.",
	},
	{"subscription_id", "", "azurerm", "subscription_id", "The account's subscription."},
}

func objectOptions() (options []Option) {
	for _, argument := range objectArguments {
		options = append(options, Option{
			Name: argument.name, Alias: argument.alias, Kind: Text, Scope: arguments | Entry, Help: argument.help,
			read: argument.read,
		})
	}
	return options
}

func (a objectArgument) read(l *Layer, node document.Node) error {
	text, err := node.Text()
	earlier := l.object[a.name].value
	if err == nil && earlier != "" && text != "" && earlier != text {
		return node.Errorf("differs from its other spelling")
	}

	if l.object == nil {
		l.object = map[string]given[string]{}
	}
	l.object[a.name] = given[string]{value: cmp.Or(text, earlier), origin: node.Position(), isGiven: true}
	return err
}

// filledArguments names the arguments that are not empty, in order.
func (l *Layer) filledArguments() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l.object)), func(name string) bool {
		return l.object[name].value == ""
	})
}

func (l *Layer) hasObjectArguments() bool {
	return l.object["object"].isGiven || len(l.filledArguments()) > 0
}

// objectSource returns the state that the arguments name.
func (l *Layer) objectSource() (load.Spec, error) {
	bucket, account, object := l.object["s3_bucket"], l.object["storage_account_name"], l.object["object"]
	switch {
	case !object.isGiven:
		return load.Spec{}, fault.Hint(fmt.Errorf("%s goes with object", l.filledArguments()[0]),
			"beside source, pass settings in backend_config")
	case l.source.value != "" || l.backend.value != "":
		return load.Spec{}, errors.New("object names the state, so source and backend cannot be given too")
	case object.value == "":
		return load.Spec{}, fault.Hint(errors.New("object cannot be empty"), fault.UnsetVariable)
	case bucket.value != "" && account.value != "":
		return load.Spec{}, errors.New("s3_bucket and storage_account_name are both set; a state is in one cloud")
	case bucket.value != "":
		return l.objectInCloud("s3"), nil
	case account.value != "":
		return l.objectInCloud("azurerm"), nil
	case bucket.isGiven || account.isGiven || len(l.filledArguments()) > 1:
		return load.Spec{}, fault.Hint(errors.New("s3_bucket and storage_account_name are both empty or missing"),
			fault.UnsetVariable+"; for a local file, give object alone")
	}
	return load.Spec{Source: object.value}, nil
}

func (l *Layer) objectInCloud(backend string) load.Spec {
	settings := map[string]any{"key": l.object["object"].value}
	for _, argument := range objectArguments {
		if value := l.object[argument.name].value; argument.backend == backend && value != "" {
			settings[argument.setting] = value
		}
	}
	return load.Spec{Backend: backend, Settings: settings}
}
