package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/contract"
	"github.com/tfout/tfout/internal/deadline"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/internal/secrets"
	"github.com/tfout/tfout/outputs"
)

// This file has the jobs of `tfout check`.

// PlanFile is a plan in JSON, and the name of the state that it is for. The zero value is no plan.
type PlanFile struct{ State, Path string }

// Check holds the outputs to the contract: those that are stored, or for one state those that a plan would leave.
func (a App) Check(ctx context.Context, c config.Config, file PlanFile) (contract.Verdict, error) {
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
	ctx context.Context, c config.Config, selection *query.Selection, file PlanFile,
) (contract.Outlook, error) {
	plan, err := deadline.Run(ctx, deadline.From(a.started, c.Timeout), func(context.Context) (contract.Plan, error) {
		return readPlan(file.Path)
	})
	if err != nil {
		return nil, fmt.Errorf("plan %s: %w", fault.Argument(file.Path), err)
	}

	state, err := selection.StateNamed(file.State)
	if errors.Is(err, query.ErrSeveralStates) {
		return nil, fault.HintWith(fmt.Errorf("a plan is for exactly one state, and %w", err),
			"name the states, and say which with %s, or GROUP.NAME=FILE", fault.Option{Name: "plan", Value: "NAME=FILE"})
	}
	if err != nil {
		return nil, err
	}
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

func readPlan(path string) (contract.Plan, error) {
	var file io.Reader = os.Stdin
	if path != load.Stdin {
		opened, err := os.Open(fileio.Resolve("", path))
		if err != nil {
			return contract.Plan{}, fault.Mark(fault.ErrUsage, fault.WithoutPath(err))
		}
		defer opened.Close()
		file = opened
	}

	decoded, err := fileio.Decode(file)
	if err != nil {
		return contract.Plan{}, err
	}
	text, err := fileio.ReadAll(decoded, fileio.MaxBuffered)
	if err != nil {
		return contract.Plan{}, err
	}
	return contract.ParsePlan(text)
}
