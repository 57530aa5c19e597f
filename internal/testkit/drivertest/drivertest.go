// Package drivertest holds a driver to the promises of backends.Driver. Each driver's own tests run it against a
// mock, and tests/ runs it against the real servers.
package drivertest

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

// Store is an empty place for states, which one test has to itself.
type Store struct {
	// Address is the server's host and port, and Credential one that it accepts.
	Address, Credential string
	// Settings name the state called key, on the server at some address, with some credential.
	Settings func(address, key, credential string) testkit.Object
	// Put stores a state as Terraform would.
	Put func(key, content string)
	// Snapshot changes if anything is written.
	Snapshot func() string

	// Apply is for a store that keeps history. It writes each of saves in turn, as one run would, with all the evidence
	// of that run that the store keeps. ShowsRuns says whether that is enough to tell where the run began.
	Apply     func(key string, saves ...string)
	ShowsRuns bool

	// Deny and Shorten are for a store without a server. Deny withholds a state from the calling goroutine, until the
	// result is called. Shorten drops all but the first bytes of a state that is being read.
	Deny    func(key string) (restore func())
	Shorten func(key string, size int64)
}

// The state is large, so that it can be cut off in the middle even after compression.
const (
	noiseSize = 300_000
	cutSize   = 100_000
)

type suite struct {
	Store
	driver  backends.Driver
	content string
}

// Run runs the suite.
func Run(t *testing.T, driver backends.Driver, store Store) {
	s := suite{Store: store, driver: driver, content: "{\"é\\u0000\": \"\r\n\t" + testkit.Noise(noiseSize) + "\"}\n"}
	s.Put("state", s.content)
	s.Put("empty", "")
	before := s.Snapshot()

	t.Run("exact bytes", s.exactBytes)
	t.Run("closed early", s.closedEarly)
	t.Run("missing", func(t *testing.T) { s.expect(t, s.failure(t.Context(), s.at("absent")), backends.ErrNotFound) })
	t.Run("zero bytes", func(t *testing.T) { s.expect(t, s.failure(t.Context(), s.at("empty")), backends.ErrNotFound) })
	t.Run("denied", s.denied)
	t.Run("cancelled", s.cancelled)
	if s.Address != "" {
		t.Run("cancelled while the server is silent", s.cancelledWhileWaiting)
	}
	t.Run("no write", func(t *testing.T) { testkit.Equal(t, s.Snapshot(), before) })

	if driver.Versions == nil {
		t.Run("no history", s.noHistory)
	} else if s.Apply != nil {
		t.Run("history", s.history)
	}

	// Last, since it may damage the state.
	t.Run("cut off", s.cutOff)
}

func (s suite) exactBytes(t *testing.T) {
	got, err := readAll(s.mustOpen(t.Context(), t))
	if err != nil || got != s.content {
		t.Errorf("got %d bytes and %v, want the %d stored", len(got), err, len(s.content))
	}
}

func (s suite) closedEarly(t *testing.T) {
	if err := s.mustOpen(t.Context(), t).Close(); err != nil {
		t.Error(err)
	}
}

func (s suite) denied(t *testing.T) {
	if s.Deny != nil {
		restore := s.Deny("state")
		defer restore()
	}
	source := s.source(s.Address, "state", testkit.Canary)

	s.expect(t, s.failure(t.Context(), source), backends.ErrDenied)

	location, err := backends.Drivers{s.driver}.Locate(source)
	if err != nil || location == "" || strings.Contains(location, testkit.Canary) {
		t.Errorf("got the location %q and %v", location, err)
	}
}

func (s suite) cancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	stream := s.mustOpen(ctx, t)
	cancel()

	_, err := readAll(stream)
	s.expect(t, err, context.Canceled)
	s.expect(t, s.failure(ctx, s.at("state")), context.Canceled)
}

func (s suite) cancelledWhileWaiting(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(100*time.Millisecond, cancel)

	s.expect(t, s.failure(ctx, s.source(testkit.SilentAddress(t), "state", s.Credential)), context.Canceled)
}

func (s suite) cutOff(t *testing.T) {
	if s.Shorten != nil {
		stream := s.mustOpen(t.Context(), t)
		s.Shorten("state", cutSize)

		_, err := readAll(stream)
		s.expect(t, err, backends.ErrTemporary)
		return
	}

	cutter := testkit.ServeTCP(t, func(client net.Conn) {
		// PostgreSQL's client connects again to cancel its query, which may be after the server has gone.
		if upstream, err := net.Dial("tcp", s.Address); err == nil {
			testkit.Splice(client, upstream, cutSize)
		}
	})
	s.expect(t, s.failure(t.Context(), s.source(cutter, "state", s.Credential)), backends.ErrTemporary)
}

func (s suite) source(address, key, credential string) backends.Source {
	return backends.Source{Backend: s.driver.Name, Settings: s.Settings(address, key, credential)}
}

func (s suite) at(key string) backends.Source { return s.source(s.Address, key, s.Credential) }

func (s suite) mustOpen(ctx context.Context, t *testing.T) *backends.Stream {
	t.Helper()
	stream, err := backends.Drivers{s.driver}.Open(ctx, s.at("state"))
	if err != nil {
		t.Fatal(err)
	}
	return stream
}

// failure returns what goes wrong in opening a state and reading it to its end.
func (s suite) failure(ctx context.Context, source backends.Source) error {
	stream, err := backends.Drivers{s.driver}.Open(ctx, source)
	if err != nil {
		return err
	}
	_, err = readAll(stream)
	return err
}

func readAll(stream *backends.Stream) (string, error) {
	content, err := io.ReadAll(stream)
	return string(content), errors.Join(err, stream.Close())
}

// expect wants an error of one kind and of none that contradicts it, on one line, with no credential in it.
func (s suite) expect(t *testing.T, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got %v, want %v", err, kind)
	}
	for _, other := range []error{backends.ErrNotFound, backends.ErrDenied, context.Canceled} {
		if errors.Is(err, other) && !errors.Is(other, kind) {
			t.Errorf("%v also counts as %v", err, other)
		}
	}

	text := fmt.Sprintf("%v %+v %s", err, err, fault.HintOf(err, fault.AsFlag))
	encodedCanary := base64.StdEncoding.EncodeToString([]byte(testkit.Canary))
	for _, unwanted := range []string{testkit.Canary, encodedCanary, s.Credential, "\n"} {
		if unwanted != "" && strings.Contains(text, unwanted) {
			t.Errorf("%q is in %s", unwanted, text)
		}
	}
}
