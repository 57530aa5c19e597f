// Package fault attaches a kind, a hint or a delay to an error without changing its text.
package fault

import (
	"errors"
	"fmt"
	"io/fs"
	"time"
)

// ErrUsage is the kind of every mistake in how tfout was called.
var ErrUsage = errors.New("usage")

type marked struct {
	error
	kind error
}

func (m marked) Unwrap() []error { return []error{m.error, m.kind} }

// Mark makes errors.Is(err, kind) true.
func Mark(kind, err error) error { return marked{err, kind} }

// New formats an error of the given kind.
func New(kind error, format string, args ...any) error {
	return Mark(kind, fmt.Errorf(format, args...))
}

// Usage formats an error of kind ErrUsage.
func Usage(format string, args ...any) error { return New(ErrUsage, format, args...) }

type delayed struct {
	error
	delay time.Duration
}

func (d delayed) Unwrap() error { return d.error }

// RetryAfter marks a fault as the server's own answer, and records how long it asked to be left alone, if it did.
func RetryAfter(err error, delay time.Duration) error { return delayed{err, delay} }

// IsFromServer is true for an error that RetryAfter has marked.
func IsFromServer(err error) bool {
	_, found := errors.AsType[delayed](err)
	return found
}

// DelayOf returns the delay recorded by RetryAfter, or zero.
func DelayOf(err error) time.Duration {
	found, _ := errors.AsType[delayed](err)
	return found.delay
}

// WithoutPath drops the operation and path from a file error, for callers that name the file themselves.
func WithoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Recover turns a panic into an error, so that no stack reaches a user. Call it with defer.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = Hint(fmt.Errorf("internal error: %v", cause), "this is a bug in tfout; please report it")
	}
}

type reworded struct {
	text  string
	cause error
}

func (r reworded) Error() string { return r.text }
func (r reworded) Unwrap() error { return r.cause }

// Reword returns err with other text, and the same kind and hint.
func Reword(err error, text string) error { return reworded{text, err} }
