package testkit

import (
	"io"
	"net"
	"testing"
)

func listen(t testing.TB) net.Listener {
	listener := Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// SilentAddress returns a loopback address that takes connections and never answers.
func SilentAddress(t testing.TB) string { return listen(t).Addr().String() }

// ServeTCP handles each connection on a goroutine of its own, then closes it. It returns the loopback address.
func ServeTCP(t testing.TB, handle func(net.Conn)) string {
	listener := listen(t)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

// Splice joins two connections, and closes them once the client has been sent maxBytes or either has ended.
func Splice(client, upstream net.Conn, maxBytes int64) {
	go func() {
		_, _ = io.Copy(upstream, client)
		_ = upstream.Close()
	}()
	_, _ = io.CopyN(client, upstream, maxBytes)
	_ = client.Close()
}
