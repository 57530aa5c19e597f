package load

import (
	"cmp"
	"sync/atomic"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// Stdin is the source that stands for standard input.
const Stdin = "-"

// Spec says which state to read, and how.
type Spec struct {
	estate.Entry
	// Origin is the file, variable or flag that gave it.
	Origin string
	// Source is a path, a URL, a pattern of either, or Stdin. Without it, Backend and Settings name the state.
	Source   string
	Backend  string
	Settings map[string]any
	// Dir is where relative paths start.
	Dir string
	// Overrides are the backend settings, the weakest first.
	Overrides []workdir.Override
	Workspace Workspace

	// At is the version to read, and Since one to read beside it.
	At, Since Moment

	// Lineage, if set, is required of the state.
	Lineage  string
	Verify   bool
	IfLocked IfLocked
	// Timeout, if set, is this state's own limit, in place of the request's.
	Timeout time.Duration

	// listed is where a match in a store is.
	listed *backends.Source
	// failure is why a pattern could not look into this path.
	failure error
	// isSurveyed widens a pattern to the folders that show no state yet. stack is set for each that a survey found.
	isSurveyed bool
	// isPlain is true for such a folder that is no Terragrunt unit.
	isPlain bool
	stack   *estate.Stack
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

// Request is one call's work.
type Request struct {
	Specs   []Spec
	Purpose Purpose
	// Timeout, counted from Started, is for the states that have none of their own.
	Timeout time.Duration
	Started time.Time
	// AllowCommands lets a Terragrunt unit's run_cmd run.
	AllowCommands bool
	// NewVisitors, if set, supplies what receives the resources of one state. It is called for each attempt, and must be
	// safe for concurrent use. With none, reading stops after the outputs.
	NewVisitors func(estate.Entry) []estate.Visitor
	// Since, if set, is told of the states before any is read. It says which are to be read as they once were, too.
	Since func(states []*estate.State) (map[*estate.State]Moment, error)
	// MaxVersions, if set, limits a history.
	MaxVersions int
	// Progress, if set, is kept up to date.
	Progress *Progress
}

// Purpose says what a request does with its sources.
type Purpose int

// The purposes.
const (
	// Deliver reads the states that the sources name. It reads none unless all can be found, and are distinct.
	Deliver Purpose = iota
	// Survey reads every state at or below the sources, with its lock, however many fail.
	Survey
	// SurveyOffline finds those, and contacts no store.
	SurveyOffline
	// History lists the versions of the states that the sources name.
	History
)

// Progress counts the states that have been found, those of them that have been read, and the jobs that are pausing
// after a fault.
type Progress struct {
	Found, Done, Retrying atomic.Int64
	// listing is the pattern that a store is being asked for.
	listing atomic.Pointer[string]
}

func (r Request) longestTimeout() (longest time.Duration) {
	for _, spec := range r.Specs {
		longest = max(longest, cmp.Or(spec.Timeout, r.Timeout))
	}
	return longest
}

func (r Request) setSince(targets []target, states []*estate.State) error {
	if r.Since == nil {
		return nil
	}
	moments, err := r.Since(states)
	if err != nil {
		return err
	}

	for i, state := range states {
		spec := &targets[i].spec
		spec.Since = moments[state]
		if spec.Since.IsPrevious && !spec.At.IsNow() {
			return fault.Hint(fault.Usage("`previous` counts from the newest version, so it cannot go with `at`"),
				"name both versions by their serials, which `tfout history` shows")
		}
	}
	return nil
}
