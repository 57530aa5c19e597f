// Package install writes tfout's Ansible plugins to disk.
package install

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/tfout/tfout/ansible/collection"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
)

const moduleName = "load_terraform_vars"

// Collection is the whole collection, under a collections path.
func Collection(dir string) (Bundle, error) {
	bundle := Bundle{Dir: filepath.Join(dir, "ansible_collections", "tfout", "state"), files: map[string][]byte{}, mode: 0o644}
	err := fs.WalkDir(collection.Files(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			bundle.files[path], err = pluginFile(path)
		}
		return err
	})
	return bundle, err
}

// ShortName is the action plugin as one file that needs no collection.
func ShortName(dir string) (Bundle, error) {
	source := []byte("# Written by `tfout install --short-name`. Run that again to update it; do not edit.\nfrom __future__ import annotations\n")
	linking := regexp.MustCompile(`(?m)^from (__future__|\.\S*) import .*\n`)
	for _, path := range []string{"plugins/plugin_utils/binary.py", "plugins/plugin_utils/shared.py", "plugins/action/" + moduleName + ".py"} {
		part, err := pluginFile(path)
		if err != nil {
			return Bundle{}, err
		}
		source = append(append(source, '\n'), linking.ReplaceAll(part, nil)...)
	}
	return Bundle{Dir: filepath.Join(dir, "action_plugins"), files: map[string][]byte{moduleName + ".py": source}, mode: 0o644}, nil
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
func CollectionsPath(ctx context.Context) string {
	dump, _ := exec.CommandContext(ctx, "ansible-config", "dump", "--format", "json").Output()
	var settings []struct {
		Name  string
		Value json.RawMessage
	}
	_ = json.Unmarshal(dump, &settings)
	paths := filepath.SplitList(os.Getenv("ANSIBLE_COLLECTIONS_PATH"))
	for _, setting := range settings {
		if setting.Name == "COLLECTIONS_PATHS" {
			_ = json.Unmarshal(setting.Value, &paths)
		}
	}
	paths = append(paths, filepath.Join(cmp.Or(os.Getenv("ANSIBLE_HOME"), "~/.ansible"), "collections"))
	path := fileio.Resolve("", filepath.ToSlash(paths[0]))
	if filepath.Base(path) == "ansible_collections" {
		return filepath.Dir(path)
	}
	return path
}
