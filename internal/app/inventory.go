package app

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/inventory"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/internal/secrets"
	"github.com/tfout/tfout/outputs"
)

// Inventory is an inventory, and the account of it.
type Inventory struct {
	inventory.Result
	Renamed []ansible.Rename
	States  []*estate.State
	// Chosen are the outputs, withheld or not.
	Chosen []*estate.Value
	// UsedDefaults is true when there was no rule.
	UsedDefaults bool
}

// Inventory reads the states with their resources, and builds the inventory. The caller must heed its Empty.
func (a App) Inventory(ctx context.Context, c config.Config) (Inventory, error) {
	if len(c.Since)+len(c.Plans) > 0 {
		return a.comparedInventory(ctx, c)
	}

	loaded, err := a.loadForInventory(ctx, c, alone)
	if err != nil {
		return Inventory{}, err
	}
	return a.build(c, loaded, nil)
}

// build uses the states up. onSide, if set, is given them as a comparison needs them.
func (a App) build(c config.Config, loaded loadedStates, onSide func(side) error) (Inventory, error) {
	selection, err := query.Gather(loaded.states, c.Filter)
	if err == nil {
		err = a.checkContract(c, selection)
	}
	if err == nil {
		selection, err = selection.Select(c.Filter)
	}
	if err != nil {
		return Inventory{}, err
	}

	input := inventory.Input{Plan: loaded.plan, Selection: selection, Vars: map[string]ansible.Vars{}, Notes: a.Notes}
	input.ExplainHost = c.ExplainHost
	if onSide != nil {
		input.OnSnapshot = func(hosts inventory.Snapshot) error { return onSide(newSide(loaded.states, selection, hosts)) }
	}
	if c.Use == secrets.Used {
		input.VarsForPlay = map[string]ansible.Vars{}
	}

	var renamed []ansible.Rename
	for _, group := range selection.ByGroup() {
		groupRenamed, err := addOutputs(&input, c, group)
		if err != nil {
			return Inventory{}, err
		}
		renamed = append(renamed, groupRenamed...)
	}

	result, err := inventory.Build(input)
	if err != nil {
		return Inventory{}, err
	}
	if len(result.Inventory.Hosts) == 0 {
		result.Empty = cmp.Or(result.Empty, selection.CheckSomethingLeft())
	}

	renamed = append(renamed, result.RenamedVariables...)
	a.noteRenames(renamed)
	secrets.NoteWithheld(a.Notes, result.Withheld)
	return Inventory{result, renamed, selection.States, selection.Chosen, loaded.plan.UsesDefaults}, nil
}

// addOutputs names one group's outputs as an export has them, and if the inventory is for a play, as that does.
func addOutputs(input *inventory.Input, c config.Config, group query.Selection) ([]ansible.Rename, error) {
	merged, err := group.Merge(c.Use)
	if err != nil {
		return nil, err
	}
	shown, unreleased := group.Gate.Split(merged.Delivered, secrets.Shown)
	input.Withheld = slices.Concat(input.Withheld, merged.Withheld, unreleased)

	name := group.States[0].Group
	var renamed []ansible.Rename
	input.Vars[name], renamed, err = ansible.NewVars(estate.Outputs(shown), varsOptions(c))
	if err == nil && input.VarsForPlay != nil {
		input.VarsForPlay[name], renamed, err = ansible.NewVars(estate.Outputs(merged.Delivered), varsOptions(c))
	}
	return renamed, err
}

// ID is the same for two inventories of the same states.
func (i Inventory) ID() string {
	var identities []string
	for _, state := range i.States {
		identities = append(identities, state.Identity)
	}
	return fmt.Sprintf("%.4x", sha256.Sum256(fmt.Appendf(nil, "%q", identities)))
}

// loadedStates are those of an inventory, not yet judged.
type loadedStates struct {
	wanted
	plan   inventory.Plan
	states []*estate.State
}

// inventoryUse says whether the hosts will be compared with those of another moment.
type inventoryUse int

const (
	alone inventoryUse = iota
	toCompare
)

func (a App) loadForInventory(ctx context.Context, c config.Config, use inventoryUse) (loaded loadedStates, err error) {
	loaded.plan, err = inventory.NewPlan(c.Hosts)
	if err != nil {
		return loaded, err
	}
	loaded.wanted = wanted{}.withAttributes(c)
	if loaded.plan.NeedsResources() {
		loaded.hosts = &loaded.plan
	}
	if use == toCompare {
		loaded.compared = &loaded.plan
	}

	loaded.comparison, err = a.newComparison(ctx, c)
	if err != nil {
		return loaded, err
	}
	loaded.states, err = a.loadAll(ctx, c, loaded.wanted)
	return loaded, err
}

// describeNow leaves the states as they are.
func (l loadedStates) describeNow(d describer) (side, error) {
	copies, err := spares(l.states)
	if err != nil {
		return side{}, err
	}
	return d.describe(copies)
}

// SSHConfig returns the hosts as a file for `ssh -F`.
func (i Inventory) SSHConfig() ([]byte, error) {
	file, err := i.Result.SSHConfig()
	if err == nil && len(file) == 0 && i.Empty == nil {
		err = fault.WithAdvice(fault.New(outputs.ErrNoOutput, "no host is reached over SSH"), i.MissedAdvice())
	}
	return file, err
}
