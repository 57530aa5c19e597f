package app

import (
	"context"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/inventory"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/query"
)

// Inventory is an inventory, and the account of it.
type Inventory struct {
	inventory.Result
	Renamed []ansible.Rename
	// States counts those that were read. UsedDefaults is true when there was no rule.
	States       int
	UsedDefaults bool
}

// Inventory reads the states with their resources, and builds the inventory. The caller must heed its Empty.
func (a App) Inventory(ctx context.Context, c config.Config) (Inventory, error) {
	plan, err := inventory.NewPlan(c.Hosts)
	if err != nil {
		return Inventory{}, err
	}
	input, err := a.readForInventory(ctx, c, plan)
	if err != nil {
		return Inventory{}, err
	}

	merged, err := input.Selection.Merge()
	if err != nil {
		return Inventory{}, err
	}
	vars, renamed, err := ansible.NewVars(merged.Delivered, varsOptions(c))
	if err != nil {
		return Inventory{}, err
	}
	input.Vars, input.Withheld = vars, query.FullNames(merged.Withheld)

	result, err := inventory.Build(input)
	if err != nil {
		return Inventory{}, err
	}
	for _, warning := range result.Warnings {
		a.Warn(warning)
	}
	return Inventory{result, renamed, len(input.Selection.States), plan.UsesDefaults}, nil
}

func (a App) readForInventory(ctx context.Context, c config.Config, plan inventory.Plan) (inventory.Input, error) {
	// Each attempt to read a state replaces the collector of the one before.
	collectors := make([]*inventory.Collector, len(c.States))
	var newVisitor func(int) load.Visitor
	if plan.NeedsResources() {
		newVisitor = func(i int) load.Visitor {
			collectors[i] = plan.NewCollector(c.States[i].Spec.Name, c.States[i].Policy)
			return collectors[i]
		}
	}
	loaded, err := a.load(ctx, c, newVisitor)
	if err != nil {
		return inventory.Input{}, err
	}

	states := queryStates(c, loaded)
	resources := map[*query.State]inventory.Resources{}
	for i, collector := range collectors {
		if collector != nil {
			resources[states[i]] = collector.Resources()
		}
	}
	selection, err := query.Select(states, c.Filter)
	return inventory.Input{Plan: plan, Selection: selection, Resources: resources}, err
}
