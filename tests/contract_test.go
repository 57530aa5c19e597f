//go:build linux

package tests

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/backends/all"
	"github.com/tfout/tfout/internal/fault"
)

// TestContract holds every driver to the promises of backends.Driver.
func TestContract(t *testing.T) {
	t.Parallel()
	for _, driver := range all.Drivers() {
		t.Run(driver.Name, func(t *testing.T) {
			t.Parallel()
			if stores[driver.Name] == nil {
				t.Fatal("add this backend to stores")
			}
			contract{stores[driver.Name](t)}.run(t)
		})
	}
}

type contract struct{ store }

func (c contract) open(ctx context.Context, settings object) (*backends.Stream, error) {
	return all.Drivers().Open(ctx, backends.Source{Backend: c.backend, Settings: settings})
}

func (c contract) read(ctx context.Context, settings object, afterOpen func()) (string, error) {
	stream, err := c.open(ctx, settings)
	if err != nil {
		return "", err
	}
	afterOpen()
	content, err := io.ReadAll(stream)
	return string(content), errors.Join(err, stream.Close())
}

func (c contract) run(t *testing.T) {
	content := "{\"é\\u0000\": \"\r\n\t" + noise(300_000) + "\"}\n"
	c.put("state", content)
	c.put("empty", "")
	before := c.snapshot()
	nothing := func() {}
	expect := func(t *testing.T, err, kind error) {
		t.Helper()
		for _, other := range []error{backends.ErrNotFound, backends.ErrDenied, context.Canceled} {
			if errors.Is(err, other) != errors.Is(other, kind) || !errors.Is(err, kind) {
				t.Fatalf("got %v, want only %v", err, kind)
			}
		}

		text := fmt.Sprintf("%v %+v %s", err, err, fault.HintOf(err, fault.AsFlag))
		for _, secret := range []string{canary, base64.StdEncoding.EncodeToString([]byte(canary)), c.credential, "\n"} {
			if secret != "" && strings.Contains(text, secret) {
				t.Errorf("%q is in %s", secret, text)
			}
		}
	}

	t.Run("exact bytes", func(t *testing.T) {
		if got, err := c.read(t.Context(), c.at("state"), nothing); err != nil || got != content {
			t.Errorf("got %d bytes and %v, want the %d stored", len(got), err, len(content))
		}
	})

	t.Run("closed early", func(t *testing.T) {
		if err := must(c.open(t.Context(), c.at("state"))).Close(); err != nil {
			t.Error(err)
		}
	})

	for name, key := range map[string]string{"missing": "absent", "zero bytes": "empty"} {
		t.Run(name, func(t *testing.T) {
			_, err := c.read(t.Context(), c.at(key), nothing)
			expect(t, err, backends.ErrNotFound)
		})
	}

	t.Run("denied", func(t *testing.T) {
		if c.backend == "local" {
			defer unreadable(c.name + "/state")()
		}
		settings := c.settings(c.address, "state", canary)
		_, err := c.read(t.Context(), settings, nothing)
		expect(t, err, backends.ErrDenied)
		if location := must(all.Drivers().Locate(backends.Source{Backend: c.backend, Settings: settings})); location == "" ||
			strings.Contains(location, canary) {
			t.Errorf("location %q", location)
		}
	})

	t.Run("cancelled", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := c.read(ctx, c.at("state"), cancel)
		expect(t, err, context.Canceled)
		_, err = c.read(ctx, c.at("state"), nothing)
		expect(t, err, context.Canceled)
		if c.backend == "local" {
			return
		}

		ctx, cancel = context.WithCancel(t.Context())
		time.AfterFunc(100*time.Millisecond, cancel)
		_, err = c.read(ctx, c.settings(silentListener(t), "state", c.credential), nothing)
		expect(t, err, context.Canceled)
	})

	t.Run("no write", func(t *testing.T) { equal(t, c.snapshot(), before) })
	t.Run("cut off", func(t *testing.T) {
		settings, afterOpen := c.at("state"), func() { check(os.Truncate(c.name+"/state", 100_000)) }
		if c.backend != "local" {
			settings, afterOpen = c.settings(cutter(t, c.address, 100_000), "state", c.credential), nothing
		}
		_, err := c.read(t.Context(), settings, afterOpen)
		expect(t, err, backends.ErrTemporary)
	})
}

// unreadable denies a file to this goroutine, even as root, until the result is called.
func unreadable(path string) (restore func()) {
	runtime.LockOSThread()
	check(os.Chmod(path, 0))
	_ = syscall.Setfsuid(65534)
	return func() {
		_ = syscall.Setfsuid(os.Geteuid())
		check(os.Chmod(path, 0o600))
		runtime.UnlockOSThread()
	}
}
