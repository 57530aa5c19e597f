package pg

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/testkit/drivertest"
)

func TestContract(t *testing.T) {
	states := &drivertest.States{}
	server := newDatabase(t, func(statement string, args [][]byte) [][]string {
		if !strings.HasPrefix(statement, "SELECT data ") || string(args[0]) != "default" {
			return nil
		}

		schema := strings.Split(statement, `"`)[1]
		if content, exists := states.Get(schema); exists {
			return [][]string{{content}}
		}
		return nil
	})

	drivertest.Run(t, Driver(), drivertest.Store{
		Address: server.address, Credential: drivertest.Credential, Put: states.Put,
		Snapshot: func() string { return fmt.Sprint(server.unguarded.Load()) },
		Settings: func(address, key, credential string) testkit.Object {
			return testkit.Object{"conn_str": connectionString(address, credential), "schema_name": key}
		},
	})
}
