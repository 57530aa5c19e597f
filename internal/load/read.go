package load

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/deadline"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/encryption"
	"github.com/tfout/tfout/internal/terraform/workdir"
	"github.com/tfout/tfout/outputs"
)

// A file that is cut off and older than this is damaged, and not in mid-write.
const maxWriteTime = 5 * time.Second

// reader reads one state.
type reader struct {
	loader Loader
	// newVisitors is nil if no resource is wanted.
	newVisitors func(estate.Entry) []estate.Visitor
	// onlyFiles is true when the call has no source that could take backend settings.
	onlyFiles bool
	// stopsEarly is for a read that gives no value, and so need not check a local file to its end.
	stopsEarly bool
	// listsVersions asks for the state's history, up to maxVersions if that is set, in place of the state.
	listsVersions bool
	maxVersions   int

	*watch
	// waits counts the pauses for a lock.
	waits int
}

// watch lets a timeout say what held a state up.
type watch struct {
	lastFault atomic.Pointer[error]
	// awaited is the lock that is being waited for.
	awaited atomic.Pointer[backends.Lock]
}

// readWithin returns the state's row, and where it was read in the end.
func (r *reader) readWithin(ctx context.Context, limit deadline.Limit, from target) (*estate.State, target) {
	type result struct {
		state *estate.State
		from  target
	}
	read, err := deadline.Run(ctx, limit, func(ctx context.Context) (read result, err error) {
		read.state, read.from = r.read(ctx, from)
		return read, read.state.Err
	})

	if _, timedOut := errors.AsType[deadline.Exceeded](err); timedOut {
		err = r.explainTimeout(err)
	}
	if read.state == nil {
		read = result{from.row(), from}
	}
	read.state.Err, read.from.err = err, err
	return read.state, read.from
}

func (r *reader) explainTimeout(err error) error {
	if lock := r.awaited.Load(); lock != nil {
		return waitExpired(*lock, err)
	}

	if last := r.lastFault.Load(); last != nil {
		// Only its text, since its kind is not the timeout's.
		err = fmt.Errorf("%w (last fault: %s)", err, (*last).Error())
	}
	return fault.HintWith(err, "check the connection, or raise %s", fault.Named("timeout"))
}

func (r *reader) read(ctx context.Context, from target) (state *estate.State, _ target) {
	switch {
	case r.listsVersions:
		return r.readHistory(ctx, from), from
	case !from.spec.At.IsNow():
		state = r.readAt(ctx, from)
	case from.spec.Since.IsPrevious:
		state, from = r.withFingerprint().readNow(ctx, from)
	default:
		state, from = r.readNow(ctx, from)
	}

	if state.Err == nil && !from.spec.Since.IsNow() {
		if err := r.readSince(ctx, from, state); err != nil {
			return from.failed(err), from
		}
	}
	return state, from
}

// readNow also returns where the state was read, since a file may only point to it.
func (r *reader) readNow(ctx context.Context, from target) (*estate.State, target) {
	state := r.readGuarded(ctx, from)
	if pointer, isPointer := errors.AsType[*outputs.PointerError](state.Err); isPointer {
		followed, err := r.loader.follow(from, pointer)
		if err != nil {
			return from.failed(err), from
		}

		from = followed
		r.loader.Notes.Tracef("%s", from.explain())
		state = r.readGuarded(ctx, from)
	}
	if state.Err != nil {
		state.Err = from.blameWorkspace(state.Err)
		return state, from
	}

	err := cmp.Or(r.checkFile(from), checkLineage(from.spec, state.Lineage), r.checkSaved(ctx, from, state))
	if err != nil {
		refused := from.failed(err)
		refused.Lock = state.Lock
		return refused, from
	}
	return state, from
}

// blameWorkspace says what chose a workspace that does not exist, unless the user has just asked for it.
func (t target) blameWorkspace(err error) error {
	name := t.Source.Workspace
	switch {
	case !IsAbsent(err), name == "", name == backends.DefaultWorkspace, t.spec.Workspace.Asked != "":
		return err
	case t.WorkspaceFile != "":
		return fault.HintFirst(err, "`terraform workspace select` chose it, in "+t.WorkspaceFile)
	case name == t.spec.Workspace.Ambient:
		return fault.HintFirst(err, "TF_WORKSPACE chose it, so unset that if it is meant for another stack")
	}
	return err
}

// failed returns the row of a state that could not be read.
func (t target) failed(err error) *estate.State {
	t.err = err
	return t.row()
}

// checkFile refuses what was said about a source that turned out to be a plain state file. Settings for the whole
// call may be meant for another of its sources.
func (r *reader) checkFile(from target) error {
	cannotApply := func(override workdir.Override) bool { return !override.Shared || r.onlyFiles }
	switch workspace := from.spec.Workspace.Asked; {
	case !from.isFile:
	case workspace != "":
		return fault.Hint(fault.Usage("a file is one exact state, so workspace %q cannot apply to it", workspace),
			"name the Terraform directory instead, or leave the workspace out")
	case slices.ContainsFunc(from.spec.Overrides, cannotApply):
		return fault.Hint(fault.Usage("a file is one exact state, so backend settings and variables cannot apply to it"),
			"name the Terraform directory instead, or leave them out")
	}
	return nil
}

func checkLineage(spec Spec, lineage string) error {
	switch {
	case spec.Lineage == "" || spec.Lineage == lineage:
		return nil
	case lineage == "":
		return fault.Hint(fmt.Errorf("lineage %s is required, and this input has none", spec.Lineage),
			"`output -json` and `show -json` carry no lineage; read the state itself")
	}
	return fault.Hint(fmt.Errorf("its lineage is %s, not %s", lineage, spec.Lineage),
		"this is another state; check the source and the workspace")
}

// readWithRetries starts each attempt from the first byte, so that the answer is always one whole snapshot.
func (r *reader) readWithRetries(ctx context.Context, from target) *estate.State {
	pauses := backoff{loader: r.loader, location: from.location}
	for {
		state := from.row()
		mayPass, err := r.attempt(ctx, from, state)
		if err == nil {
			return state
		}
		if !mayPass || ctx.Err() != nil {
			return from.failed(err)
		}

		r.lastFault.Store(&err)
		if err := pauses.wait(ctx, err); err != nil {
			return from.failed(err)
		}
	}
}

// attempt fills in a row. It also says whether its failure may pass.
func (r *reader) attempt(ctx context.Context, from target, state *estate.State) (mayPass bool, err error) {
	stream, err := r.loader.Drivers.Open(ctx, from.Source)
	if err != nil {
		return errors.Is(err, backends.ErrTemporary), err
	}

	if r.newVisitors != nil {
		state.Visitors = r.newVisitors(state.Entry)
	}
	parsed, err := r.parse(ctx, stream, from, state.Visitors)
	if err == nil && stream.Pipe {
		err = fileio.Copy(io.Discard, stream, fileio.MaxState)
	}
	err = cmp.Or(stream.Close(), err)
	if err == nil {
		state.Credential, state.Written = stream.Credential, stream.Written
		fill(state, parsed)
		return false, nil
	}

	mayBeInMidWrite := stream.Modified.IsZero() || time.Since(stream.Modified) <= maxWriteTime
	mayPass = errors.Is(err, backends.ErrTemporary) || errors.Is(err, outputs.ErrTruncated) && mayBeInMidWrite
	return mayPass && !stream.Pipe, err
}

func (r *reader) parse(ctx context.Context, stream io.Reader, from target, visiting visitors) (*outputs.State, error) {
	wasEncrypted := false
	// A store replaces whole objects, but a file can be joined to another, or damaged anywhere.
	options := outputs.Options{Verify: from.spec.Verify, ToEnd: from.Source.Backend == "local" && !r.stopsEarly}
	options.Decrypt = func(envelope []byte) ([]byte, error) {
		wasEncrypted = true
		return encryption.Decrypt(ctx, from.Config, r.loader.KeyProviders, envelope)
	}

	state, err := outputs.Read(stream, visiting.addTo(options))
	switch {
	case errors.Is(err, outputs.ErrEmpty):
		return nil, fault.Mark(backends.ErrNotFound, err)
	case err != nil || wasEncrypted:
		return state, err
	}
	return state, encryption.CheckPlain(from.Config)
}

func fill(state *estate.State, parsed *outputs.State) {
	state.Serial, state.Lineage = parsed.Serial, parsed.Lineage
	state.OutputsOnly, state.HasResources = parsed.OutputsOnly, parsed.HasResources
	state.Values = estate.NewValues(state, parsed.Outputs...)
}

// FromText returns a state as it is in one of the two that a plan holds.
func FromText(of *estate.State, text []byte, visiting []estate.Visitor) (*estate.State, error) {
	parsed, err := outputs.Read(bytes.NewReader(text), visitors(visiting).addTo(outputs.Options{}))
	if err != nil {
		return nil, err
	}

	state := &estate.State{Entry: of.Entry, Location: of.Location, Identity: of.Identity, Visitors: visiting}
	fill(state, parsed)
	return state, nil
}
