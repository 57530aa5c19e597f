package pg

import (
	"io"
	"net"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

func TestMain(m *testing.M) { testkit.RunIsolated(m) }

func TestLocate(t *testing.T) {
	source := backends.Source{Backend: "pg", Workspace: "blue", Settings: testkit.Object{
		"conn_str": "postgres://lab:" + testkit.Canary + "@db.example.test/infra",
	}}

	location, err := backends.Drivers{Driver()}.Locate(source)
	testkit.Equal(t, []any{location, err},
		[]any{"pg://db.example.test:5432/infra/terraform_remote_state.states/blue", nil})
}

func TestClassify(t *testing.T) {
	for code, kind := range map[string]error{
		"28P01": backends.ErrDenied, "42501": backends.ErrDenied,
		"42P01": backends.ErrNotFound, "3D000": backends.ErrNotFound,
		"53300": backends.ErrTemporary, "57P03": backends.ErrTemporary,
	} {
		t.Run(code, func(t *testing.T) { testkit.Fails(t, classify(&pgconn.PgError{Code: code}), kind, "SQLSTATE "+code) })
	}
}

// answering returns the address of a server that gives one answer to the opening request.
func answering(t *testing.T, answer string) string {
	return testkit.ServeTCP(t, func(conn net.Conn) {
		_, _ = conn.Read(make([]byte, 8))
		_, _ = io.WriteString(conn, answer)
	})
}

func TestConnecting(t *testing.T) {
	to := func(server string) backends.Source {
		return backends.Source{Settings: testkit.Object{"conn_str": "postgres://lab:" + testkit.Canary + server}}
	}

	t.Run("TLS is required by default", func(t *testing.T) {
		testkit.Refuses(t, Driver(), to("@"+answering(t, "N")+"/db"), nil, "does not offer TLS")
	})
	t.Run("a dropped connection may pass", func(t *testing.T) {
		testkit.Refuses(t, Driver(), to("@"+answering(t, "")+"/db"), backends.ErrTemporary)
	})
	t.Run("a bad string is not quoted", func(t *testing.T) {
		testkit.Refuses(t, Driver(), to("%zz@127.0.0.1/db"), fault.ErrUsage, "percent-encoded")
	})
}
