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
	// Chosen are the outputs, withheld or not.
	Chosen []*estate.Value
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

	input := inventory.Input{Plan: plan, Selection: selection, Vars: map[string]ansible.Vars{}, Notes: a.Notes}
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
	return Inventory{result, renamed, selection.States, selection.Chosen, plan.UsesDefaults}, nil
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
