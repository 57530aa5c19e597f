// Package local reads a state from a file, or from standard input when the path is "-".
package local

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
)

const (
	stateFile = "terraform.tfstate"
	stdin     = "-"
	// Terraform empties the file and then writes it, so one emptied this recently may be about to fill.
	rewriteTime = 2 * time.Second
)

// Driver returns the local backend.
func Driver() backends.Driver {
	return backends.Driver{
		Name: "local",
		Settings: []backends.Setting{
			{Name: "path", Help: "The default workspace's state; default `terraform.tfstate`."},
			{Name: "workspace_dir", Help: "The folder of the other workspaces; default `terraform.tfstate.d`."},
		},
		Locate:     locate,
		Open:       open,
		Workspaces: workspaces,
		Lock:       lock,
		Versions:   versions,
	}
}

func isStdin(config backends.Config) bool { return config.Exact && config.Text("path") == stdin }

func locate(config backends.Config) string {
	switch {
	case isStdin(config):
		return "standard input"
	case config.InDefaultWorkspace():
		return defaultPath(config)
	}
	return filepath.Join(workspaceDir(config), config.Workspace, stateFile)
}

func defaultPath(config backends.Config) string {
	return config.Path(cmp.Or(config.Text("path"), stateFile))
}

func workspaceDir(config backends.Config) string {
	return config.Path(cmp.Or(config.Text("workspace_dir"), stateFile+".d"))
}

func open(_ context.Context, config backends.Config) (*backends.Stream, error) {
	if isStdin(config) && config.Version != "" {
		return nil, errPipeHasNoHistory
	}
	if isStdin(config) {
		return &backends.Stream{ReadCloser: io.NopCloser(os.Stdin), Pipe: true}, nil
	}

	path, err := versionPath(config)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, classify(err, config)
	}

	info, err := file.Stat()
	switch {
	case err != nil:
	case info.IsDir():
		err = syscall.EISDIR
	case !info.Mode().IsRegular():
		return &backends.Stream{ReadCloser: file, Pipe: true}, nil
	case info.Size() == 0 && time.Since(info.ModTime()).Abs() < rewriteTime:
		err = fault.Mark(backends.ErrTemporary, fault.New(backends.ErrNotFound, "no state: it is empty (zero bytes)"))
	default:
		return &backends.Stream{ReadCloser: watchedFile{file, info}, Modified: info.ModTime(), Written: info.ModTime()}, nil
	}
	_ = file.Close()
	return nil, classify(err, config)
}

func classify(err error, config backends.Config) error {
	switch {
	case errors.Is(err, fs.ErrPermission):
		return fault.New(backends.ErrDenied, "permission denied")
	case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR):
		return fault.WithoutPath(err)
	case config.Version == backupVersion:
		return fault.Hint(backends.ErrNotFound, "there is no .backup file, which a first apply does not leave")
	case config.Exact:
		return fault.Hint(fault.New(backends.ErrNotFound, "no such file or directory"),
			"a source is a state file, a Terraform directory, a URL such as s3://BUCKET/KEY, or - for standard input")
	}
	return fault.Hint(fault.New(backends.ErrNotFound, "no state: no such file"),
		"apply the configuration first, or name the directory, file or URL that holds the state")
}

// watchedFile notices a rewrite during the read, which could have joined the halves of two states.
type watchedFile struct {
	*os.File
	opened fs.FileInfo
}

func (f watchedFile) Read(p []byte) (int, error) {
	n, err := f.File.Read(p)
	if isLockViolation(err) {
		err = fault.HintWith(fault.New(backends.ErrLocked, "locked: Windows lets nobody read a state during a run"),
			"%s reads it once the lock is gone", fault.Option{Name: "if_locked", Value: "wait"})
	}
	return n, err
}

func (f watchedFile) Close() error {
	now, err := f.Stat()
	if err == nil && (now.Size() != f.opened.Size() || !now.ModTime().Equal(f.opened.ModTime())) {
		err = fault.New(backends.ErrTemporary, "the file changed while it was being read")
	}
	return errors.Join(err, f.File.Close())
}

func workspaces(_ context.Context, config backends.Config) ([]string, error) {
	if config.Exact {
		return nil, fault.New(backends.ErrNoWorkspaces, "a file or a pipe has no workspaces")
	}
	var names []string
	if info, err := os.Stat(defaultPath(config)); err == nil && info.Size() > 0 {
		names = append(names, backends.DefaultWorkspace)
	}

	entries, err := os.ReadDir(workspaceDir(config))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, classify(err, config)
	}

	for _, entry := range entries {
		if entry.IsDir() || entry.Type() == fs.ModeSymlink {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}
