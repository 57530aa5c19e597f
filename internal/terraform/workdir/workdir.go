// Package workdir finds the state that Terraform or OpenTofu would use in a directory. Where it cannot be sure, it
// fails and says what to pass.
package workdir

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

const (
	// DataDirVariable moves the folder in which `init` keeps its records.
	DataDirVariable = "TF_DATA_DIR"
	defaultDataDir  = ".terraform"
	// StateFile is the name of a local state, and also of the pointer in the data folder.
	StateFile = "terraform.tfstate"
)

// Query is what the user said beside the directory.
type Query struct {
	Drivers   backends.Drivers
	Env       environ.Env
	Overrides []Override
	// Workspace, if set, beats the one that the directory has selected.
	Workspace string
	// WantsLock asks for the lock's settings too, where they would have to be computed.
	WantsLock bool
}

// Found is a state's source, and the configuration that may say how it is encrypted.
type Found struct {
	Source backends.Source
	Config *hcleval.Config
	// ChosenBy lists the files, variables and flags that gave the settings, the weakest first.
	ChosenBy []string
	// WorkspaceFile is set if the directory's own selection gave the workspace.
	WorkspaceFile string
	// LockErr, if set, says why the lock's settings could not be computed. The state can be read without them.
	LockErr error
}

// directory is what one directory says about its state, as one of the two tools sees it.
type directory struct {
	path   string
	config *hcleval.Config
	// block and pointer are each nil if there is none.
	block     *hcleval.Block
	pointer   *pointer
	workspace workspace
}

type workspace struct {
	name string
	// file is where the directory's selection was read, unless the query had a workspace.
	file string
}

// Directory finds the state of the configuration in dir.
func (q Query) Directory(dir string) (Found, error) {
	tofu, terraform, err := hcleval.Load(dir, q.Env)
	if err != nil {
		return Found{}, err
	}
	recorded, err := readPointer(filepath.Join(q.dataDir(dir), StateFile))
	if err != nil {
		return Found{}, err
	}
	selected, err := q.workspace(q.dataDir(dir))
	if err != nil {
		return Found{}, err
	}

	return q.viewAsBoth(directory{path: dir, config: tofu, pointer: recorded, workspace: selected}, terraform)
}

// Assembled finds the state of a configuration that has not been put in a directory yet. terraform may be nil.
func (q Query) Assembled(dir string, tofu, terraform *hcleval.Config) (Found, error) {
	return q.viewAsBoth(directory{path: dir, config: tofu, workspace: workspace{name: q.Workspace}}, terraform)
}

func (q Query) viewAsBoth(dir directory, terraform *hcleval.Config) (Found, error) {
	found, err := q.view(dir)
	if terraform == nil {
		return found, err
	}

	// .tofu files hide their namesakes from OpenTofu alone, so the two tools can mean different states.
	dir.config = terraform
	other, otherErr := q.view(dir)
	switch {
	case err != nil && otherErr == nil && dir.pointer != nil:
		return other, nil
	case err != nil || otherErr != nil || SameState(found, other) || q.isAbsentLocalState(other):
		return found, err
	}
	return Found{}, fault.HintWith(
		fmt.Errorf("the .tofu files and the .tf files name different states: %s and %s",
			q.Describe(found), q.Describe(other)),
		"run `tofu init` or `terraform init` there, or name the state by its URL or with %s", fault.Named("backend"))
}

// Pointer follows a pointer that was given as the source, from the file at path.
func (q Query) Pointer(path string, backend []byte) (Found, error) {
	recorded, err := parsePointer(path, backend)
	if err != nil {
		return Found{}, err
	}
	dir := filepath.Dir(path)
	selected, err := q.workspace(dir)
	if err != nil {
		return Found{}, err
	}

	if absolute, _ := filepath.Abs(dir); filepath.Base(absolute) == defaultDataDir {
		dir = filepath.Join(dir, "..")
	}
	config, _, err := hcleval.Load(dir, q.Env)
	if err != nil {
		return Found{}, err
	}
	return q.combine(directory{path: dir, config: config, pointer: recorded, workspace: selected})
}

// IsInitialised is true if `init` has left a pointer for dir.
func (q Query) IsInitialised(dir string) bool {
	return fileio.Exists(filepath.Join(q.dataDir(dir), StateFile))
}

// HasLocalState is true if dir has a state file or local workspaces under their default names.
func HasLocalState(dir string) bool {
	return fileio.Exists(filepath.Join(dir, StateFile)) || fileio.Exists(filepath.Join(dir, StateFile+".d"))
}

// IsRoot is true for a directory that has a state or a backend. One that cannot be parsed counts, so that its error
// is seen.
func (q Query) IsRoot(dir string) bool {
	if HasLocalState(dir) {
		return true
	}

	tofu, _, err := hcleval.Load(dir, q.Env)
	if err != nil {
		return true
	}
	block, err := tofu.Backend()
	return block != nil || err != nil
}

// LooksLikeRoot is true for a directory with the signs of one that will have a local state, once it is applied.
func (q Query) LooksLikeRoot(dir string) bool {
	tofu, _, err := hcleval.Load(dir, q.Env)
	if err != nil || !tofu.HasFiles() {
		return false
	}
	return fileio.Exists(filepath.Join(dir, ".terraform.lock.hcl")) || tofu.ConfiguresProvider()
}

func (q Query) dataDir(dir string) string {
	return fileio.Resolve(dir, cmp.Or(q.Env.Get(DataDirVariable), defaultDataDir))
}

func (q Query) workspace(dataDir string) (workspace, error) {
	if q.Workspace != "" {
		return workspace{name: q.Workspace}, nil
	}

	file := filepath.Join(dataDir, "environment")
	selected, err := fileio.ReadText(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return workspace{}, err
	}
	return workspace{name: strings.TrimSpace(string(selected)), file: file}, nil
}

// view adds the backend block to what is known of a directory, and finds the state.
func (q Query) view(dir directory) (found Found, err error) {
	dir.config.Workspace = dir.workspace.name
	dir.block, err = dir.config.Backend()
	isEmpty := dir.pointer == nil && !dir.config.HasFiles() && !HasLocalState(dir.path)

	switch {
	case err != nil:
		return Found{}, err
	case isEmpty && len(q.Overrides) > 0:
		return Found{}, fault.HintWith(
			fault.Usage("backend settings are given, but `backend` is missing, and this directory has no Terraform"),
			"say which backend they are for with %s, or name the Terraform directory",
			fault.Option{Name: "backend", Value: "TYPE"})
	case isEmpty:
		return Found{}, nothingIn(dir.path)
	case dir.pointer == nil:
	case dir.block == nil && dir.config.HasFiles():
		return Found{}, dir.pointer.stale("it names a %s backend, and the configuration now has none", dir.pointer.Type)
	case dir.block != nil && dir.block.Type != dir.pointer.Type:
		return Found{}, dir.pointer.stale("it names a %s backend, and %s now has %s",
			dir.pointer.Type, dir.block.Position, dir.block.Type)
	}
	return q.combine(dir)
}

// SameState is true if two directories' findings agree in every setting.
func SameState(a, b Found) bool {
	path, _ := a.Source.Settings["path"].(string)
	samePlace := a.Source.Backend != "local" || a.Source.Dir == b.Source.Dir || filepath.IsAbs(path)
	return a.Source.Backend == b.Source.Backend && samePlace && SameValue(a.Source.Settings, b.Source.Settings) &&
		cmp.Or(a.Source.Workspace, "default") == cmp.Or(b.Source.Workspace, "default")
}

// Describe names a state for a message, even if its settings are incomplete.
func (q Query) Describe(found Found) string {
	location, _ := q.Drivers.Locate(found.Source)
	return cmp.Or(location, "a "+found.Source.Backend+" backend")
}

func (q Query) isAbsentLocalState(found Found) bool {
	path, err := q.Drivers.Locate(found.Source)
	return found.Source.Backend == "local" && len(found.Source.Settings) == 0 && (err != nil || !fileio.Exists(path))
}

// nothingIn is the error for a folder with no Terraform. It may be an Ansible project that `tfout init` has set up.
func nothingIn(dir string) error {
	err := fault.New(backends.ErrNotFound, "no Terraform configuration or state in this directory")
	if files, _ := fs.Glob(os.DirFS(dir), "inventories/*/tfout.yml"); len(files) > 0 {
		return fault.HintWith(err, "choose an environment, as with %s",
			fault.Option{Name: "config", Value: filepath.Join(dir, files[0])})
	}
	return fault.Hint(err, "name the directory, file or URL that holds the state; subfolders are not searched, but a "+
		"pattern such as 'DIR/*' reads them all")
}
