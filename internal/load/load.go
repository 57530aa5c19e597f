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
	"sync/atomic"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/deadline"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/terraform/encryption"
	"github.com/tfout/tfout/internal/terraform/terragrunt"
	"github.com/tfout/tfout/internal/terraform/workdir"
	"github.com/tfout/tfout/outputs"
)

// Stdin is the source that stands for standard input.
const Stdin = "-"

const maxConcurrentReads = 64

// Loader reads states.
type Loader struct {
	Drivers      backends.Drivers
	KeyProviders encryption.KeyProviders
	// AccountID returns the AWS account of the environment's credentials, for a Terragrunt unit that asks.
	AccountID func(context.Context, environ.Env) (string, error)
	Env       environ.Env
	// Warn is told of what is probably a mistake, and Trace of how each state was chosen. Both must be set, and
	// safe for concurrent use.
	Warn, Trace func(message string)

	// These are set for the length of one request.
	units    *terragrunt.Run
	progress *Progress
}

// Spec says which state to read, and how.
type Spec struct {
	// Name is what the user calls the state, if anything. Origin is the file, variable or flag that gave it.
	Name, Origin string
	// Group is the inventory group that the name must be unique in.
	Group string
	// Source is a path, a URL, a pattern of either, or Stdin. Without it, Backend and Settings name the state.
	Source   string
	Backend  string
	Settings map[string]any
	// Dir is where relative paths start.
	Dir string
	// Overrides are the backend settings, the weakest first.
	Overrides []workdir.Override
	Workspace Workspace

	// Lineage, if set, is required of the state. So is each of DisplacedPins, which come from the config file's
	// states when TFOUT_STATE has put this one in their place.
	Lineage       string
	DisplacedPins []Pin
	Verify        bool
	IfLocked      IfLocked
	// Timeout, if set, is this state's own limit, in place of the request's.
	Timeout time.Duration
	// Optional passes over a state that does not exist. AllowNoMatch does that for a pattern that matches none.
	Optional, AllowNoMatch bool

	// Entry is the spec's place in its request. IsMatch is set on each of the specs that a pattern becomes.
	Entry   int
	IsMatch bool
	// listed is where a match in a store is.
	listed *backends.Source
}

// Workspace says which of a backend's states is meant.
type Workspace struct {
	// Asked is what a flag, an argument or a config file says. Own is the part of that from the state's own entry.
	Asked, Own string
	// Ambient is TF_WORKSPACE, which never redirects a URL or a file.
	Ambient string
	// Origin is where Asked, or else Ambient, came from.
	Origin string
}

// Pin is a required lineage, and where it was written.
type Pin struct{ Lineage, Origin string }

// Request is one call's work.
type Request struct {
	Specs []Spec
	// Timeout, counted from Started, is for the states that have none of their own.
	Timeout time.Duration
	Started time.Time
	// AllowCommands lets a Terragrunt unit's run_cmd run.
	AllowCommands bool
	// NewVisitor, if set, supplies what receives the resources of one state. It is called for each attempt, and what
	// an earlier attempt's visitor received must be thrown away. It returns nil where no resource is wanted, and must
	// be safe for concurrent use.
	NewVisitor func(Spec) Visitor
	// Progress, if set, is kept up to date.
	Progress *Progress
}

// Progress counts the states that have been found, those of them that have been read, and the jobs that are pausing
// after a fault.
type Progress struct{ Found, Done, Retrying atomic.Int64 }

// Visitor receives the resources of one state, as outputs.Options describes.
type Visitor interface {
	Want(resourceType, name string) bool
	Visit(outputs.Resource) error
	Passed(address string) (enough bool)
}

// Loaded is one state that has been read.
type Loaded struct {
	outputs.State
	// Spec is the state's own, after patterns are expanded.
	Spec Spec
	// Location names the state for people, and Credential the kind that opened it. Neither holds a secret.
	Location, Credential string
	// Written is zero if the store does not say.
	Written time.Time
	// Lock is set by a survey, if it is known.
	Lock *backends.Lock
}

// Read returns the states of a request in its order, or one error for all that failed. It returns as soon as ctx ends,
// even if a read is stuck in a pipe.
func (l Loader) Read(ctx context.Context, request Request) ([]Loaded, error) {
	ctx, cancel := l.begin(ctx, request)
	defer cancel()

	findings, err := withinLimit(ctx, request, func(ctx context.Context) ([]outcome, error) {
		return l.findChecked(ctx, request.Specs)
	})
	if err != nil {
		return nil, err
	}
	outcomes := l.readAll(ctx, request, findings)

	var states []Loaded
	var targets []target
	followedPointer := false
	for i, read := range outcomes {
		if read.err == nil {
			states, targets = append(states, read.state), append(targets, read.from)
			followedPointer = followedPointer || findings[i].from.isFile && !read.from.isFile
		}
	}

	if err := cmp.Or(ctx.Err(), combineFailures(outcomes)); err != nil {
		return nil, err
	}
	if followedPointer {
		return states, l.checkDistinct(ctx, targets)
	}
	return states, nil
}

// begin sets up what the states of one request share.
func (l *Loader) begin(ctx context.Context, request Request) (context.Context, context.CancelFunc) {
	l.units = &terragrunt.Run{AllowCommands: request.AllowCommands, AccountID: l.AccountID}
	l.progress = cmp.Or(request.Progress, new(Progress))
	l.units.Outputs = l.dependencyOutputs
	return context.WithCancel(connect.WithRun(ctx, request.longestTimeout()))
}

func (r Request) longestTimeout() (longest time.Duration) {
	for _, spec := range r.Specs {
		longest = max(longest, cmp.Or(spec.Timeout, r.Timeout))
	}
	return longest
}

// withinLimit bounds the finding of the states, which may list stores and run commands.
func withinLimit(
	ctx context.Context, request Request, find func(context.Context) ([]outcome, error),
) ([]outcome, error) {
	found, err := deadline.Run(ctx, deadline.From(request.Started, max(request.longestTimeout(), request.Timeout)), find)
	if _, timedOut := errors.AsType[deadline.Exceeded](err); timedOut {
		return nil, fault.HintWith(fmt.Errorf("reading the configuration: %w", err),
			"a file may be a pipe that nothing writes to; if listing or a command is slow, raise %s", fault.Named("timeout"))
	}
	return found, err
}

// findChecked finds every state, and says what it found before any is read.
func (l Loader) findChecked(ctx context.Context, written []Spec) ([]outcome, error) {
	specs, err := l.expandAll(ctx, written)
	if err != nil {
		return nil, err
	}

	findings := l.findAll(ctx, specs)
	if err := combineFailures(findings); err != nil {
		return nil, err
	}

	var targets []target
	for _, found := range findings {
		if found.err == nil {
			targets = append(targets, found.from)
		}
	}
	if err := l.checkDistinct(ctx, targets); err != nil {
		return nil, err
	}
	for _, warning := range slices.Concat(l.environmentWarnings(ctx, targets), l.credentialWarnings(targets)) {
		l.Warn(warning)
	}
	return findings, nil
}

func (l Loader) findAll(ctx context.Context, specs []Spec) []outcome {
	findings := make([]outcome, len(specs))
	for i, spec := range specs {
		found, err := l.find(ctx, spec)
		found.spec = spec
		findings[i] = outcome{from: found, err: cmp.Or(ctx.Err(), err)}

		if err != nil {
			l.Trace("cannot find the state named by " + spec.Origin)
			continue
		}
		l.Trace(found.explain())
		if found.Warning != "" {
			l.Warn(found.Warning)
		}
	}
	return findings
}

// readAll reads the states that were found, and passes on the failures of the rest.
func (l Loader) readAll(ctx context.Context, request Request, findings []outcome) []outcome {
	onlyFiles := !slices.ContainsFunc(findings, func(found outcome) bool { return !found.from.isFile })
	l.progress.Found.Store(int64(len(findings)))

	outcomes := slices.Clone(findings)
	slots := make(chan struct{}, maxConcurrentReads)
	var reads sync.WaitGroup
	for i, found := range findings {
		slots <- struct{}{}
		reads.Go(func() {
			defer func() { <-slots }()
			defer l.progress.Done.Add(1)
			if found.err != nil {
				return
			}

			limit := deadline.From(request.Started, request.Timeout)
			if found.from.spec.Timeout > 0 {
				limit = deadline.From(time.Now(), found.from.spec.Timeout)
			}
			r := &reader{loader: l, onlyFiles: onlyFiles, newVisitor: request.NewVisitor}
			outcomes[i] = r.readWithin(ctx, limit, found.from)
		})
	}

	reads.Wait()
	return outcomes
}

// dependencyOutputs reads a Terragrunt dependency as its own files say. The call's settings are not for it.
func (l Loader) dependencyOutputs(ctx context.Context, dir string) (map[string]terragrunt.Output, error) {
	found, err := l.findInDirectory(ctx, Spec{Workspace: Workspace{Ambient: l.Env.Get("TF_WORKSPACE")}}, dir)
	if err != nil {
		return nil, err
	}
	if found.Warning != "" {
		l.Warn(found.Warning)
	}

	read := (&reader{loader: l}).read(ctx, found)
	values := map[string]terragrunt.Output{}
	for _, output := range read.state.Outputs {
		values[output.Name] = terragrunt.Output{Value: output.Value, Sensitive: output.Sensitive}
	}
	return values, read.err
}
