package install

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// manifestName lists, in sha256sum's format, what tfout wrote into a folder. Only such files are ever replaced.
const manifestName = ".tfout.sha256"

// Bundle is a set of files for one folder.
type Bundle struct {
	Dir   string
	files map[string][]byte
	mode  fs.FileMode
}

// Write brings the folder up to date, and says what it changed. If any file there is not tfout's, it changes nothing.
func (b Bundle) Write() (changes []string, err error) {
	if found, isEnough := b.galaxyVersion(); isEnough {
		return []string{"kept " + b.Dir + ": ansible-galaxy installed version " + found + ", which carries its binary"}, nil
	}

	ours := append(b.readManifest(), b.galaxyEntries()...)
	outdated, err := b.findOutdated(ours)
	if err != nil {
		return nil, err
	}

	var current []string
	for _, name := range slices.Sorted(maps.Keys(b.files)) {
		current = append(current, entry(name, b.files[name]))
	}

	if len(outdated) == 0 && slices.Equal(ours, current) {
		return nil, nil
	}
	// Both versions are listed until the end, so that an interrupted run can be repeated.
	if err := b.writeManifest(slices.Concat(ours, current)); err != nil {
		return nil, err
	}

	for _, name := range outdated {
		if err := write(b.path(name), b.files[name], b.mode); err != nil {
			return nil, err
		}
		changes = append(changes, "wrote "+b.path(name))
	}

	changes = append(changes, b.removeObsolete(ours)...)
	return changes, b.writeManifest(current)
}

func (b Bundle) findOutdated(ours []string) (outdated []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(b.files)) {
		existing, err := os.ReadFile(b.path(name))
		switch {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return nil, err
		case err == nil && bytes.Equal(existing, b.files[name]):
			continue
		case err == nil && !slices.Contains(ours, entry(name, existing)):
			return nil, fault.Hint(fmt.Errorf("%s exists, and is not as tfout wrote it", b.path(name)),
				"move it away, then run this again")
		}
		outdated = append(outdated, name)
	}
	return outdated, nil
}

// removeObsolete removes the files of an earlier version that this one lacks, unless they were edited.
func (b Bundle) removeObsolete(ours []string) (changes []string) {
	for _, line := range ours {
		_, name, _ := strings.Cut(line, "  ")
		if _, kept := b.files[name]; kept || !filepath.IsLocal(name) {
			continue
		}
		if existing, err := os.ReadFile(b.path(name)); err != nil || entry(name, existing) != line {
			continue
		}

		if err := os.Remove(b.path(name)); err == nil {
			changes = append(changes, "removed "+b.path(name))
		}
	}
	return changes
}

func (b Bundle) path(name string) string { return filepath.Join(b.Dir, filepath.FromSlash(name)) }

func entry(name string, content []byte) string {
	return fmt.Sprintf("%x  %s", sha256.Sum256(content), name)
}

func (b Bundle) readManifest() []string {
	manifest, _ := os.ReadFile(b.path(manifestName))
	return strings.FieldsFunc(string(manifest), func(r rune) bool { return r == '\n' || r == '\r' })
}

func (b Bundle) writeManifest(entries []string) error {
	return write(b.path(manifestName), []byte(strings.Join(entries, "\n")+"\n"), 0o644)
}

func write(path string, content []byte, mode fs.FileMode) error {
	err := os.MkdirAll(filepath.Dir(path), 0o755) //nolint:gosec // Plugins are not secret, and other users may run them.
	if err == nil {
		err = fileio.Replace(path, content, mode)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, fault.WithoutPath(err))
	}
	return nil
}
