package app

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/format"
	"github.com/tfout/tfout/internal/inventory"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/outputs"
)

// Inventory is an inventory, and the account of it.
type Inventory struct {
	inventory.Result
	Renamed []ansible.Rename
	Loaded  []load.Loaded
	// UsedDefaults is true when there was no rule.
	UsedDefaults bool
}

// Inventory reads the states with their resources, and builds the inventory. The caller must heed its Empty.
func (a App) Inventory(ctx context.Context, c config.Config) (Inventory, error) {
	plan, err := inventory.NewPlan(c.Hosts)
	if err != nil {
		return Inventory{}, err
	}
	input, states, err := a.readForInventory(ctx, c, plan)
	if err != nil {
		return Inventory{}, err
	}

	var renamed []ansible.Rename
	input.Vars = map[string]ansible.Vars{}
	byGroup := input.Selection.ByGroup()
	for _, group := range slices.Sorted(maps.Keys(byGroup)) {
		merged, err := byGroup[group].Merge()
		if err != nil {
			return Inventory{}, err
		}
		vars, groupRenamed, err := ansible.NewVars(merged.Delivered, varsOptions(c))
		if err != nil {
			return Inventory{}, err
		}

		input.Vars[group], renamed = vars, append(renamed, groupRenamed...)
		for _, name := range query.FullNames(merged.Withheld) {
			input.Withheld = append(input.Withheld, strings.TrimPrefix(group+"."+name, "."))
		}
	}

	result, err := inventory.Build(input)
	if err != nil {
		return Inventory{}, err
	}
	if len(result.Inventory.Hosts) == 0 {
		result.Empty = cmp.Or(result.Empty, checkSomethingLeft(c, input.Selection.States))
	}
	for _, warning := range result.Warnings {
		a.Warn(warning)
	}
	return Inventory{result, renamed, states.Loaded, plan.UsesDefaults}, nil
}

func (a App) readForInventory(
	ctx context.Context, c config.Config, plan inventory.Plan,
) (inventory.Input, States, error) {
	var extra wanted
	if plan.NeedsResources() {
		extra.hosts = &plan
	}
	states, err := a.read(ctx, c, extra, nil)
	if err != nil {
		return inventory.Input{}, States{}, err
	}

	resources := map[*query.State]inventory.Resources{}
	for i, visitor := range states.visitors {
		if visitor.collector != nil {
			resources[states.Selection.States[i]] = visitor.collector.Resources()
		}
	}
	return inventory.Input{Plan: plan, Selection: states.Selection, Resources: resources}, states, nil
}

// SSHConfig returns the hosts as a file for `ssh -F`.
func (i Inventory) SSHConfig() ([]byte, error) {
	connections, err := i.Connections()
	if err == nil && len(connections) == 0 && i.Empty == nil {
		err = fault.WithAdvice(fault.New(outputs.ErrNoOutput, "no host is reached over SSH"), i.MissedAdvice())
	}

	hosts := make([]format.SSHHost, len(connections))
	for at, connection := range connections {
		hosts[at] = format.SSHHost(connection)
	}
	return format.SSHConfig(hosts), err
}
