package scaffold

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"github.com/tfout/tfout/internal/fileio"
)

// Outcome is what became of a file.
type Outcome int

// The outcomes.
const (
	Written Outcome = iota
	// Unchanged is a file that was there already, and Kept one that is there with other contents.
	Unchanged
	Kept
)

// Write never replaces a file, nor follows a link to make one.
func (f *File) Write() (Outcome, error) {
	if _, err := os.Lstat(f.Path); err == nil {
		if existing, _ := fileio.ReadText(f.Path); bytes.Equal(existing, f.Text()) {
			return Unchanged, nil
		}
		return Kept, nil
	}

	//nolint:gosec // The file is for committing, and holds no secret.
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o755); err != nil {
		return Kept, err
	}
	file, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644) //nolint:gosec // As above.
	if err != nil {
		return Kept, err
	}

	_, err = file.Write(f.Text())
	if err := cmp.Or(err, file.Close()); err != nil {
		// A second run would keep half a file.
		return Kept, errors.Join(err, os.Remove(f.Path))
	}
	return Written, nil
}
