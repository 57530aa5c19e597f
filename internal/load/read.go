package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/deadline"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/encryption"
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
	trace   func(string)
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
	longest := time.Duration(0)
	for _, state := range request.States {
		longest = max(longest, cmp.Or(state.Timeout, request.Timeout))
	}
	ctx, cancel := context.WithCancel(connect.WithTimeLimit(connect.WithRun(ctx), longest))
	defer cancel()

	finding := deadline.From(request.Started, max(longest, request.Timeout))
	jobs, err := deadline.Run(ctx, finding, func(context.Context) ([]*job, error) { return l.plan(request) })
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fault.Hint(fmt.Errorf("reading the configuration: %w", err), "a file may be a pipe that nothing writes to")
	}
	if err != nil {
		return nil, err
	}

	slots := make(chan struct{}, mostAtOnce)
	for _, j := range jobs {
		go j.run(ctx, slots, deadline.From(request.Started, request.Timeout))
	}
	result := &Result{only: request.Only, exclude: request.Exclude}
	for _, j := range jobs {
		<-j.done
		if j.err != nil {
			return nil, j.err
		}
		result.States = append(result.States, j.loaded)
	}
	// Again, now that each pointer that was a source has been followed.
	return result, l.checkDistinct(jobs)
}

// plan finds every state, and says what it found before any is read.
func (l Loader) plan(request Request) ([]*job, error) {
	jobs := make([]*job, len(request.States))
	for i, state := range request.States {
		found, err := l.find(state)
		request.Trace(explain(state, found, err))
		if err != nil {
			return nil, err
		}
		jobs[i] = &job{Loader: l, state: state, target: found, newSink: request.NewSink, trace: request.Trace, done: make(chan struct{})}
	}
	if err := l.checkDistinct(jobs); err != nil {
		return nil, err
	}

	othersTakeSettings := slices.ContainsFunc(jobs, func(j *job) bool { return !j.target.file })
	for _, j := range jobs {
		j.othersTakeSettings = othersTakeSettings
		if warning := l.environmentWarning(j); warning != "" {
			request.Warn(warning)
		}
	}
	for _, warning := range credentialWarnings(jobs) {
		request.Warn(warning)
	}
	return jobs, nil
}

// explain says which file, variable or flag chose a state and its workspace.
func explain(state State, found target, err error) string {
	if err != nil {
		return "cannot find the state named by " + state.Origin
	}

	reasons := []string{"source from " + state.Origin}
	if len(found.ChosenBy) > 0 {
		reasons = append(reasons, "backend from "+strings.Join(found.ChosenBy, ", then "))
	}
	if found.Source.Workspace != "" {
		reasons = append(reasons, fmt.Sprintf("workspace %q from %s", found.Source.Workspace, cmp.Or(found.WorkspaceFile, state.WorkspaceOrigin)))
	}
	return fmt.Sprintf("chose %s (%s)", found.location, strings.Join(reasons, "; "))
}

func (j *job) run(ctx context.Context, slots chan struct{}, limit deadline.Limit) {
	defer close(j.done)
	slots <- struct{}{}
	defer func() { <-slots }()
	if j.state.Timeout > 0 {
		limit = deadline.From(time.Now(), j.state.Timeout)
	}

	type outcome struct {
		loaded Loaded
		from   target
	}
	start := j.target
	got, err := deadline.Run(ctx, limit, func(ctx context.Context) (outcome, error) {
		loaded, from, err := j.read(ctx, start)
		return outcome{loaded, from}, err
	})
	if _, timedOut := errors.AsType[deadline.Exceeded](err); timedOut {
		message := fmt.Sprintf("%s: %v", start.location, err)
		if last := j.lastFault.Load(); last != nil {
			message += fmt.Sprintf(" (last fault: %v)", *last)
		}
		err = fault.Hint(errors.New(message), "check the connection, or raise --timeout")
	}
	j.loaded, j.target, j.err = got.loaded, got.from, err
}

func (j *job) read(ctx context.Context, from target) (Loaded, target, error) {
	loaded, err := j.readWithRetries(ctx, from)
	if pointer, ok := errors.AsType[*outputs.PointerError](err); ok {
		if from, err = j.follow(from, pointer); err != nil {
			return loaded, from, err
		}
		j.trace(explain(j.state, from, nil))
		loaded, err = j.readWithRetries(ctx, from)
	}
	if err == nil {
		err = j.check(loaded, from)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", from.location, err)
	}
	return loaded, from, err
}

// follow takes a pointer only from a file that the user named. From anywhere else, whoever can write to the store
// could send this user's credentials to an endpoint of their choice.
func (j *job) follow(from target, pointer *outputs.PointerError) (target, error) {
	path := from.location
	if !from.file || j.state.Source == Stdin {
		return target{}, fault.Hint(fmt.Errorf("%s: %w", path, pointer), "a pointer is followed only as a local file; name the state itself")
	}
	found, err := j.query(j.state).Pointer(path, pointer.Backend)
	if err != nil {
		return target{}, fmt.Errorf("%s: %w", path, err)
	}
	return j.locate(found, path)
}

func (j *job) check(loaded Loaded, from target) error {
	if from.file {
		if err := checkFile(j.state, j.othersTakeSettings); err != nil {
			return err
		}
	}
	for _, pin := range j.state.DisplacedPins {
		if pin.Lineage != loaded.Lineage {
			return fault.Hint(fmt.Errorf("TFOUT_STATE chose this state, but %s requires the lineage %s", pin.Origin, pin.Lineage),
				"unset TFOUT_STATE to read the config file's own states")
		}
	}
	switch wanted := j.state.Lineage; {
	case wanted == "" || wanted == loaded.Lineage:
		return nil
	case loaded.Lineage == "":
		return fault.Hint(fmt.Errorf("lineage %s is required, and this input has none", wanted),
			"`output -json` and `show -json` carry no lineage; read the state itself")
	default:
		return fault.Hint(fmt.Errorf("its lineage is %s, not %s", loaded.Lineage, wanted), "this is another state; check the source and the workspace")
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
		if end, ok := ctx.Deadline(); ok && fault.DelayOf(err) > time.Until(end) {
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
		err = fileio.Copy(io.Discard, stream, fileio.MaxState)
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
