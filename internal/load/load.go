// Package load goes from sources to parsed states. It finds each state, and reads them all at once, with retries and
// decryption.
package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/deadline"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/terraform/encryption"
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
	Env          environ.Env
	// Warn is told of what is probably a mistake, and Trace of how each state was chosen. Both must be set, and
	// safe for concurrent use.
	Warn, Trace func(message string)
}

// Spec says which state to read, and how.
type Spec struct {
	// Name is what the user calls the state, if anything. Origin is the file, variable or flag that gave it.
	Name, Origin string
	// Source is a path, a URL or Stdin. Without it, Backend and Settings name the state.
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
	// Timeout, if set, is this state's own limit, in place of the request's.
	Timeout time.Duration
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
	// NewVisitor, if set, supplies what receives the resources of Specs[i]. It is called for each attempt, and what
	// an earlier attempt's visitor received must be thrown away.
	NewVisitor func(i int) Visitor
}

// Visitor receives the resources of one state, as outputs.Options describes.
type Visitor interface {
	Want(resourceType string) bool
	Visit(outputs.Resource) error
}

// Loaded is one state that has been read.
type Loaded struct {
	outputs.State
	// Location names the state for people, and Credential the kind that opened it. Neither holds a secret.
	Location, Credential string
}

// Read returns each state of a request in its order, or the first one's error. It returns as soon as ctx ends, even
// if a read is stuck in a pipe.
func (l Loader) Read(ctx context.Context, request Request) ([]Loaded, error) {
	longest := time.Duration(0)
	for _, spec := range request.Specs {
		longest = max(longest, cmp.Or(spec.Timeout, request.Timeout))
	}
	ctx, cancel := context.WithCancel(connect.WithRun(ctx, longest))
	defer cancel()

	targets, err := deadline.Run(ctx, deadline.From(request.Started, max(longest, request.Timeout)),
		func(ctx context.Context) ([]target, error) { return l.findAll(ctx, request.Specs) })
	if _, timedOut := errors.AsType[deadline.Exceeded](err); timedOut {
		return nil, fault.Hint(fmt.Errorf("reading the configuration: %w", err),
			"a file may be a pipe that nothing writes to")
	}
	if err != nil {
		return nil, err
	}

	states := make([]Loaded, len(targets))
	followedPointer := false
	for i, finished := range l.startReads(ctx, request, targets) {
		read := <-finished
		if read.err != nil {
			return nil, read.err
		}
		followedPointer = followedPointer || targets[i].isFile && !read.from.isFile
		states[i], targets[i] = read.state, read.from
	}

	if followedPointer {
		return states, l.checkDistinct(ctx, targets)
	}
	return states, nil
}

// findAll finds every state, and says what it found before any is read.
func (l Loader) findAll(ctx context.Context, specs []Spec) ([]target, error) {
	targets := make([]target, len(specs))
	for i, spec := range specs {
		found, err := l.find(ctx, spec)
		if err != nil {
			l.Trace("cannot find the state named by " + spec.Origin)
			return nil, err
		}
		l.Trace(found.explain())
		targets[i] = found
	}

	if err := l.checkDistinct(ctx, targets); err != nil {
		return nil, err
	}
	for _, warning := range slices.Concat(l.environmentWarnings(ctx, targets), l.credentialWarnings(targets)) {
		l.Warn(warning)
	}
	return targets, nil
}

// startReads returns a channel for each target, which receives its outcome.
func (l Loader) startReads(ctx context.Context, request Request, targets []target) []chan outcome {
	onlyFiles := !slices.ContainsFunc(targets, func(found target) bool { return !found.isFile })
	slots := make(chan struct{}, maxConcurrentReads)

	outcomes := make([]chan outcome, len(targets))
	for i, found := range targets {
		r := &reader{loader: l, onlyFiles: onlyFiles}
		if request.NewVisitor != nil {
			r.newVisitor = func() Visitor { return request.NewVisitor(i) }
		}

		outcomes[i] = make(chan outcome, 1)
		go func() {
			slots <- struct{}{}
			defer func() { <-slots }()

			limit := deadline.From(request.Started, request.Timeout)
			if found.spec.Timeout > 0 {
				limit = deadline.From(time.Now(), found.spec.Timeout)
			}
			outcomes[i] <- r.readWithin(ctx, limit, found)
		}()
	}
	return outcomes
}
