package load

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/internal/testkit"
)

// scriptedStore answers each look at the lock with the next letter of its script, and then with the last. Its one
// output counts the reads.
type scriptedStore struct {
	script       string
	isAbsent     bool
	looks, reads int
	warnings     []string
}

func (s *scriptedStore) lock(ctx context.Context, _ backends.Config) (backends.Lock, error) {
	s.looks++
	switch s.script[min(s.looks, len(s.script))-1] {
	case 'H':
		<-ctx.Done()
		return backends.Lock{}, ctx.Err()
	case 'L':
		time.Sleep(probeTime + 100*time.Millisecond)
		fallthrough
	case 'A':
		return backends.Lock{Held: true, Who: "ann", Operation: "apply", Since: time.Unix(0, 0)}, nil
	case 'P':
		return backends.Lock{Held: true, Operation: "plan"}, nil
	case 'D':
		return backends.Lock{}, fault.RetryAfter(backends.ErrDenied, 0)
	case 'T':
		return backends.Lock{}, backends.ErrTemporary
	case 'C':
		return backends.Lock{Caveat: "half was checked"}, nil
	}
	return backends.Lock{}, nil
}

func (s *scriptedStore) open(context.Context, backends.Config) (*backends.Stream, error) {
	s.reads++
	if s.isAbsent {
		return nil, backends.ErrNotFound
	}
	state := testkit.StateOf(testkit.Object{"read": s.reads})
	return &backends.Stream{ReadCloser: io.NopCloser(strings.NewReader(state))}, nil
}

func (s *scriptedStore) loader() Loader {
	return Loader{
		Drivers: backends.Drivers{{Name: "mock", Open: s.open, Lock: s.lock}, {Name: "plain", Open: s.open}},
		Env:     environ.Env{},
		Notes:   (&note.Log{Spell: fault.AsFlag, OnNew: s.keepWarning}).Add,
	}
}

func (s *scriptedStore) keepWarning(kind note.Kind, text string) {
	if kind != note.Trace {
		s.warnings = append(s.warnings, text)
	}
}

func requestFor(spec Spec) Request {
	return Request{Specs: []Spec{spec}, Started: time.Now(), Timeout: time.Second}
}

const (
	byAnn         = "locked by ann since 1970-01-01T00:00:00Z (apply)"
	aboutToChange = "mock backend: " + byAnn + ", so its values may be about to change"
)

func TestReadsThatALockAllows(t *testing.T) {
	for name, c := range map[string]struct {
		action       IfLocked
		script       string
		looks, reads int
		warning      string
	}{
		"ignoring costs no request":   {IgnoreLock, "A", 0, 1, ""},
		"a free lock":                 {FailOnLock, "-", 2, 1, ""},
		"a plan's lock":               {FailOnLock, "P", 2, 1, ""},
		"a fault that passes":         {FailOnLock, "T-", 3, 1, ""},
		"a caveat is given once":      {FailOnLock, "C", 2, 1, "half was checked"},
		"a warning is given once":     {WarnOfLock, "A", 2, 1, aboutToChange},
		"a wait":                      {WaitForLock, "AA-", 4, 1, "mock backend: " + byAnn + "; waiting"},
		"a wait after the read again": {WaitForLock, "-A-", 5, 2, "mock backend: " + byAnn + "; waiting"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store := &scriptedStore{script: c.script}
			request := requestFor(Spec{Backend: "mock", IfLocked: c.action})
			request.Timeout = time.Minute

			states, err := store.loader().Read(t.Context(), request)
			testkit.Check(err)

			testkit.Equal(t, string(states[0].Values[0].JSON), fmt.Sprint(c.reads))
			testkit.Equal(t, store.looks, c.looks)
			testkit.Equal(t, strings.Join(store.warnings, "\n"), c.warning)
		})
	}
}

func TestReadsThatALockStops(t *testing.T) {
	for name, c := range map[string]struct {
		spec  Spec
		store scriptedStore
		kind  error
		want  string
	}{
		"held before the read": {
			Spec{Backend: "mock", IfLocked: FailOnLock}, scriptedStore{script: "A"}, backends.ErrLocked, byAnn,
		},
		"taken meanwhile": {
			Spec{Backend: "mock", IfLocked: FailOnLock}, scriptedStore{script: "-A"}, backends.ErrLocked, byAnn,
		},
		"a first apply is not an optional absence": {
			Spec{Backend: "mock", IfLocked: FailOnLock, Entry: estate.Entry{Optional: true}},
			scriptedStore{script: "-A", isAbsent: true},
			backends.ErrLocked, byAnn,
		},
		"an expired wait": {
			Spec{Backend: "mock", IfLocked: WaitForLock}, scriptedStore{script: "A"},
			backends.ErrLocked, "still " + byAnn + ": timed out after 1s",
		},
		"a denied look": {
			Spec{Backend: "mock", IfLocked: WarnOfLock}, scriptedStore{script: "D"}, backends.ErrDenied, "checking the lock",
		},
		"a backend that cannot show it": {
			Spec{Backend: "plain", IfLocked: WarnOfLock}, scriptedStore{}, fault.ErrUsage, "plain backend cannot show its lock",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			states := testkit.Must(c.store.loader().Read(t.Context(), requestFor(c.spec)))
			testkit.Fails(t, Failure(states), c.kind, c.want)
		})
	}
}

func TestASurveyNeverFailsForALock(t *testing.T) {
	for script, isKnown := range map[string]bool{"A": true, "-": true, "D": false, "T": false, "C": false} {
		store := &scriptedStore{script: script}
		request := requestFor(Spec{Backend: "mock", IfLocked: FailOnLock})
		request.Purpose = Survey
		rows, err := store.loader().Read(t.Context(), request)
		testkit.Check(err)

		testkit.Check(rows[0].Err)
		testkit.Equal(t, rows[0].Lock != nil, isKnown)
	}
}
