package drivertest

import (
	"fmt"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

// Serial returns a state that differs from others only by its serial.
func Serial(serial int) string { return fmt.Sprintf(`{"version": 4, "serial": %d}`, serial) }

func (s suite) noHistory(t *testing.T) {
	_, err := testkit.AllVersions(t, s.driver, s.at("state"))
	s.expect(t, err, backends.ErrNoHistory)

	s.expect(t, s.failure(t.Context(), s.atVersion("state", "1")), backends.ErrNoHistory)
}

func (s suite) history(t *testing.T) {
	s.Apply("app", Serial(1))
	s.Apply("app", Serial(2), Serial(3))
	s.Apply("app", Serial(4), Serial(5), Serial(6))
	// A run that changes nothing, and a state whose name starts in the same way.
	s.Apply("app")
	s.Apply("app2", Serial(7), Serial(8))
	before := s.Snapshot()

	t.Run("newest first", s.newestFirst)
	t.Run("the state before the last apply", s.beforeTheLastApply)
	t.Run("a missing version", s.missingVersion)
	t.Run("a missing state", func(t *testing.T) {
		_, err := testkit.AllVersions(t, s.driver, s.at("absent"))
		s.expect(t, err, backends.ErrNotFound)
	})
	if s.Address != "" {
		t.Run("denied", s.historyDenied)
	}
	t.Run("no write", func(t *testing.T) { testkit.Equal(t, s.Snapshot(), before) })
}

func (s suite) newestFirst(t *testing.T) {
	versions := testkit.Must(testkit.AllVersions(t, s.driver, s.at("app")))

	var got []string
	for i, version := range versions {
		content := s.readVersion(t, version)
		got = append(got, content)

		if version.Serial != nil {
			testkit.Equal(t, Serial(int(*version.Serial)), content)
		}
		if i > 0 && version.Written.After(versions[i-1].Written) {
			t.Errorf("%s was written after %s", version.ID, versions[i-1].ID)
		}
	}

	want := []string{Serial(6), Serial(5), Serial(4), Serial(3), Serial(2), Serial(1)}
	if s.Address == "" {
		// A file has one backup, from before the last run.
		want = []string{Serial(6), Serial(3)}
	}
	testkit.Equal(t, got, want)
}

func (s suite) beforeTheLastApply(t *testing.T) {
	for run, err := range backends.Runs(testkit.Versions(t, s.driver, s.at("app"))) {
		if !s.ShowsRuns {
			s.expect(t, err, backends.ErrUnknownRun)
			return
		}

		testkit.Check(err)
		testkit.Equal(t, []string{s.readVersion(t, run.Before), s.readVersion(t, run.After)}, []string{Serial(3), Serial(6)})
		return
	}
	t.Error("there is no run")
}

func (s suite) missingVersion(t *testing.T) {
	ids := []string{"99", "nonsense"}
	for _, version := range testkit.Must(testkit.AllVersions(t, s.driver, s.at("app2"))) {
		if version.ID != backends.CurrentVersion {
			ids = append(ids, version.ID)
		}
	}

	for _, id := range ids {
		s.expect(t, s.failure(t.Context(), s.atVersion("app", id)), backends.ErrNoVersion)
	}
}

func (s suite) historyDenied(t *testing.T) {
	_, err := testkit.AllVersions(t, s.driver, s.source(s.Address, "app", testkit.Canary))

	s.expect(t, err, backends.ErrDenied)
	if fault.HintOf(err, fault.AsFlag) == "" {
		t.Errorf("%v has no hint", err)
	}
}

func (s suite) atVersion(key, id string) backends.Source {
	source := s.at(key)
	source.Version = id
	return source
}

func (s suite) readVersion(t *testing.T, version backends.Version) string {
	t.Helper()
	content, _, err := testkit.Read(t, s.driver, s.atVersion("app", version.ID))
	if err != nil {
		t.Fatalf("version %s: %v", version.ID, err)
	}
	return content
}
