package local

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
)

// backupVersion is the one earlier version. A run writes it once, before its first change.
const backupVersion = "backup"

var errPipeHasNoHistory = fault.New(backends.ErrNoHistory, "a pipe has no earlier versions")

func backupPath(config backends.Config) string { return locate(config) + ".backup" }

// versionPath returns the file that holds the version that was asked for.
func versionPath(config backends.Config) (string, error) {
	switch config.Version {
	case "", backends.CurrentVersion:
		return locate(config), nil
	case backupVersion:
		return backupPath(config), nil
	}
	return "", fault.Hint(backends.ErrNotFound, "a file has the versions current and backup")
}

func versions(_ context.Context, config backends.Config, yield func(backends.Version) bool) error {
	if isStdin(config) {
		return errPipeHasNoHistory
	}
	current, err := os.Stat(locate(config))
	switch {
	case err != nil:
		return classify(err, config)
	case !current.Mode().IsRegular():
		return errPipeHasNoHistory
	}

	hasState := current.Size() > 0
	if hasState && !yield(backends.Version{ID: backends.CurrentVersion, Written: current.ModTime()}) {
		return nil
	}

	backup, err := os.Stat(backupPath(config))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return classify(err, config)
	case backup.Size() > 0:
		// The file's time is when this state was replaced, and not when it was written.
		yield(backends.Version{ID: backupVersion, EndsRun: hasState})
	}
	return nil
}
