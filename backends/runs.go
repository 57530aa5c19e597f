package backends

import (
	"errors"
	"iter"
)

// ErrUnknownRun is a history that does not show where a run began.
var ErrUnknownRun = errors.New("the store does not show where the run that wrote this state began")

// Run is one command that wrote a state, such as an apply, whether or not it succeeded.
type Run struct {
	// Before is the state that it started from, and After the last that it wrote. A run can write a state that means the
	// same as before, so only their contents show whether it changed anything.
	Before, After Version
}

// Runs yields the runs that a state's versions are evidence of, newest first. The first one that changed something has,
// as its Before, the state before the last apply. That is never the middle of the apply. It may be from earlier still,
// if the store has missed a command, as a local backup misses `state rm`.
//
// Runs ends with ErrUnknownRun where the evidence does, and with no error if it is the versions that run out: the run
// that wrote the oldest one has no Before, and is not yielded.
func Runs(versions iter.Seq2[Version, error]) iter.Seq2[Run, error] {
	return func(yield func(Run, error) bool) {
		var after *Version
		for version, err := range versions {
			switch {
			case err != nil:
				yield(Run{}, err)
				return
			case after == nil:
				after = &version
			case version.EndsRun:
				if !yield(Run{Before: version, After: *after}, nil) {
					return
				}
				after = &version
			case version.Run == "" || version.Run != after.Run:
				yield(Run{}, ErrUnknownRun)
				return
			}
		}
	}
}
