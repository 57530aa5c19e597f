package pg

import (
	"context"
	"errors"
	"net"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tfout/tfout/internal/fault"
)

// noTLS is the server's one-byte answer to a request for TLS that it cannot meet.
const noTLS = 'N'

// dial watches the server's first byte, since pgconn's error for a refusal of TLS has no type.
func dial(ctx context.Context, settings *pgconn.Config) (*pgconn.PgConn, error) {
	var latest atomic.Pointer[watchedConn]
	latest.Store(&watchedConn{})
	dialPlain := settings.DialFunc
	settings.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dialPlain(ctx, network, address)
		if err != nil {
			return nil, err
		}
		watched := &watchedConn{Conn: conn}
		latest.Store(watched)
		return watched, nil
	}

	conn, err := pgconn.ConnectConfig(ctx, settings)
	switch {
	case err == nil:
		return conn, nil
	case latest.Load().firstByte.Load() == noTLS:
		return nil, fault.Hint(errors.New("the server does not offer TLS"),
			"as with Terraform, add sslmode=disable to accept that")
	}
	return nil, classify(err)
}

type watchedConn struct {
	net.Conn
	firstByte atomic.Int32
}

func (c *watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.firstByte.CompareAndSwap(0, int32(p[0]))
	}
	return n, err
}
