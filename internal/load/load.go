// Package load goes from sources to parsed states. It finds each state, and reads them all at once, with retries and
// decryption.
package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/deadline"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/internal/terraform/encryption"
	"github.com/tfout/tfout/internal/terraform/terragrunt"
	"github.com/tfout/tfout/internal/workers"
)

const maxConcurrentReads = 64

// Loader reads states.
type Loader struct {
	Drivers      backends.Drivers
	KeyProviders encryption.KeyProviders
	// AccountID returns the AWS account of the environment's credentials, for a Terragrunt unit that asks.
	AccountID func(context.Context, environ.Env) (string, error)
	Env       environ.Env
	Notes     note.Sink

	// These are set for the length of one request.
	units    *terragrunt.Run
	progress *Progress
	// silentLocks has the backends whose locks gave no answer, so that further states need not wait for theirs.
	silentLocks *sync.Map
}

// Read returns a row for each state of a request, in its order. One that fails has its error in the row; Failure joins
// those. Read's own error is for what is wrong with the request as a whole. It returns as soon as ctx ends, even if a
// read is stuck in a pipe.
func (l Loader) Read(ctx context.Context, request Request) ([]*estate.State, error) {
	ctx, cancel := l.begin(ctx, request)
	defer cancel()

	targets, err := l.withinLimit(ctx, request, func(ctx context.Context) ([]target, error) {
		return l.findAll(ctx, request)
	})
	if err != nil {
		return nil, err
	}

	states := make([]*estate.State, len(targets))
	for i, found := range targets {
		states[i] = found.row()
	}
	if request.Purpose == SurveyOffline || request.Purpose == Deliver && Failure(states) != nil {
		return states, ctx.Err()
	}

	if err := cmp.Or(l.checkCredentials(targets), request.setSince(targets, states)); err != nil {
		return nil, err
	}

	read := l.readAll(ctx, request, targets, states)
	states = slices.DeleteFunc(states, isStray)

	// A file may have been a pointer to a state that another source names.
	isFollowed := func(found target) bool { return found.isFollowed }
	if request.Purpose == Deliver && slices.ContainsFunc(read, isFollowed) && Failure(states) == nil {
		err = l.checkDistinct(ctx, read)
	}
	return states, cmp.Or(ctx.Err(), err)
}

// begin sets up what the states of one request share.
func (l *Loader) begin(ctx context.Context, request Request) (context.Context, context.CancelFunc) {
	l.units = &terragrunt.Run{AllowCommands: request.AllowCommands, AccountID: l.AccountID}
	l.progress, l.silentLocks = cmp.Or(request.Progress, new(Progress)), new(sync.Map)
	l.units.Outputs = l.dependencyOutputs
	if request.Purpose == SurveyOffline {
		l.units.LocatesOnly = true
		l.units.AccountID = func(context.Context, environ.Env) (string, error) { return "", ErrOffline }
		l.units.Outputs = func(context.Context, string) (map[string]terragrunt.Output, error) { return nil, ErrOffline }
	}
	return context.WithCancel(connect.WithRun(ctx, request.longestTimeout()))
}

// withinLimit bounds the finding of the states, which may list stores and run commands.
func (l Loader) withinLimit(
	ctx context.Context, request Request, find func(context.Context) ([]target, error),
) ([]target, error) {
	found, err := deadline.Run(ctx, deadline.From(request.Started, max(request.longestTimeout(), request.Timeout)), find)
	if _, timedOut := errors.AsType[deadline.Exceeded](err); !timedOut {
		return found, err
	}

	if pattern := l.progress.listing.Load(); pattern != nil {
		return nil, fault.HintWith(fmt.Errorf("listing %s: %w", *pattern, err),
			"check the connection; for a large store, narrow the pattern or raise %s", fault.Named("timeout"))
	}
	return nil, fault.HintWith(fmt.Errorf("reading the configuration: %w", err),
		"a file may be a pipe that nothing writes to; if a command is slow, raise %s", fault.Named("timeout"))
}

// findAll finds every state, and says what it found before any is read.
func (l Loader) findAll(ctx context.Context, request Request) ([]target, error) {
	var targets []target
	for number, spec := range request.Specs {
		spec.Number = number
		matches, err := l.expandFor(ctx, spec, request.Purpose)
		if err != nil && len(request.Specs) == 1 {
			return nil, err
		}
		if err != nil {
			// `optional` is for a state that was never applied, and not for a pattern that matches none.
			spec.Optional = false
			targets = append(targets, target{spec: spec, err: err})
		}
		targets = append(targets, l.findEach(ctx, matches)...)
	}
	if request.Purpose == Survey || request.Purpose == SurveyOffline {
		targets = withoutRepeats(l.withWorkspaces(ctx, request, targets))
	}
	if ctx.Err() != nil {
		return targets, ctx.Err()
	}

	found := slices.DeleteFunc(slices.Clone(targets), func(t target) bool { return t.err != nil })
	err := cmp.Or(checkVariables(targets), l.checkDistinct(ctx, found), l.checkEnvironment(ctx, found))
	if request.Purpose == Deliver {
		err = cmp.Or(checkNames(targets), err)
	}
	return targets, err
}

func (l Loader) expandFor(ctx context.Context, spec Spec, purpose Purpose) (matches []Spec, err error) {
	switch purpose {
	case Deliver, History:
		matches, err = l.expand(ctx, spec)
	case Survey:
		spec.IfLocked = ShowLock
		matches, err = l.expandBelow(ctx, spec, purpose)
	case SurveyOffline:
		spec.IfLocked = IgnoreLock
		matches, err = l.expandBelow(ctx, spec, purpose)
	}

	if err != nil {
		return nil, err
	}
	return matches, nil
}

// leastFoldersPerCore is how many are worth a core of their own.
const leastFoldersPerCore = 25

// findEach takes Terragrunt's units one at a time, since they share their files and the results of their commands.
func (l Loader) findEach(ctx context.Context, specs []Spec) []target {
	targets := make([]target, len(specs))
	workers.OnEachCore(len(specs), leastFoldersPerCore, func(start, end int) {
		own := l
		own.units = new(terragrunt.Run)
		for i := start; i < end; i++ {
			if specs[i].isPlain {
				targets[i] = own.findAndTell(ctx, specs[i])
			}
		}
	})

	for i, spec := range specs {
		if !spec.isPlain {
			targets[i] = l.findAndTell(ctx, spec)
		}
	}
	return targets
}

func (l Loader) findAndTell(ctx context.Context, spec Spec) target {
	found, err := l.find(ctx, spec)
	if err != nil {
		l.Notes.Tracef("cannot find the state named by %s", spec.Origin)
		return target{spec: spec, err: err}
	}

	l.Notes.Tracef("%s", found.explain())
	return found
}

// readAll fills in the rows of the states that were found. It returns where each was read in the end.
func (l Loader) readAll(ctx context.Context, request Request, targets []target, states []*estate.State) []target {
	onlyFiles := !slices.ContainsFunc(targets, func(found target) bool { return !found.isFile })
	l.progress.Found.Store(int64(len(targets)))

	read := slices.Clone(targets)
	workers.Each(len(targets), maxConcurrentReads, func(i int) {
		defer l.progress.Done.Add(1)
		found := targets[i]
		if found.err != nil {
			return
		}

		limit := deadline.From(request.Started, request.Timeout)
		if found.spec.Timeout > 0 {
			limit = deadline.From(time.Now(), found.spec.Timeout)
		}
		r := &reader{
			loader: l, onlyFiles: onlyFiles, newVisitors: request.NewVisitors, watch: new(watch),
			listsVersions: request.Purpose == History, maxVersions: request.MaxVersions,
		}
		states[i], read[i] = r.readWithin(ctx, limit, found)
	})

	for _, state := range states {
		if state.Err == nil {
			l.Notes.Tracef("read %s (credential: %s)", state.Location, cmp.Or(state.Credential, "none"))
		}
	}
	return slices.DeleteFunc(read, func(found target) bool { return found.err != nil })
}

// dependencyOutputs reads a Terragrunt dependency as its own files say. The call's settings are not for it.
func (l Loader) dependencyOutputs(ctx context.Context, dir string) (map[string]terragrunt.Output, error) {
	found, err := l.findInDirectory(ctx, Spec{Workspace: Workspace{Ambient: l.Env.Get("TF_WORKSPACE")}}, dir)
	if err != nil {
		return nil, err
	}

	state, _ := (&reader{loader: l, watch: new(watch)}).read(ctx, found)
	values := map[string]terragrunt.Output{}
	for _, output := range state.Values {
		values[output.Name] = terragrunt.Output{Value: output.JSON, Sensitive: output.Sensitive}
	}
	return values, state.Locate(state.Err)
}
