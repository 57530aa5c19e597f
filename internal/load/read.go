package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/encryption"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/limit"
	"github.com/tfout/tfout/internal/memo"
	"github.com/tfout/tfout/outputs"
)

const (
	mostAtOnce = 64
	// attempts, with waits that double from firstWait, ride out a fault of about a second and a half.
	attempts  = 5
	firstWait = 100 * time.Millisecond
	// A file that is cut off and older than this is damaged, and not in mid-write.
	rewriteTime = 5 * time.Second
)

// job is the reading of one state.
type job struct {
	Loader
	state   State
	target  target
	newSink func(State) Sink
	// othersTakeSettings is true when the call has a source that is not a file.
	othersTakeSettings bool

	done   chan struct{}
	loaded Loaded
	err    error
	// lastFault lets a timeout say what kept going wrong.
	lastFault atomic.Pointer[error]
}

// Read reads every state of a request, or fails with the first one's error. It returns as soon as ctx ends, even if
// a read is stuck in a pipe.
func (l Loader) Read(ctx context.Context, request Request) (*Result, error) {
	ctx, cancel := context.WithTimeout(memo.With(ctx), request.Timeout)
	defer cancel()
	jobs := make([]*job, len(request.States))
	for i, state := range request.States {
		found, err := l.find(state)
		if err != nil {
			return nil, err
		}
		jobs[i] = &job{Loader: l, state: state, target: found, newSink: request.NewSink, done: make(chan struct{})}
	}
	othersTakeSettings := slices.ContainsFunc(jobs, func(j *job) bool { return !j.target.file })
	slots := make(chan struct{}, mostAtOnce)
	for _, j := range jobs {
		j.othersTakeSettings = othersTakeSettings
		go j.run(ctx, slots)
	}
	result := &Result{only: request.Only, exclude: request.Exclude}
	for _, j := range jobs {
		select {
		case <-j.done:
		case <-ctx.Done():
			return nil, j.interrupted(ctx.Err(), request.Timeout)
		}
		switch {
		case j.err != nil && ctx.Err() != nil:
			return nil, j.interrupted(ctx.Err(), request.Timeout)
		case errors.Is(j.err, context.DeadlineExceeded) && j.state.Timeout > 0:
			return nil, j.interrupted(j.err, j.state.Timeout)
		case j.err != nil:
			return nil, j.err
		}
		result.States = append(result.States, j.loaded)
	}
	return result, nil
}

func (j *job) interrupted(cause error, timeout time.Duration) error {
	if !errors.Is(cause, context.DeadlineExceeded) {
		return cause
	}
	message := fmt.Sprintf("%s: timed out after %s", j.target.location, timeout)
	if last := j.lastFault.Load(); last != nil {
		message += fmt.Sprintf(" (last fault: %v)", *last)
	}
	return fault.Hint(errors.New(message), "check the connection, or raise --timeout")
}

func (j *job) run(ctx context.Context, slots chan struct{}) {
	defer close(j.done)
	defer fault.Recover(&j.err)
	slots <- struct{}{}
	defer func() { <-slots }()
	if j.state.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, j.state.Timeout)
		defer cancel()
	}
	from := j.target
	j.loaded, j.err = j.readWithRetries(ctx, from)
	if pointer, ok := errors.AsType[*outputs.PointerError](j.err); ok {
		if from, j.err = j.follow(pointer); j.err != nil {
			return
		}
		j.loaded, j.err = j.readWithRetries(ctx, from)
	}
	if j.err == nil {
		j.err = j.check(from)
	}
	if j.err != nil {
		j.err = fmt.Errorf("%s: %w", from.location, j.err)
	}
}

// follow takes a pointer only from a file that the user named. From anywhere else, whoever can write to the store
// could send this user's credentials to an endpoint of their choice.
func (j *job) follow(pointer *outputs.PointerError) (target, error) {
	path := j.target.location
	if !j.target.file || j.state.Source == Stdin {
		return target{}, fault.Hint(fmt.Errorf("%s: %w", path, pointer), "a pointer is followed only as a local file; name the state itself")
	}
	found, err := j.query(j.state).Pointer(path, pointer.Backend)
	if err != nil {
		return target{}, fmt.Errorf("%s: %w", path, err)
	}
	return j.locate(found, path)
}

func (j *job) check(from target) error {
	if from.file {
		if err := checkFile(j.state, j.othersTakeSettings); err != nil {
			return err
		}
	}
	switch wanted := j.state.Lineage; {
	case wanted == "" || wanted == j.loaded.Lineage:
		return nil
	case j.loaded.Lineage == "":
		return fault.Hint(fmt.Errorf("lineage %s is required, and this input has none", wanted),
			"`output -json` and `show -json` carry no lineage; read the state itself")
	default:
		return fault.Hint(fmt.Errorf("its lineage is %s, not %s", j.loaded.Lineage, wanted), "this is another state; check the source and the workspace")
	}
}

// readWithRetries starts each attempt from the first byte, so that the answer is always one whole snapshot.
func (j *job) readWithRetries(ctx context.Context, from target) (Loaded, error) {
	for attempt, wait := 1, firstWait; ; attempt, wait = attempt+1, wait*2 {
		loaded, retry, err := j.attempt(ctx, from)
		switch {
		case err == nil || !retry || ctx.Err() != nil:
			return loaded, err
		case attempt == attempts && errors.Is(err, backends.ErrTemporary) && !errors.Is(err, backends.ErrNotFound):
			return loaded, fmt.Errorf("%w, %d times in a row", err, attempts)
		case attempt == attempts:
			return loaded, err
		}
		j.lastFault.Store(&err)
		// Jitter keeps many states from returning to a busy server together.
		pause := max(wait*3/4+rand.N(wait/2), fault.DelayOf(err)) //nolint:gosec // Not a secret.
		if deadline, ok := ctx.Deadline(); ok && fault.DelayOf(err) > time.Until(deadline) {
			return loaded, fault.Hint(fmt.Errorf("%w, and asks for a wait of %s", err, pause.Round(time.Second)), "try later, or raise --timeout")
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return loaded, ctx.Err()
		}
	}
}

func (j *job) attempt(ctx context.Context, from target) (loaded Loaded, retry bool, err error) {
	stream, err := j.Drivers.Open(ctx, from.Source)
	if err != nil {
		return loaded, errors.Is(err, backends.ErrTemporary), err
	}
	loaded = Loaded{State: j.state, Location: from.location, Credential: stream.Credential}
	err = loaded.parse(ctx, stream, from, j.newSink)
	if err == nil && stream.Pipe {
		err = limit.Copy(io.Discard, stream, limit.State)
	}
	if closeErr := stream.Close(); closeErr != nil {
		err = closeErr
	}
	settled := !stream.Modified.IsZero() && time.Since(stream.Modified) > rewriteTime
	return loaded, !stream.Pipe && (errors.Is(err, backends.ErrTemporary) || errors.Is(err, outputs.ErrTruncated) && !settled), err
}

func (l *Loaded) parse(ctx context.Context, stream io.Reader, from target, newSink func(State) Sink) error {
	encrypted := false
	options := outputs.Options{Verify: l.Verify, Decrypt: func(envelope []byte) ([]byte, error) {
		encrypted = true
		return encryption.Decrypt(ctx, from.Module, envelope)
	}}
	if newSink != nil {
		if l.Sink = newSink(l.State); l.Sink != nil {
			options.Want, options.Visit = l.Sink.Want, l.Sink.Visit
		}
	}
	state, err := outputs.Read(stream, options)
	if errors.Is(err, outputs.ErrEmpty) {
		return fault.Mark(backends.ErrNotFound, err)
	}
	if err != nil {
		return err
	}
	l.Serial, l.Lineage, l.Outputs = state.Serial, state.Lineage, state.Outputs
	for i := range l.Outputs {
		l.Outputs[i].Namespace = l.Name
	}
	if encrypted {
		return nil
	}
	return encryption.CheckPlain(from.Module)
}
