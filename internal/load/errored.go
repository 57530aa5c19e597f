package load

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// erroredFile is where an apply leaves the state that it could not save.
const erroredFile = "errored.tfstate"

// checkSaved fails if the last apply could not save this state, since the store then has machines that may be
// destroyed.
func (r *reader) checkSaved(ctx context.Context, from target, stored *estate.State) error {
	dir := from.Source.Dir
	switch {
	case from.isFile && from.spec.Source != Stdin:
		dir = filepath.Dir(from.location)
	case !from.isDirectory:
		return nil
	}

	path := fileio.Resolve(dir, erroredFile)
	file, err := os.Open(path)
	if err != nil {
		return nil // Nearly always there is none.
	}
	defer file.Close()

	unsaved, err := r.parse(ctx, file, from, nil)
	if err != nil || unsaved.Serial == nil || stored.Serial == nil {
		return nil // It cannot be this state's, which was read with the same keys.
	}
	if unsaved.Lineage != stored.Lineage || *unsaved.Serial <= *stored.Serial {
		return nil
	}
	return fault.Hint(
		fmt.Errorf("an apply could not save serial %d, and left it in %s; the store has only serial %d",
			*unsaved.Serial, path, *stored.Serial),
		"run `terraform state push "+erroredFile+"` there, or delete that file if it was dealt with")
}
