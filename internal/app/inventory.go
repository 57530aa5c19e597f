package app

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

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
	return Inventory{result, renamed, len(input.Selection.States), plan.UsesDefaults}, nil
}

func (a App) readForInventory(ctx context.Context, c config.Config, plan inventory.Plan) (inventory.Input, error) {
	// Each attempt to read a state replaces the collector of the one before.
	type stateKey struct {
		entry int
		name  string
	}
	var mutex sync.Mutex
	collectors := map[stateKey]*inventory.Collector{}
	newVisitor := func(spec load.Spec) load.Visitor {
		collector := plan.NewCollector(spec.Name, c.States[spec.Entry].Policy)
		mutex.Lock()
		defer mutex.Unlock()
		collectors[stateKey{spec.Entry, spec.Name}] = collector
		return collector
	}
	if !plan.NeedsResources() {
		newVisitor = nil
	}

	loaded, err := a.load(ctx, c, newVisitor)
	if err != nil {
		return inventory.Input{}, err
	}

	states := queryStates(c, loaded)
	resources := map[*query.State]inventory.Resources{}
	for i, state := range loaded {
		if collector := collectors[stateKey{state.Spec.Entry, state.Spec.Name}]; collector != nil {
			resources[states[i]] = collector.Resources()
		}
	}
	selection, err := query.Select(states, c.Filter)
	return inventory.Input{Plan: plan, Selection: selection, Resources: resources}, err
}
