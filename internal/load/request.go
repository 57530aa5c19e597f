// Package load is the one pipeline behind every command, the module and the plugins: it finds each state, reads them
// all at once, and merges their outputs.
package load

import (
	"cmp"
	"slices"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/terraform/workdir"
	"github.com/tfout/tfout/outputs"
)

// Request is one call's work.
type Request struct {
	States []State
	// Only and Exclude apply to the merged outputs, after each state's own.
	Only, Exclude []string
	// Timeout, counted from Started, is for the states that have none of their own.
	Timeout time.Duration
	Started time.Time
	// Warn is told of what is probably a mistake, and Trace of how each state was chosen.
	Warn, Trace func(message string)
	// NewSink, if set, supplies what receives a state's resources. Each attempt to read gets a fresh one.
	NewSink func(State) Sink
}

// ReadsStdin reports whether any state comes from standard input.
func (r Request) ReadsStdin() bool {
	return slices.ContainsFunc(r.States, func(state State) bool { return state.Source == Stdin })
}

// State is one state to read, with the call's settings already applied to it.
type State struct {
	// Origin and WorkspaceOrigin say which file, variable or flag gave the source and the workspace.
	Origin, WorkspaceOrigin string
	// OwnOverrides and OwnWorkspace are what the state's own entry says.
	OwnOverrides []workdir.Override
	OwnWorkspace string
	// DisplacedPins are the lineages of a config file's states, when TFOUT_STATE put this one in their place.
	DisplacedPins []Pin
	// Name nests the outputs. Prefix goes before each of their names.
	Name, Prefix string
	// Source is a path, a URL or "-". Without it, Backend and Settings name the state.
	Source   string
	Backend  string
	Settings map[string]any
	// Dir is where relative paths start.
	Dir string
	// Shared overrides were given for the whole call, and Overrides for this state.
	Shared, Overrides []workdir.Override
	// Workspace was asked for. AmbientWorkspace is TF_WORKSPACE, which never redirects a URL or a file.
	Workspace, AmbientWorkspace string
	// InitArgs is TF_CLI_ARGS_init and TF_CLI_ARGS, and DataDir is TF_DATA_DIR.
	InitArgs, DataDir  string
	Lineage            string
	Only, Exclude      []string
	Sensitive          bool
	AllowEmpty, Verify bool
	// Timeout, if set, is this state's own limit, in place of the call's.
	Timeout time.Duration
}

// Pin is a required lineage, and where it was written.
type Pin struct{ Lineage, Origin string }

// Sink receives the resources of one state.
type Sink interface {
	Want(resourceType string) bool
	Visit(outputs.Resource) error
}

// Loaded is one state that has been read.
type Loaded struct {
	State
	// Location names the state for people, and Credential the kind that opened it. Neither holds a secret.
	Location, Credential string
	Serial               *uint64
	Lineage              string
	// Outputs carry the state's Name as their namespace, and do not yet have its Prefix.
	Outputs []outputs.Output
	Sink    Sink
}

// Label is the state's name if it has one, and else its location.
func (l *Loaded) Label() string { return cmp.Or(l.Name, l.Location) }

// Loader runs requests.
type Loader struct {
	Drivers backends.Drivers
}
