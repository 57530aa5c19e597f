package app

import (
	"cmp"
	"context"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/format"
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
	// UsedDefaults is true when there was no rule.
	UsedDefaults bool
}

// Inventory reads the states with their resources, and builds the inventory. The caller must heed its Empty.
func (a App) Inventory(ctx context.Context, c config.Config) (Inventory, error) {
	plan, err := inventory.NewPlan(c.Hosts)
	if err != nil {
		return Inventory{}, err
	}
	selection, err := a.readForInventory(ctx, c, plan)
	if err != nil {
		return Inventory{}, err
	}

	var renamed []ansible.Rename
	input := inventory.Input{Plan: plan, Selection: selection, Vars: map[string]ansible.Vars{}, Notes: a.Notes}
	for _, group := range selection.ByGroup() {
		merged, err := group.Merge(secrets.Shown)
		if err != nil {
			return Inventory{}, err
		}
		vars, groupRenamed, err := ansible.NewVars(estate.Outputs(merged.Delivered), varsOptions(c))
		if err != nil {
			return Inventory{}, err
		}

		input.Vars[group.States[0].Group] = vars
		input.Withheld, renamed = append(input.Withheld, merged.Withheld...), append(renamed, groupRenamed...)
	}

	result, err := inventory.Build(input)
	if err != nil {
		return Inventory{}, err
	}
	if len(result.Inventory.Hosts) == 0 {
		result.Empty = cmp.Or(result.Empty, selection.CheckSomethingLeft())
	}

	a.noteRenames(renamed)
	secrets.NoteWithheld(a.Notes, result.Withheld)
	return Inventory{result, renamed, selection.States, plan.UsesDefaults}, nil
}

func (a App) readForInventory(ctx context.Context, c config.Config, plan inventory.Plan) (query.Selection, error) {
	var extra wanted
	if plan.NeedsResources() {
		extra.hosts = &plan
	}

	selection, err := a.gatherChecked(ctx, c, extra)
	if err != nil {
		return query.Selection{}, err
	}
	return selection.Select(c.Filter)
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
