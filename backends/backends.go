// Package backends opens the bytes of a Terraform or OpenTofu state wherever it is stored, and never writes.
// It knows nothing of the state's format. Package all lists the built-in drivers.
package backends

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/tfout/tfout/internal/fault"
)

// The kinds of failure, for errors.Is.
var (
	// ErrNotFound is a missing state or workspace. A state of zero bytes counts as missing.
	ErrNotFound = errors.New("not found")
	// ErrDenied is a missing, refused or insufficient credential.
	ErrDenied = errors.New("access denied")
	// ErrTemporary is a fault that may pass. Open the state again and start over: never resume, since the state
	// may have been replaced in between.
	ErrTemporary = errors.New("temporary failure")
)

// WithHint adds what the user can do about err, without changing its text. Secrets are redacted from it too.
func WithHint(err error, hint string) error { return fault.Hint(err, hint) }

// WithRetryAfter marks err as ErrTemporary, and asks that the next attempt wait at least this long. It is for a busy
// server, which is tried until the time limit. Any other ErrTemporary gets five attempts.
func WithRetryAfter(err error, delay time.Duration) error {
	return fault.RetryAfter(fault.Mark(ErrTemporary, err), delay)
}

// Source says where one state is.
type Source struct {
	// Backend is the type, as in Terraform's backend block.
	Backend string
	// Settings have Terraform's names. Values are what encoding/json decodes to, or int or []string; a string
	// also does for a bool or a number, and nil is unset.
	Settings map[string]any
	// Secret names settings to keep out of errors and Stream.Credential, beside those that the driver calls secret.
	Secret []string
	// Workspace is empty when none was asked for.
	Workspace string
	// Version is the ID of an earlier version to read, as Drivers.Versions gives it. Empty is the current state.
	Version string
	// Dir is where relative paths in Settings start. Empty is the working directory.
	Dir string
	// Exact is set when a URL or path named the object, and not a Terraform configuration.
	Exact bool
	// Env holds the variables that stand in for settings. Nil is the process's environment. The cloud SDKs' own
	// credential chains always read the process's.
	Env map[string]string
}

// Driver is one type of backend. Its functions must be safe for concurrent use, and must not change the store.
type Driver struct {
	Name     string
	Settings []Setting
	// Bound lists the credentials whose variables are meant for one server only.
	Bound []BoundCredential
	// Locate names the state for people, workspace included, with no secret and no network access. Without it,
	// the state is named by its backend and workspace.
	Locate func(Config) string
	// Open starts reading the state. Errors, also those of the stream, should match one of the kinds above
	// where one fits. A stream that ends early must fail and not just end. Open makes one attempt.
	Open func(context.Context, Config) (*Stream, error)
	// Workspaces, if set, lists the workspaces that exist. The default one exists only if it has a state.
	Workspaces func(context.Context, Config) ([]string, error)
	// ParseURL, if set, returns the settings that a URL stands for, or nil if the URL is not this driver's.
	ParseURL func(url string) (map[string]any, error)
	// List, if set, lets a URL be a pattern. The configuration's object name has a * in it, and List returns every
	// object whose name starts with what comes before the first. It pages to the end, in one attempt.
	List func(context.Context, Config) ([]Listed, error)
	// Lock, if set, says whether a run holds the state's lock, in one attempt. It only looks: trying the lock could
	// make that run, or the next one, fail. ErrNotFound counts as a lock that is not held, and ErrNoLock is for a
	// source that cannot show one. Most reads start with this look, so a free lock should cost one request at most.
	Lock func(context.Context, Config) (Lock, error)
	// Versions, if set, passes the state's versions to yield until that returns false, as Drivers.Versions describes.
	// Open must then obey Config.Version: it reads exactly that one or fails, with ErrNotFound if there is none such.
	Versions func(ctx context.Context, config Config, yield func(Version) bool) error
}

// Listed is something in a store that may be a state.
type Listed struct {
	// Location is what Locate would give for it.
	Location string
	// Settings name it, when they are laid over the pattern's.
	Settings map[string]any
	// Empty is true for an object of zero bytes, and for a state of which there is only a lock so far.
	Empty bool
	// Locked is true where the listing shows a lock, which may be a plan's. With Empty, a first apply may be under way.
	// False proves nothing, since not every lock is in a listing. A lock's own file is not listed.
	Locked bool
}

// Stream is an open state. It may be closed before its end. An error from Close means that what was read cannot be
// trusted.
type Stream struct {
	io.ReadCloser
	// Credential says what kind of credential was used, never its value.
	Credential string
	// Modified is when the state was last written, if the store can be caught in mid-write.
	Modified time.Time
	// Written is when the state was last written, if the store says. It is only for showing.
	Written time.Time
	// Pipe marks input that can be read only once, and whose writer fails unless it is read to the end.
	Pipe bool
}
