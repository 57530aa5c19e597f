package load

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/testkit"
)

func TestTheDefaultLock(t *testing.T) {
	const unchecked = "the lock could not be checked, so an apply may be running: "
	// The pause before a second try is random.
	const anyTime = -1
	for name, c := range map[string]struct {
		backend, script string
		looks, reads    int
		took            time.Duration
		note            string
	}{
		"a free lock costs one look": {"mock", "-", 1, 1, 0, ""},
		"a plan does not count":      {"mock", "P", 1, 1, 0, ""},
		"an apply is waited for":     {"mock", "AA-", 3, 1, 600 * time.Millisecond, byAnn + "; waiting"},
		"no lock to see":             {"plain", "", 0, 1, 0, ""},
		"a denied look":              {"mock", "D", 1, 1, 0, ""},
		"a caveat":                   {"mock", "C", 1, 1, 0, ""},
		"a look that fails twice":    {"mock", "TT", 2, 1, anyTime, unchecked + "temporary failure"},
		"a look that fails once":     {"mock", "TA-", 3, 1, anyTime, byAnn + "; waiting"},
		"a look with no answer":      {"mock", "H", 1, 1, probeTime + lateProbeTime, unchecked + "no answer in 2s"},
		"a late answer is heeded":    {"mock", "L-", 2, 2, probeTime + 300*time.Millisecond, byAnn + "; waiting"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				store := &scriptedStore{script: c.script}
				request := requestFor(Spec{Backend: c.backend, IfLocked: AutoLock})
				request.Timeout = time.Minute

				states := testkit.Must(store.loader().Read(t.Context(), request))
				testkit.Equal(t, string(states[0].Values[0].JSON), fmt.Sprint(c.reads))
				testkit.Equal(t, store.looks, c.looks)
				if c.took != anyTime {
					testkit.Equal(t, time.Since(request.Started), c.took)
				}
				testkit.Equal(t, len(store.warnings) > 0, c.note != "")
				testkit.Has(t, strings.Join(store.warnings, "\n"), c.note)
			})
		})
	}
}

func TestAWaitThatRunsOutGivesTheWaysOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &scriptedStore{script: "A", isAbsent: true}
		spec := Spec{Backend: "mock", IfLocked: AutoLock, Entry: estate.Entry{Optional: true}}

		states := testkit.Must(store.loader().Read(t.Context(), requestFor(spec)))
		testkit.Fails(t, Failure(states), backends.ErrLocked, "force-unlock", "TFOUT_IF_LOCKED=ignore", "provisioner")
	})
}

func TestAnApplyThatCouldNotSave(t *testing.T) {
	store := &memory{objects: map[string]string{"a": stateFrom("a")}}
	newer := strings.Replace(stateFrom("unsaved"), `"serial":7`, `"serial":8`, 1)

	for errored, isRefused := range map[string]bool{
		newer: true, stateFrom("pushed"): false, strings.Replace(newer, "test-lineage", "other", 1): false, "": false,
	} {
		dir := inRepository(t, map[string]string{"main.tf": backendAt("a"), "s": stateFrom("file"), erroredFile: errored})
		for _, source := range []string{dir, filepath.Join(dir, "s")} {
			err := Failure(testkit.Must(store.read(t, sources(source))))
			if isRefused {
				testkit.Fails(t, err, nil, "could not save serial 8", "state push")
			} else {
				testkit.Equal(t, err, nil)
			}
		}
	}
}

func TestALocalFileIsCheckedToItsEnd(t *testing.T) {
	filler := testkit.Object{"type": "t", "name": "n", "instances": []testkit.Object{{"private": testkit.Noise(600_000)}}}
	whole := testkit.StateOf(testkit.Object{"from": "first"}, filler, filler)

	for name, text := range map[string]string{
		"two states":     whole + "\n" + stateFrom("second"),
		"second outputs": strings.TrimSuffix(whole, "}") + `,"outputs":{}}`,
		"late damage":    strings.TrimSuffix(whole, "]}") + "<<<<<<< HEAD]}",
	} {
		t.Run(name, func(t *testing.T) {
			store := &memory{objects: map[string]string{"s": text}}
			states := testkit.Must(store.read(t, sources("mem://s", filepath.Join(inRepository(t, store.objects), "s"))))

			testkit.Equal(t, states[0].Err, nil)
			testkit.Fails(t, states[1].Err, nil)
		})
	}
}
