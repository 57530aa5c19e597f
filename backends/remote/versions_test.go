package remote

import (
	"fmt"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/testkit/drivertest"
)

func TestVersionsArePagedOnlyAsFarAsTheyAreRead(t *testing.T) {
	hcp := testkit.NewHCP(t)
	for serial := range 35 {
		hcp.Apply("app-dev", fmt.Sprint("run-", serial), drivertest.Serial(serial))
	}

	for run, err := range backends.Runs(testkit.Versions(t, Driver(), source(hcp, testkit.HCPToken))) {
		testkit.Check(err)
		testkit.Equal(t, []any{*run.Before.Serial, run.After.Run, run.After.Holder}, []any{uint64(33), "run-34", "ann"})
		break
	}
	testkit.Equal(t, len(hcp.Seen("/state-versions")), 1)
	testkit.Equal(t, len(testkit.Must(testkit.AllVersions(t, Driver(), source(hcp, testkit.HCPToken)))), 35)
}

func TestALocalApplyLeavesNoEvidenceOfItsStart(t *testing.T) {
	hcp := testkit.NewHCP(t)
	hcp.Apply("app-dev", "", drivertest.Serial(1), drivertest.Serial(2))

	var lastErr error
	for _, err := range backends.Runs(testkit.Versions(t, Driver(), source(hcp, testkit.HCPToken))) {
		lastErr = err
	}
	testkit.Fails(t, lastErr, backends.ErrUnknownRun)
}

func TestATokenForOutputsAloneReadsNoVersion(t *testing.T) {
	hcp := testkit.NewHCP(t)
	hcp.Apply("app-dev", "run-1", testkit.StateOf(testkit.Object{"a": "old"}), testkit.StateOf(testkit.Object{"a": "new"}))
	earlier := source(hcp, testkit.HCPOutputsToken)
	earlier.Version = "sv-0"

	_, err := testkit.AllVersions(t, Driver(), earlier)
	testkit.Fails(t, err, backends.ErrDenied, "Read state versions")
	testkit.Refuses(t, Driver(), earlier, backends.ErrNoVersion, "Read state versions")
}
