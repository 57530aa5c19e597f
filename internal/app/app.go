// Package app has one function for each of tfout's jobs. The command line, the Ansible plugins and the Go API all
// call these, and add only their own input and output.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/tfout/tfout/backends/all"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/connect/awsauth"
	"github.com/tfout/tfout/internal/connect/awskms"
	"github.com/tfout/tfout/internal/deadline"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/internal/terraform/encryption"
	"github.com/tfout/tfout/outputs"
)

// App holds what the jobs need from outside.
type App struct {
	load.Loader
	// OnRead, if set, is called when reading starts. It returns what to call at the end.
	OnRead func(*load.Progress) (done func())

	started time.Time
}

// New returns an app for one call, with the built-in drivers and key providers. It has nothing to say until Warn and
// Trace are set.
func New(env environ.Env) App {
	return App{
		Loader: load.Loader{
			Drivers:      all.Drivers(),
			KeyProviders: encryption.KeyProviders{awskms.Name: awskms.Key},
			AccountID:    awsauth.AccountID,
			Env:          env,
			Warn:         func(string) {},
			Trace:        func(string) {},
		},
		started: time.Now(),
	}
}

// Configure resolves a call's options against the config file and the environment.
func (a App) Configure(ctx context.Context, call config.Layer, defaults config.Defaults) (config.Config, error) {
	env, err := config.FromEnvironment(a.Env, defaults)
	if err != nil {
		return config.Config{}, err
	}
	choice, err := config.ChooseFile(call, env, defaults, func(name string) bool {
		// A link that leads nowhere counts, so that it is an error and not passed over.
		_, err := os.Lstat(name)
		return err == nil
	})
	if err != nil {
		return config.Config{}, err
	}
	file, err := a.readConfigFile(ctx, choice)
	if err != nil {
		return config.Config{}, err
	}

	resolved, err := config.Resolve(config.Layers{Call: call, File: file, Env: env}, defaults)
	for _, warning := range resolved.Warnings {
		a.Warn(warning)
	}
	return resolved, err
}

func (a App) readConfigFile(ctx context.Context, choice config.FileChoice) (config.Layer, error) {
	if choice.Path == "" {
		return config.Layer{}, nil
	}
	path := fileio.Resolve("", choice.Path)
	a.Trace(fmt.Sprintf("config file %s (from %s)", fault.Scrub(path), choice.Origin))

	data, err := deadline.Run(ctx, deadline.From(a.started, choice.Timeout), func(context.Context) ([]byte, error) {
		return fileio.ReadText(path)
	})
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return config.Layer{}, fault.Hint(fmt.Errorf("config file %s: %w", path, err),
			"it may be a pipe that nothing writes to")
	case err != nil:
		return config.Layer{}, fault.Usage("config file %w", err)
	}
	return config.FromFile(data, path, a.Env)
}

// States is every state of a call, as read and as chosen from. The two lists are in the same order.
type States struct {
	Loaded    []load.Loaded
	Selection query.Selection
}

// Read reads the states and applies the filters. A state with no outputs is an error, unless that is allowed.
func (a App) Read(ctx context.Context, c config.Config) (States, error) {
	loaded, err := a.load(ctx, c, nil)
	if err != nil {
		return States{}, err
	}

	states := queryStates(c, loaded)
	if err := cmp.Or(query.CheckNamesAcrossGroups(states), checkSomethingLeft(c, states)); err != nil {
		return States{}, err
	}
	for _, state := range states {
		if err := state.CheckNotEmpty(); err != nil {
			return States{}, err
		}
	}
	selection, err := query.Select(states, c.Filter)
	return States{loaded, selection}, err
}

func (a App) load(
	ctx context.Context, c config.Config, newVisitor func(load.Spec,
	) load.Visitor) ([]load.Loaded, error) {
	request, done := a.newRequest(c)
	defer done()

	request.NewVisitor = newVisitor
	loaded, err := a.Loader.Read(ctx, request)
	for _, state := range loaded {
		a.Trace(fmt.Sprintf("read %s (credential: %s)", state.Location, cmp.Or(state.Credential, "none")))
	}
	return loaded, err
}

// Survey lists the states at and below the sources, with those that fail.
func (a App) Survey(ctx context.Context, c config.Config, depth load.Depth) ([]load.Surveyed, error) {
	request, done := a.newRequest(c)
	defer done()
	return a.Loader.Survey(ctx, request, depth)
}

func (a App) newRequest(c config.Config) (request load.Request, done func()) {
	request = load.Request{Timeout: c.Timeout, Started: a.started, AllowCommands: c.AllowCommands}
	for _, state := range c.States {
		request.Specs = append(request.Specs, state.Spec)
	}
	if a.OnRead == nil {
		return request, func() {}
	}

	request.Progress = new(load.Progress)
	return request, a.OnRead(request.Progress)
}

func queryStates(c config.Config, loaded []load.Loaded) []*query.State {
	states := make([]*query.State, len(loaded))
	for i, state := range loaded {
		spec := state.Spec
		states[i] = &query.State{
			Name: spec.Name, Group: spec.Group, Policy: c.States[spec.Entry].Policy,
			Location: state.Location, Outputs: state.Outputs,
		}
		if spec.IsMatch {
			states[i].Pattern = spec.Entry + 1
		}
	}
	return states
}

// checkSomethingLeft fails if patterns and `optional` have left no output at all. A state that was named outright has
// its own check.
func checkSomethingLeft(c config.Config, states []*query.State) error {
	answersForItself := func(state *query.State) bool { return len(state.Outputs) > 0 || state.Pattern == 0 }
	mustGive := func(state config.State) bool { return !state.Policy.AllowEmpty }
	if slices.ContainsFunc(states, answersForItself) || !slices.ContainsFunc(c.States, mustGive) {
		return nil
	}
	return fault.HintWith(fault.New(outputs.ErrNoOutput, "nothing is left: every state is absent or has no outputs"),
		"%s accepts that", fault.TurnOn("allow_empty"))
}
