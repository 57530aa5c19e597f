package load

import (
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
	// newVisitor is nil if no resource is wanted.
	newVisitor func(Spec) Visitor
	// onlyFiles is true when the call has no source that could take backend settings.
	onlyFiles bool
	// lastFault lets a timeout say what kept going wrong.
	lastFault atomic.Pointer[error]

	// awaited is the lock that is being waited for, and waits counts the pauses for it.
	awaited     atomic.Pointer[backends.Lock]
	waits       int
	lastWarning string
}

// outcome is how far one state has come: where it is, and then its contents or an error.
type outcome struct {
	state Loaded
	from  target
	err   error
}

func (r *reader) readWithin(ctx context.Context, limit deadline.Limit, from target) outcome {
	read, err := deadline.Run(ctx, limit, func(ctx context.Context) (outcome, error) {
		read := r.read(ctx, from)
		return read, read.err
	})

	if _, timedOut := errors.AsType[deadline.Exceeded](err); timedOut {
		err = fmt.Errorf("%s: %w", from.location, r.explainTimeout(err))
	}
	if err != nil {
		return outcome{state: Loaded{Lock: read.state.Lock}, from: from, err: err}
	}
	return read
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

func (r *reader) read(ctx context.Context, from target) outcome {
	state, err := r.readGuarded(ctx, from)
	if pointer, isPointer := errors.AsType[*outputs.PointerError](err); isPointer {
		followed, followErr := r.loader.follow(from, pointer)
		if followErr != nil {
			return outcome{err: fmt.Errorf("%s: %w", from.location, followErr)}
		}

		from = followed
		r.loader.Trace(from.explain())
		state, err = r.readGuarded(ctx, from)
	}

	if err == nil {
		err = cmp.Or(r.checkFile(from), checkLineage(from.spec, state.Lineage))
	}
	if err != nil {
		return outcome{state: Loaded{Lock: state.Lock}, err: fmt.Errorf("%s: %w", from.location, err)}
	}
	return outcome{state: state, from: from}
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
		return fault.Hint(fault.Usage("a file is one exact state, so backend settings cannot apply to it"),
			"name the Terraform directory instead, or leave the settings out")
	}
	return nil
}

func checkLineage(spec Spec, lineage string) error {
	for _, pin := range spec.DisplacedPins {
		if pin.Lineage != lineage {
			return fault.Hint(
				fmt.Errorf("TFOUT_STATE chose this state, but %s requires the lineage %s", pin.Origin, pin.Lineage),
				"unset TFOUT_STATE to read the config file's own states")
		}
	}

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
func (r *reader) readWithRetries(ctx context.Context, from target) (Loaded, error) {
	pauses := backoff{loader: r.loader, location: from.location}
	for {
		state, mayPass, err := r.attempt(ctx, from)
		if err == nil || !mayPass || ctx.Err() != nil {
			return state, err
		}

		r.lastFault.Store(&err)
		if err := pauses.wait(ctx, err); err != nil {
			return Loaded{}, err
		}
	}
}

// attempt also says whether its failure may pass.
func (r *reader) attempt(ctx context.Context, from target) (state Loaded, mayPass bool, err error) {
	stream, err := r.loader.Drivers.Open(ctx, from.Source)
	if err != nil {
		return Loaded{}, errors.Is(err, backends.ErrTemporary), err
	}

	parsed, err := r.parse(ctx, stream, from)
	if err == nil && stream.Pipe {
		err = fileio.Copy(io.Discard, stream, fileio.MaxState)
	}
	err = cmp.Or(stream.Close(), err)
	if err == nil {
		return Loaded{
			State: *parsed, Spec: from.spec, Location: from.location, Credential: stream.Credential, Written: stream.Written,
		}, false, nil
	}

	mayBeInMidWrite := stream.Modified.IsZero() || time.Since(stream.Modified) <= maxWriteTime
	mayPass = errors.Is(err, backends.ErrTemporary) || errors.Is(err, outputs.ErrTruncated) && mayBeInMidWrite
	return Loaded{}, mayPass && !stream.Pipe, err
}

func (r *reader) parse(ctx context.Context, stream io.Reader, from target) (*outputs.State, error) {
	wasEncrypted := false
	options := outputs.Options{Verify: from.spec.Verify}
	options.Decrypt = func(envelope []byte) ([]byte, error) {
		wasEncrypted = true
		return encryption.Decrypt(ctx, from.Config, r.loader.KeyProviders, envelope)
	}
	if r.newVisitor != nil {
		if visitor := r.newVisitor(from.spec); visitor != nil {
			options.WantName, options.Visit, options.Passed = visitor.Want, visitor.Visit, visitor.Passed
		}
	}

	state, err := outputs.Read(stream, options)
	switch {
	case errors.Is(err, outputs.ErrEmpty):
		return nil, fault.Mark(backends.ErrNotFound, err)
	case err != nil || wasEncrypted:
		return state, err
	}
	return state, encryption.CheckPlain(from.Config)
}
