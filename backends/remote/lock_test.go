package remote

import (
	"testing"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/testkit"
)

func runThatIs(status string) testkit.Object {
	return testkit.Object{
		"id": "run-1", "type": "runs", "attributes": testkit.Object{"status": status, "created-at": "2026-01-02T03:04:05Z"},
	}
}

func TestWhichLocksCount(t *testing.T) {
	hcp := testkit.NewHCP(t)
	hcp.Put("app-dev", "{}")
	user := testkit.Object{"id": "user-1", "type": "users", "attributes": testkit.Object{"username": "ann"}}
	team := testkit.Object{"id": "team-1", "type": "teams", "attributes": testkit.Object{"name": "ops"}}

	for name, c := range map[string]struct {
		mode   string
		holder testkit.Object
		who    string
		blocks bool
	}{
		"nobody":                      {"local", nil, "", false},
		"a user who may be applying":  {"local", user, "ann", true},
		"a team that may be applying": {"local", team, "ops", true},
		"a user, where runs apply":    {"remote", user, "ann", false},
		"a team, where agents apply":  {"agent", team, "ops", false},
		"a run that plans":            {"remote", runThatIs("planning"), "run-1", false},
		"a run that awaits approval":  {"remote", runThatIs("planned"), "run-1", false},
		"a run that applies":          {"remote", runThatIs("applying"), "run-1", true},
		"a run with no status":        {"remote", runThatIs(""), "run-1", true},
	} {
		t.Run(name, func(t *testing.T) {
			hcp.SetExecutionMode(c.mode)
			hcp.SetHolder("app-dev", c.holder)

			lock := testkit.Must(testkit.Lock(t, Driver(), source(hcp, testkit.HCPOutputsToken)))
			testkit.Equal(t, []any{lock.Held, lock.Who, lock.Blocks()}, []any{c.holder != nil, c.who, c.blocks})
		})
	}

	_, err := testkit.Lock(t, Driver(), source(hcp, testkit.Canary))
	testkit.Fails(t, err, backends.ErrDenied, "wrong or expired")
}

func TestTheLockAndTheReadShareAReply(t *testing.T) {
	for _, order := range [][]string{{"lock", "read"}, {"read", "lock"}} {
		hcp := testkit.NewHCP(t)
		hcp.Put("app-dev", "{}")
		state := source(hcp, testkit.HCPToken)
		state.Backend = "remote"
		drivers, run := backends.Drivers{Driver()}, connect.WithRun(t.Context(), time.Minute)

		for _, step := range order {
			if step == "read" {
				testkit.Check(testkit.Must(drivers.Open(run, state)).Close())
			} else {
				testkit.Equal(t, testkit.Must(drivers.Lock(run, state)), backends.Lock{})
			}
		}
		testkit.Equal(t, len(hcp.Seen("/tfe/v2/")), 3)

		// Each later look is a fresh one.
		hcp.SetHolder("app-dev", runThatIs("applying"))
		testkit.Equal(t, testkit.Must(drivers.Lock(run, state)), backends.Lock{
			Held: true, Who: "run-1", Operation: "apply", Since: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
		})
		hcp.SetHolder("app-dev", nil)
		testkit.Equal(t, testkit.Must(drivers.Lock(run, state)), backends.Lock{})
		testkit.Equal(t, len(hcp.Seen("/tfe/v2/")), 5)
	}
}
