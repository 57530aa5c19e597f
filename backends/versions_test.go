package backends_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

func keeping(versions ...backends.Version) backends.Driver {
	return backends.Driver{
		Name:     "mock",
		Settings: []backends.Setting{{Name: "token", Secret: true}},
		Versions: func(_ context.Context, _ backends.Config, yield func(backends.Version) bool) error {
			for _, version := range versions {
				if !yield(version) {
					return errors.New("an error after the caller has stopped")
				}
			}
			return nil
		},
	}
}

func TestRuns(t *testing.T) {
	// Each version is written ID:RUN, with a ! if it ends a run.
	for name, c := range map[string]struct{ versions, want string }{
		"a long apply":                 {"4:b 3:b 2:b 1:a!", "1-4"},
		"several runs":                 {"4:c 3:b! 2:b 1:a!", "3-4 1-3"},
		"a first apply":                {"2:a 1:a", ""},
		"a backup":                     {"2: 1:!", "1-2"},
		"no evidence":                  {"2: 1:", "unknown"},
		"evidence that ends":           {"3:a 2:! 1:", "2-3 unknown"},
		"a version that may be either": {"4:b 3: 2:a 1:!", "unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			var versions []backends.Version
			for written := range strings.FieldsSeq(c.versions) {
				written, endsRun := strings.CutSuffix(written, "!")
				id, run, _ := strings.Cut(written, ":")
				versions = append(versions, backends.Version{ID: id, Run: run, EndsRun: endsRun})
			}

			var got []string
			for run, err := range backends.Runs(testkit.Versions(t, keeping(versions...), backends.Source{})) {
				if errors.Is(err, backends.ErrUnknownRun) {
					got = append(got, "unknown")
				} else {
					got = append(got, run.Before.ID+"-"+run.After.ID)
				}
			}
			testkit.Equal(t, strings.Join(got, " "), c.want)
		})
	}
}

func TestAStoresTextIsMadeSafeToShow(t *testing.T) {
	driver := keeping(
		backends.Version{ID: "2", Run: "{{ a }}", Holder: testkit.Canary, Operation: "\x1b[2J"},
		backends.Version{ID: "{{ 1 }}"})
	source := backends.Source{Settings: testkit.Object{"token": testkit.Canary}}

	versions, err := testkit.AllVersions(t, driver, source)
	shown := versions[0]
	testkit.Equal(t, []any{len(shown.Run), shown.Holder, shown.Operation}, []any{16, "?redacted?", "??2J"})
	testkit.Fails(t, err, nil, "ID is not valid")

	// A second call of the loop's body would panic.
	for range testkit.Versions(t, driver, source) {
		break
	}
}

func TestAVersionIsAStateOfItsOwn(t *testing.T) {
	drivers := backends.Drivers{keeping()}
	current, earlier := backends.Source{Backend: "mock"}, backends.Source{Backend: "mock", Version: "7"}

	testkit.Equal(t, testkit.Must(drivers.Locate(earlier)), "mock backend at version 7")
	testkit.Equal(t, testkit.Must(drivers.Identify(earlier)) == testkit.Must(drivers.Identify(current)), false)

	for _, id := range []string{"..", "a b", "a?b", "a\nb"} {
		testkit.Refuses(t, keeping(), backends.Source{Version: id}, fault.ErrUsage, "not a valid ID")
	}
}
