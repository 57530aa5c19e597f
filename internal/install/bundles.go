// Package install writes tfout's Ansible plugins to disk.
package install

import (
	"bytes"
	_ "embed"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tfout/tfout/ansible/collection"
	"github.com/tfout/tfout/internal/jsonvalue"
)

const moduleName = "load_terraform_vars"

// Ansible looks in these folders of a project.
const shortNameFolder, moduleFolder = "action_plugins", "library"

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
	return Bundle{Dir: filepath.Join(dir, shortNameFolder), files: files, mode: 0o644}, nil
}

//go:embed vars_plugin.py
var varsPlugin []byte

// VarsPlugin is the file that turns the collection's vars plugin on, in a folder whose plugins Ansible loads unasked.
func VarsPlugin(dir string) Bundle {
	return Bundle{Dir: dir, files: map[string][]byte{"tfout.py": varsPlugin}, mode: 0o644}
}

// Module is a copy of this binary.
func Module(dir string) (Bundle, error) {
	self, err := os.Executable()
	if err != nil {
		return Bundle{}, err
	}
	binary, err := os.ReadFile(self)
	return Bundle{Dir: filepath.Join(dir, moduleFolder), files: map[string][]byte{moduleName: binary}, mode: 0o755}, err
}

// InProject returns the bundles that were once written into a project's own folders, as they are now.
func InProject(dir string) (bundles []Bundle, err error) {
	for _, kind := range []struct {
		folder    string
		newBundle func(dir string) (Bundle, error)
	}{{shortNameFolder, ShortName}, {moduleFolder, Module}} {
		earlier := Bundle{Dir: filepath.Join(dir, kind.folder)}
		if len(earlier.readManifest()) == 0 {
			continue
		}

		bundle, err := kind.newBundle(dir)
		if err != nil {
			return nil, err
		}
		bundles = append(bundles, bundle)
	}
	return bundles, nil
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
