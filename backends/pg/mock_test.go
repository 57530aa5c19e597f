package pg

import (
	"net"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/testkit/drivertest"
)

// database speaks enough of PostgreSQL's protocol for a password and one query at a time.
type database struct {
	address string
	// answer returns a query's rows, in which "" is null.
	answer func(statement string, args [][]byte) [][]string
	// unguarded counts the queries that ran outside a read-only transaction.
	unguarded atomic.Int64
}

func newDatabase(t *testing.T, answer func(statement string, args [][]byte) [][]string) *database {
	d := &database{answer: answer}
	d.address = testkit.ServeTCP(t, func(conn net.Conn) {
		session := pgproto3.NewBackend(conn, conn)
		if signIn(session) {
			d.serve(session)
		}
	})
	return d
}

func connectionString(address, password string) string {
	return "postgres://lab:" + password + "@" + address + "/infra?sslmode=disable"
}

func signIn(session *pgproto3.Backend) bool {
	if _, err := session.ReceiveStartupMessage(); err != nil {
		return false
	}
	session.Send(&pgproto3.AuthenticationCleartextPassword{})
	_ = session.Flush()
	_ = session.SetAuthType(pgproto3.AuthTypeCleartextPassword)

	reply, _ := session.Receive()
	password, isPassword := reply.(*pgproto3.PasswordMessage)
	if !isPassword || password.Password != drivertest.Credential {
		session.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Code: "28P01", Message: "password authentication failed"})
		_ = session.Flush()
		return false
	}

	session.Send(&pgproto3.AuthenticationOk{})
	session.Send(&pgproto3.ReadyForQuery{TxStatus: 'I'})
	return session.Flush() == nil
}

func (d *database) serve(session *pgproto3.Backend) {
	var statement string
	var isReadOnly bool
	for session.Flush() == nil {
		message, err := session.Receive()
		if err != nil {
			return
		}

		switch message := message.(type) {
		case *pgproto3.Query:
			isReadOnly = message.String == "BEGIN READ ONLY"
			session.Send(&pgproto3.CommandComplete{})
			session.Send(&pgproto3.ReadyForQuery{TxStatus: 'I'})
		case *pgproto3.Parse:
			statement = message.Query
			session.Send(&pgproto3.ParseComplete{})
		case *pgproto3.Bind:
			if !isReadOnly {
				d.unguarded.Add(1)
			}
			session.Send(&pgproto3.BindComplete{})
			sendRows(session, d.answer(statement, message.Parameters))
		case *pgproto3.Sync:
			session.Send(&pgproto3.ReadyForQuery{TxStatus: 'T'})
		}
	}
}

func sendRows(session *pgproto3.Backend, rows [][]string) {
	columns := 1
	if len(rows) > 0 {
		columns = len(rows[0])
	}
	session.Send(&pgproto3.RowDescription{Fields: make([]pgproto3.FieldDescription, columns)})

	for _, row := range rows {
		values := make([][]byte, len(row))
		for i, text := range row {
			if text != "" {
				values[i] = []byte(text)
			}
		}
		session.Send(&pgproto3.DataRow{Values: values})
	}
	session.Send(&pgproto3.CommandComplete{})
}
