//go:build linux

package tests

import (
	"slices"
	"testing"

	"github.com/tfout/tfout/backends/all"
	"github.com/tfout/tfout/internal/testkit/drivertest"
)

// TestContract runs the drivers' suite against real servers. Each driver's own tests run it against a mock.
func TestContract(t *testing.T) {
	t.Parallel()
	withoutRealServer := []string{"local", "http", "remote", "cloud"}

	for _, driver := range all.Drivers() {
		if slices.Contains(withoutRealServer, driver.Name) {
			continue
		}

		t.Run(driver.Name, func(t *testing.T) {
			t.Parallel()
			if stores[driver.Name] == nil {
				t.Fatal("add this backend to stores")
			}

			newStore := stores[driver.Name]
			if versioned := versionedStores[driver.Name]; versioned != nil {
				newStore = versioned
			}

			s := newStore(t)
			drivertest.Run(t, driver, drivertest.Store{
				Address: s.address, Credential: s.credential, Settings: s.settings, Put: s.put, Snapshot: s.snapshot,
				Apply: s.apply, ShowsRuns: true,
			})
		})
	}
}
