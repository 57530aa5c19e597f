package install

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
)

// Paths is where Ansible looks for plugins when it is run in the working directory, the first place first.
type Paths struct{ Collections, VarsPlugins []string }

// AskAnsible asks Ansible itself, since the answer may be in any of four config files. Where it is not installed, the
// answer is its default.
func AskAnsible(ctx context.Context, env environ.Env) (Paths, error) {
	home := cmp.Or(env.Get("ANSIBLE_HOME"), "~/.ansible")
	lists := map[string][]string{
		"COLLECTIONS_PATHS":        filepath.SplitList(cmp.Or(env.Get("ANSIBLE_COLLECTIONS_PATH"), home+"/collections")),
		"DEFAULT_VARS_PLUGIN_PATH": filepath.SplitList(cmp.Or(env.Get("ANSIBLE_VARS_PLUGINS"), home+"/plugins/vars")),
	}

	dump, err := exec.CommandContext(ctx, "ansible-config", "dump", "--format", "json").Output()
	var settings []struct {
		Name  string
		Value json.RawMessage
	}
	if !errors.Is(err, exec.ErrNotFound) {
		if err := cmp.Or(err, json.Unmarshal(dump, &settings)); err != nil {
			return Paths{}, fault.Hint(fmt.Errorf("asking ansible-config where plugins go: %w", err),
				"`ansible-config dump` shows what is wrong")
		}
	}

	for _, setting := range settings {
		var paths []string
		if lists[setting.Name] != nil && json.Unmarshal(setting.Value, &paths) == nil && len(paths) > 0 {
			lists[setting.Name] = paths
		}
	}
	return Paths{cleaned(lists["COLLECTIONS_PATHS"]), cleaned(lists["DEFAULT_VARS_PLUGIN_PATH"])}, nil
}

func cleaned(paths []string) []string {
	for i, path := range paths {
		paths[i] = fileio.Resolve("", filepath.ToSlash(path))
		// Ansible takes a collections path with or without this.
		if filepath.Base(paths[i]) == "ansible_collections" {
			paths[i] = filepath.Dir(paths[i])
		}
	}
	return paths
}

// HasCollections is true if Ansible looks for collections in a folder.
func (p Paths) HasCollections(dir string) bool {
	return slices.ContainsFunc(p.Collections, func(path string) bool {
		return fileio.Absolute(path) == fileio.Absolute(dir)
	})
}
