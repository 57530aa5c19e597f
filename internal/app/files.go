package app

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/tfout/tfout/internal/change"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/deadline"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/planfile"
	"github.com/tfout/tfout/internal/query"
)

// This file reads the plans and baselines that a call names, and finds the state that each is for.

func planOption(variable string) fault.Option {
	return fault.Option{Name: "plan", Value: "NAME=FILE", Variable: variable}
}

func sinceOption(variable string) fault.Option {
	return fault.Option{Name: "since", Value: "NAME=BASE", Variable: variable}
}

// stateFor takes NAME, GROUP.NAME, or nothing if there is one state. The option is how to say which.
func stateFor(states []*estate.State, name string, option fault.Option) (*estate.State, error) {
	state, err := query.Selection{States: states}.StateNamed(name)
	if !errors.Is(err, query.ErrSeveralStates) {
		return state, err
	}

	var names []string
	for _, state := range states {
		if state.Name != "" {
			names = append(names, state.Ref().String())
		}
	}
	hint := "name the states, as in app=SOURCE, and say which with %s"
	if len(names) > 0 {
		hint = "say which with %s; the names are " + fault.List(names)
	}
	return nil, fault.HintWith(fmt.Errorf("`%s` must say which state it is for, since %w", option.Name, err), hint, option)
}

func (a App) readPlan(ctx context.Context, c config.Config, path string) (planfile.Plan, error) {
	text, err := a.readWhole(ctx, c, path)
	var plan planfile.Plan
	if err == nil {
		plan, err = planfile.Parse(text)
	}
	if err != nil {
		return plan, fmt.Errorf("plan %s: %w", fault.Argument(path), err)
	}
	return plan, nil
}

// readWhole also takes standard input. The time limit is for a pipe that nothing writes to.
func (a App) readWhole(ctx context.Context, c config.Config, path string) ([]byte, error) {
	return deadline.Run(ctx, deadline.From(a.started, c.Timeout), func(context.Context) ([]byte, error) {
		var text []byte
		err := withText(path, func(decoded *bufio.Reader) (err error) {
			text, err = fileio.ReadAll(decoded, fileio.MaxBuffered)
			return err
		})
		return text, err
	})
}

func withText(path string, use func(*bufio.Reader) error) error {
	var file io.Reader = os.Stdin
	if path != load.Stdin {
		opened, err := os.Open(fileio.Resolve("", path))
		if err != nil {
			return fault.Mark(fault.ErrUsage, fault.WithoutPath(err))
		}
		defer opened.Close()
		file = opened
	}

	decoded, err := fileio.Decode(file)
	if err != nil {
		return err
	}
	return use(decoded)
}

// startsLikeState saves reading a large state whole, just to see that it is neither a plan nor a baseline.
func startsLikeState(path string) (isState bool) {
	if !isRegular(path) {
		return false
	}

	_ = withText(path, func(decoded *bufio.Reader) error {
		start, _ := decoded.Peek(128)
		isState = bytes.Contains(start, []byte(`"serial"`)) && !change.IsBaseline(start)
		return nil
	})
	return isState
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
