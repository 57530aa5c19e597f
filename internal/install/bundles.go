// Package install writes tfout's Ansible plugins to disk.
package install

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/tfout/tfout/ansible/collection"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
)

const moduleName = "load_terraform_vars"

// Collection is the whole collection, under a collections path.
func Collection(dir string) (Bundle, error) {
	bundle := Bundle{Dir: filepath.Join(dir, "ansible_collections", "tfout", "state"), files: map[string][]byte{},
		mode: 0o644}
	err := fs.WalkDir(collection.Files(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			bundle.files[path], err = pluginFile(path)
		}
		return err
	})
	return bundle, err
}

//go:embed short_name.py
var shortNameLoader []byte

// ShortName is the action plugin for one project, with no collection. Ansible loads one small file, which imports
// the collection's own code from a hidden folder beside it.
func ShortName(dir string) (Bundle, error) {
	files := map[string][]byte{moduleName + ".py": shortNameLoader}
	for _, path := range []string{"action/" + moduleName + ".py", "plugin_utils/binary.py", "plugin_utils/shared.py"} {
		content, err := pluginFile("plugins/" + path)
		if err != nil {
			return Bundle{}, err
		}
		files[".tfout/"+path] = content
	}
	return Bundle{Dir: filepath.Join(dir, "action_plugins"), files: files, mode: 0o644}, nil
}

// Module is a copy of this binary.
func Module(dir string) (Bundle, error) {
	self, err := os.Executable()
	if err != nil {
		return Bundle{}, err
	}
	binary, err := os.ReadFile(self)
	return Bundle{Dir: filepath.Join(dir, "library"), files: map[string][]byte{moduleName: binary}, mode: 0o755}, err
}

// pluginFile returns a file of the collection, with this binary's path filled in.
func pluginFile(path string) ([]byte, error) {
	content, err := fs.ReadFile(collection.Files(), path)
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	const assignment = "\nINSTALLED_BINARY = "
	return bytes.Replace(content, []byte(assignment+`""`), append([]byte(assignment), jsonvalue.Quote(self)...), 1), err
}

// CollectionsPath returns the first place where Ansible looks for collections. Ansible itself is asked, since the
// answer may be in any of four config files.
func CollectionsPath(ctx context.Context, env environ.Env) string {
	dump, _ := exec.CommandContext(ctx, "ansible-config", "dump", "--format", "json").Output()
	var settings []struct {
		Name  string
		Value json.RawMessage
	}

	_ = json.Unmarshal(dump, &settings)
	paths := filepath.SplitList(env.Get("ANSIBLE_COLLECTIONS_PATH"))
	for _, setting := range settings {
		if setting.Name == "COLLECTIONS_PATHS" {
			_ = json.Unmarshal(setting.Value, &paths)
		}
	}

	paths = append(paths, filepath.Join(cmp.Or(env.Get("ANSIBLE_HOME"), "~/.ansible"), "collections"))
	path := fileio.Resolve("", filepath.ToSlash(paths[0]))
	if filepath.Base(path) == "ansible_collections" {
		return filepath.Dir(path)
	}
	return path
}
