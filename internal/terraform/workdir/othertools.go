package workdir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// CheckOtherTools fails for a directory whose state is placed by a tool that tfout does not follow. It would otherwise
// look like one that was never applied.
func (q Query) CheckOtherTools(dir string) error {
	if q.IsInitialised(dir) || len(q.Overrides) > 0 || q.IsRoot(dir) {
		return nil
	}

	if isTerraformStack(dir) {
		return fault.Hint(errors.New("it is a Terraform Stack, and tfout does not read those"),
			"name a workspace's state by its URL, or a file that holds a state")
	}
	if config := findAtmosConfig(dir); config != "" && hasCode(dir) {
		return fault.Hint(fmt.Errorf("it has no backend, and tfout does not read the Atmos stacks of %s", config),
			"name the state by its URL; `atmos describe component NAME -s STACK` shows its backend and workspace")
	}
	return nil
}

func isTerraformStack(dir string) bool {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		for _, ending := range []string{".tfcomponent.hcl", ".tfdeploy.hcl", ".tfstack.hcl"} {
			if strings.HasSuffix(entry.Name(), ending) {
				return true
			}
		}
	}
	return false
}

func hasCode(dir string) bool {
	files, _ := hcleval.FilesIn(dir)
	return len(files) > 0
}

// findAtmosConfig looks no further up than the repository's root. It returns "" if there is none.
func findAtmosConfig(dir string) string {
	for dir = fileio.Absolute(dir); ; dir = filepath.Dir(dir) {
		for _, name := range []string{"atmos.yaml", ".atmos.yaml", "rootfs/usr/local/etc/atmos/atmos.yaml"} {
			if path := filepath.Join(dir, name); fileio.Exists(path) {
				return path
			}
		}
		if dir == filepath.Dir(dir) || fileio.Exists(filepath.Join(dir, ".git")) {
			return ""
		}
	}
}
