package app

import (
	"context"
	"fmt"
	"slices"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/contract"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/internal/secrets"
	"github.com/tfout/tfout/outputs"
)

// This file has the jobs of `tfout check`.

// Check holds the outputs to the contract: those that are stored, or for one state those that a plan would leave.
func (a App) Check(ctx context.Context, c config.Config, file config.PlanFile) (contract.Verdict, error) {
	if !c.HasContract() {
		err := fault.Usage("there is nothing to check, since no `expect` is given")
		if c.PassedOverFile {
			return contract.Verdict{}, fault.WithAdvice(err, config.PassedOverAdvice)
		}
		return contract.Verdict{}, fault.Hint(err, "`tfout check --print` writes one for the config file")
	}

	selection, err := a.gather(ctx, c, wanted{})
	var outlook contract.Outlook
	if err == nil && file.Path != "" {
		outlook, err = a.applyPlan(ctx, c, &selection, file)
	}
	if err != nil {
		return contract.Verdict{}, err
	}
	return contract.Check(selection, c.Filter.Expect, outlook, a.Notes)
}

// Contract writes an `expect` block for today's outputs, whatever is expected now.
func (a App) Contract(ctx context.Context, c config.Config) (string, error) {
	selection, err := a.gather(ctx, c, wanted{})
	if err != nil {
		return "", err
	}

	selection, err = selection.Select(c.Filter)
	if err == nil && len(selection.Chosen) == 0 {
		err = selection.Locate(fault.New(outputs.ErrNoOutput, "there is no output to describe"))
	}
	return contract.Describe(selection), err
}

// applyPlan changes the state that the plan is for. That may be one that was never applied.
func (a App) applyPlan(
	ctx context.Context, c config.Config, selection *query.Selection, file config.PlanFile,
) (contract.Outlook, error) {
	parsed, err := a.readPlan(ctx, c, file.Path)
	if err != nil {
		return nil, err
	}
	state, err := stateFor(slices.Concat(selection.States, selection.Absent), file.State, planOption(""))
	if err != nil {
		return nil, err
	}

	plan := contract.NewPlan(parsed)
	if plan.IsForAnother(state) {
		return nil, fault.Hint(fmt.Errorf("plan %s mentions none of the outputs of %s", file.Path, state.Location),
			"it is another state's plan, or was made with -target")
	}

	outlook := plan.Apply(state)
	if state.Err != nil {
		selection.States = append(selection.States, state)
	}
	selection.Judge = secrets.NewJudge(selection.States)
	return outlook, nil
}
