package app

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/deadline"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/outputs"
)

// This file has the jobs of `tfout check`.

// PlanFile is a plan in JSON, and the name of the state that it is for. The zero value is no plan.
type PlanFile struct{ State, Path string }

// Check holds the outputs to the contract: those that are stored, or for one state those that a plan would leave.
func (a App) Check(ctx context.Context, c config.Config, file PlanFile) (query.Verdict, error) {
	if !c.HasContract() {
		hint := "`tfout check --print` writes one for the config file"
		if c.PassedOverFile {
			hint = config.PassedOverAdvice
		}
		return query.Verdict{}, fault.Hint(fault.Usage("there is nothing to check, since no `expect` is given"), hint)
	}

	read, err := a.readUnfiltered(ctx, c, wanted{})
	if err != nil {
		return query.Verdict{}, err
	}
	states := read.Selection.States
	if file.Path != "" {
		states, err = a.withPlan(ctx, c, read, file)
		if err != nil {
			return query.Verdict{}, err
		}
	}
	return query.CheckContract(states, c.Filter, releasedNames(c)...)
}

// Contract writes an `expect` block for today's outputs, whatever is expected now.
func (a App) Contract(ctx context.Context, c config.Config) (string, error) {
	read, err := a.readUnfiltered(ctx, c, wanted{})
	if err != nil {
		return "", err
	}

	selection, err := query.Select(read.Selection.States, c.Filter, releasedNames(c)...)
	if err == nil && len(selection.Chosen) == 0 {
		err = selection.Locate(fault.New(outputs.ErrNoOutput, "there is no output to describe"))
	}
	return selection.Contract(), err
}

// releasedNames lets every release pass, since some may be of hosts' variables, and no host is read here.
func releasedNames(c config.Config) []string {
	names := slices.Clone(c.Filter.Release)
	for _, state := range c.States {
		names = append(names, state.Policy.Release...)
	}
	return names
}

// withPlan returns the states, with the plan applied to the one that it is for.
func (a App) withPlan(ctx context.Context, c config.Config, read States, file PlanFile) ([]*query.State, error) {
	plan, err := deadline.Run(ctx, deadline.From(a.started, c.Timeout), func(context.Context) (query.Plan, error) {
		return readPlan(file.Path)
	})
	if err != nil {
		return nil, fmt.Errorf("plan %s: %w", file.Path, err)
	}

	states := slices.Concat(read.Selection.States, neverApplied(c, read, file.State))
	at, err := findPlanned(states, file.State)
	if err != nil {
		return nil, err
	}
	if at < len(read.Loaded) && plan.IsForAnother(read.Loaded[at].Outputs) {
		return nil, fault.Hint(fmt.Errorf("plan %s mentions none of the outputs of %s", file.Path, states[at].Location),
			"it is another state's plan, or was made with -target")
	}

	states[at] = plan.Apply(*states[at])
	return states, nil
}

// neverApplied returns empty states for the entries of this name that `optional` passed over.
func neverApplied(c config.Config, read States, name string) (states []*query.State) {
	for entry, state := range c.States {
		wasRead := slices.ContainsFunc(read.Loaded, func(loaded load.Loaded) bool { return loaded.Spec.Entry == entry })
		if !wasRead && (name == "" || name == state.Spec.Name) {
			states = append(states, &query.State{Name: state.Spec.Name, Policy: state.Policy, Location: "the first plan"})
		}
	}
	return states
}

// findPlanned takes a name, GROUP.NAME, or nothing if there is one state.
func findPlanned(states []*query.State, name string) (int, error) {
	var matches []int
	var names []string
	for i, state := range states {
		if name == "" || name == state.Name || name == state.Group+"."+state.Name {
			matches = append(matches, i)
		}
		names = append(names, strings.TrimPrefix(state.Group+"."+state.Name, "."))
	}

	switch len(matches) {
	case 0:
		return 0, fault.Hint(fault.Usage("no state is named %q", name), fault.Suggest(name, names))
	case 1:
		return matches[0], nil
	}
	return 0, fault.Hint(fault.Usage("a plan is for exactly one state, and it could be for any of %d", len(matches)),
		"name the states, and say which with --plan NAME=FILE, or --plan GROUP.NAME=FILE")
}

func readPlan(path string) (query.Plan, error) {
	var file io.Reader = os.Stdin
	if path != load.Stdin {
		opened, err := os.Open(fileio.Resolve("", path))
		if err != nil {
			return query.Plan{}, fault.Mark(fault.ErrUsage, fault.WithoutPath(err))
		}
		defer opened.Close()
		file = opened
	}

	decoded, err := fileio.Decode(file)
	if err != nil {
		return query.Plan{}, err
	}
	text, err := fileio.ReadAll(decoded, fileio.MaxBuffered)
	if err != nil {
		return query.Plan{}, err
	}
	return query.ParsePlan(text)
}
