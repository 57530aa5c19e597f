package workdir

import (
	"path/filepath"

	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// Recorded is Directory for a caller that compares init's record with the configuration itself. Here the backend block
// could not always be evaluated as it was then, since the caller's tool gave it variables.
func (q Query) Recorded(dir string) (Found, error) {
	recorded, err := readPointer(filepath.Join(q.dataDir(dir), StateFile))
	if err != nil {
		return Found{}, err
	}
	if recorded == nil {
		return q.Directory(dir)
	}

	config, _, err := hcleval.Load(dir, q.Env)
	if err != nil {
		return Found{}, err
	}
	selected, err := q.workspace(q.dataDir(dir))
	if err != nil {
		return Found{}, err
	}
	return q.combine(directory{path: dir, config: config, pointer: recorded, workspace: selected})
}
