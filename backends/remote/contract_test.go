package remote

import (
	"crypto/rand"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/testkit/drivertest"
)

func TestContract(t *testing.T) {
	for _, driver := range []backends.Driver{Driver(), CloudDriver()} {
		t.Run(driver.Name, func(t *testing.T) {
			hcp := testkit.NewHCP(t)
			drivertest.Run(t, driver, drivertest.Store{
				Address: hcp.Address, Credential: testkit.HCPToken, Put: hcp.Put,
				Apply:     func(key string, saves ...string) { hcp.Apply(key, "run-"+rand.Text(), saves...) },
				ShowsRuns: true,
				Snapshot:  func() string { return drivertest.Writes(hcp.Server) },
				Settings: func(address, key, credential string) testkit.Object {
					return testkit.Object{
						"hostname": address, "organization": "acme", "token": credential, "workspaces": testkit.Object{"name": key},
					}
				},
			})
		})
	}
}
