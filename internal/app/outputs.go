package app

import (
	"context"
	"strings"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/format"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/internal/rival"
	"github.com/tfout/tfout/internal/secrets"
)

// Delivery is a call's outputs, once each.
type Delivery struct {
	query.Selection
	query.Merged
}

// Outputs reads the states and merges what is chosen. Choosing nothing is an error, unless that is allowed.
func (a App) Outputs(ctx context.Context, c config.Config) (Delivery, error) {
	selection, err := a.Read(ctx, c)
	if err != nil {
		return Delivery{}, err
	}
	if err := selection.CheckNotAllExcluded(); err != nil {
		return Delivery{}, err
	}

	merged, err := selection.Merge(c.Use)
	secrets.NoteWithheld(a.Notes, merged.Withheld)
	return Delivery{selection, merged}, err
}

// Naming says whether outputs get names that Ansible can use.
type Naming int

// The namings.
const (
	ForAnsible Naming = iota
	AsInTerraform
)

// Vars is a call's outputs as variables.
type Vars struct {
	Delivery
	Vars    ansible.Vars
	Renamed []ansible.Rename
}

// Vars names the outputs.
func (a App) Vars(ctx context.Context, c config.Config, naming Naming) (Vars, error) {
	delivery, err := a.Outputs(ctx, c)
	if err != nil {
		return Vars{}, err
	}

	return a.Name(c, delivery, naming)
}

// Name makes variables of what is delivered.
func (a App) Name(c config.Config, delivery Delivery, naming Naming) (Vars, error) {
	options := varsOptions(c)
	options.KeepNames = naming == AsInTerraform
	vars, renamed, err := ansible.NewVars(estate.Outputs(delivery.Delivered), options)

	a.noteRenames(renamed)
	return Vars{delivery, vars, renamed}, err
}

func varsOptions(c config.Config) ansible.Options {
	return ansible.Options{Prefix: c.PrefixOr(""), Namespace: c.Namespace, Wrapped: c.Wrapped}
}

// Environment is a call's outputs as environment variables.
type Environment struct {
	Delivery
	Variables []format.Variable
}

// Environment names the outputs.
func (a App) Environment(ctx context.Context, c config.Config) (Environment, error) {
	delivery, err := a.Outputs(ctx, c)
	if err != nil {
		return Environment{}, err
	}

	variables, err := format.Variables(delivery.Merged, c.PrefixOr(format.DefaultPrefix))
	return Environment{delivery, variables}, err
}

// AfterEarlierLoads returns the variables for an environment that earlier calls may have set others in.
func (a App) AfterEarlierLoads(exported Environment, c config.Config, maxRecord int) []format.Variable {
	prefix := c.PrefixOr(format.DefaultPrefix)
	load := format.ShellLoad{
		ID: rival.IDOf(exported.States, prefix), Variables: exported.Variables, Exists: map[string]bool{},
	}
	for _, value := range exported.All() {
		load.Exists[format.VariableName(prefix, value)] = true
	}

	variables, leftBehind := load.After(a.Env, maxRecord)
	if len(leftBehind) > 0 {
		a.Notes.Remarkf("unset, since they are from an earlier load of another environment: %s", fault.List(leftBehind))
	}
	return variables
}

// noteRenames tells of those that a user would not expect, which is all but those of dashes.
func (a App) noteRenames(renames []ansible.Rename) {
	for _, rename := range renames {
		if strings.ReplaceAll(rename.Output, "-", "_") != rename.Variable {
			a.Notes.Remarkf("%s arrives as %s, since Ansible reserves or cannot use that name", rename.Output, rename.Variable)
		}
	}
}
