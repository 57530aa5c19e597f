package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/ref"
)

// This file has the private files of `exec --file`.

// parseFiles splits each NAME=OUTPUT.
func parseFiles(pairs []string) (names, paths []string, err error) {
	for _, pair := range pairs {
		name, path, _ := strings.Cut(pair, "=")
		switch {
		case name == "" || path == "" || ref.Identifier(name) != name:
			return nil, nil, fault.Usage("--file takes NAME=OUTPUT, as in KUBECONFIG=kubeconfig")
		case slices.Contains(names, name):
			return nil, nil, fault.Usage("--file sets %s twice", name)
		}
		names, paths = append(names, name), append(paths, path)
	}
	return names, paths, nil
}

// newPrivateFolder prefers the places that are in memory. The files need real paths, since many programs resolve links,
// or put a lock beside their file.
func newPrivateFolder(env environ.Env) (folder string, err error) {
	var parents []string
	if runtime.GOOS == "linux" {
		parents = slices.DeleteFunc([]string{env.Get("XDG_RUNTIME_DIR"), "/dev/shm"}, func(parent string) bool {
			return !filepath.IsAbs(parent)
		})
	}

	for _, parent := range append(parents, os.TempDir()) {
		if folder, err = os.MkdirTemp(parent, "tfout-"); err == nil {
			return folder, nil
		}
	}
	return "", fmt.Errorf("cannot make a folder for --file: %w", err)
}

// writeFiles sets each name in env to its file's path. The caller must call remove, even after an error.
func writeFiles(env environ.Env, names []string, contents [][]byte) (remove func(), err error) {
	if len(names) == 0 {
		return func() {}, nil
	}
	folder, err := newPrivateFolder(env)
	if err != nil {
		return func() {}, err
	}

	dismiss := removeIfKilled(folder)
	remove = func() {
		_ = os.RemoveAll(folder)
		dismiss()
	}
	for i, name := range names {
		env[name] = filepath.Join(folder, name)
		if err := os.WriteFile(env[name], contents[i], 0o600); err != nil {
			return remove, fmt.Errorf("cannot write the file for %s: %w", name, err)
		}
	}
	return remove, nil
}
