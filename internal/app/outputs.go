package app

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/format"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/outputs"
)

// Delivery is a call's outputs, once each.
type Delivery struct {
	States
	query.Merged
}

// Outputs reads the states and merges what is chosen. Choosing nothing is an error, unless that is allowed.
func (a App) Outputs(ctx context.Context, c config.Config) (Delivery, error) {
	states, err := a.Read(ctx, c)
	if err != nil {
		return Delivery{}, err
	}
	if err := states.Selection.CheckNotAllExcluded(); err != nil {
		return Delivery{}, err
	}

	merged, err := states.Selection.Merge()
	return Delivery{states, merged}, err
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

	options := varsOptions(c)
	options.KeepNames = naming == AsInTerraform
	vars, renamed, err := ansible.NewVars(delivery.Delivered, options)
	return Vars{delivery, vars, renamed}, err
}

func varsOptions(c config.Config) ansible.Options {
	return ansible.Options{Prefix: c.PrefixOr(""), Namespace: c.Namespace, Wrapped: c.Wrapped}
}

// Environment returns the outputs as environment variables, and the outputs that are withheld among them.
func (a App) Environment(ctx context.Context, c config.Config) ([]format.Variable, []outputs.Output, error) {
	delivery, err := a.Outputs(ctx, c)
	if err != nil {
		return nil, nil, err
	}

	variables, err := format.Variables(delivery.Merged, c.PrefixOr(format.DefaultPrefix))
	return variables, delivery.Withheld, err
}

// Lookup returns the value at each path, with one read for all.
func (a App) Lookup(ctx context.Context, c config.Config, paths []string) ([]outputs.Output, error) {
	index, err := a.index(ctx, c)
	if err != nil {
		return nil, err
	}

	found := make([]outputs.Output, len(paths))
	for i, path := range paths {
		found[i], err = findDelivered(index, path)
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// Get is Lookup for one path, in a call that may have a prefix.
func (a App) Get(ctx context.Context, c config.Config, path string) (outputs.Output, error) {
	index, err := a.index(ctx, c)
	if err != nil {
		return outputs.Output{}, err
	}

	// 0.1.0 took a prefixed name that no output has, and scripts may rely on that.
	prefix := c.PrefixOr("")
	if !index.Knows(path) {
		path = cmp.Or(strings.TrimPrefix(path, prefix), path)
	}
	found, err := findDelivered(index, path)
	if err == nil && prefix != "" {
		a.Warn(fmt.Sprintf("get takes Terraform's own names and ignores the prefix %s: this is the output %s",
			prefix, found.FullName()))
	}
	return found, err
}

func (a App) index(ctx context.Context, c config.Config) (*query.Index, error) {
	states, err := a.Read(ctx, c)
	if err != nil {
		return nil, err
	}
	return states.Selection.Index(states.Selection.Chosen), nil
}

func findDelivered(index *query.Index, path string) (outputs.Output, error) {
	found, err := index.Find(path)
	if err == nil && found.Withheld {
		return outputs.Output{}, fault.Hint(
			fmt.Errorf("output %q is sensitive, and `sensitive` is set to false", found.FullName()),
			"set it to true, or leave it out")
	}
	return found.Output, err
}

// RenameWarnings words the renames that a user would not expect, which is all but those of dashes.
func RenameWarnings(renames []ansible.Rename) (warnings []string) {
	for _, rename := range renames {
		if strings.ReplaceAll(rename.Output, "-", "_") != rename.Variable {
			warnings = append(warnings, fmt.Sprintf("%s arrives as %s, since Ansible reserves or cannot use that name",
				rename.Output, rename.Variable))
		}
	}
	return warnings
}

// WithheldWarning names what was kept back, and says how to release it.
func WithheldWarning(names []string, howToRelease string) string {
	return fmt.Sprintf("withheld as sensitive: %s (%s)", fault.List(names), howToRelease)
}
