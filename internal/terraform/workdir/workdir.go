// Package workdir finds the state that Terraform or OpenTofu would use in a directory. Where it cannot be sure,
// it fails and says what to pass.
package workdir

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

const (
	defaultDataDir = ".terraform"
	stateFile      = "terraform.tfstate"
)

// Query is what the user said beside the directory.
type Query struct {
	Drivers   backends.Drivers
	Overrides []Override
	// Workspace, if set, beats the one that the directory has selected.
	Workspace string
	// InitArgs is TF_CLI_ARGS_init and TF_CLI_ARGS, and DataDir is TF_DATA_DIR.
	InitArgs, DataDir string

	workspaceFile string
}

// Found is a state's source, and the configuration that may say how it is encrypted.
type Found struct {
	Source backends.Source
	Module *hcleval.Config
	// ChosenBy lists the files, variables and flags that gave the settings, the weakest first.
	ChosenBy []string
	// WorkspaceFile is set if the directory's own selection gave the workspace.
	WorkspaceFile string
}

// Directory finds the state of the configuration in dir.
func (q Query) Directory(dir string) (Found, error) {
	if exists(filepath.Join(dir, "terragrunt.hcl")) || exists(filepath.Join(dir, "terragrunt.hcl.json")) {
		return q.terragruntUnit(dir)
	}
	return q.rootModule(dir)
}

// Pointer follows a pointer that was given as the source, from the file at path.
func (q Query) Pointer(path string, backend []byte) (Found, error) {
	recorded, err := parsePointer(backend)
	if err != nil {
		return Found{}, err
	}
	dir := filepath.Dir(path)
	recorded.path = path
	if q, err = q.withSelectedWorkspace(dir); err != nil {
		return Found{}, err
	}
	if absolute, _ := filepath.Abs(dir); filepath.Base(absolute) == defaultDataDir {
		dir = filepath.Join(dir, "..")
	}
	module, _, err := hcleval.Load(dir)
	if err != nil {
		return Found{}, err
	}
	module.InitArgs = q.InitArgs
	return q.combine(dir, module, nil, recorded)
}

func (q Query) dataDir(dir string) string {
	return fileio.Resolve(dir, cmp.Or(q.DataDir, defaultDataDir))
}

func (q Query) withSelectedWorkspace(dataDir string) (Query, error) {
	if q.Workspace != "" {
		return q, nil
	}
	q.workspaceFile = filepath.Join(dataDir, "environment")
	selected, err := fileio.ReadText(q.workspaceFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return q, err
	}
	q.Workspace = strings.TrimSpace(string(selected))
	return q, nil
}

func (q Query) rootModule(dir string) (Found, error) {
	tofu, terraform, err := hcleval.Load(dir)
	if err != nil {
		return Found{}, err
	}
	recorded, err := readPointer(filepath.Join(q.dataDir(dir), stateFile))
	if err != nil {
		return Found{}, err
	}
	if q, err = q.withSelectedWorkspace(q.dataDir(dir)); err != nil {
		return Found{}, err
	}
	found, err := q.view(dir, tofu, recorded)
	if terraform == nil {
		return found, err
	}
	// .tofu files hide their namesakes from OpenTofu alone, so the two tools can mean different states.
	other, otherErr := q.view(dir, terraform, recorded)
	switch {
	case err != nil && otherErr == nil && recorded != nil:
		return other, nil
	case err != nil || otherErr != nil || sameState(found, other) || q.isAbsentLocalState(other):
		return found, err
	}
	return found, q.disagreement("the .tofu files and the .tf files name different states", found, other,
		"run `tofu init` or `terraform init` there, or name the state by its URL or with --backend")
}

func (q Query) view(dir string, module *hcleval.Config, recorded *pointer) (Found, error) {
	module.Workspace, module.InitArgs = q.Workspace, q.InitArgs
	block, err := module.Backend()
	switch {
	case err != nil:
		return Found{}, err
	case recorded != nil && block == nil && module.HasFiles():
		return Found{}, q.stale(dir, fmt.Sprintf("it names a %s backend, and the configuration now has none", recorded.Type))
	case recorded != nil && block != nil && block.Type != recorded.Type:
		return Found{}, q.stale(dir, fmt.Sprintf("it names a %s backend, and %s now has %s", recorded.Type, block.Position, block.Type))
	case recorded == nil && !module.HasFiles() && !exists(filepath.Join(dir, stateFile)) && !exists(filepath.Join(dir, stateFile+".d")):
		return Found{}, fault.Hint(fault.New(backends.ErrNotFound, "no Terraform configuration or state in this directory"),
			"name the directory, file or URL that holds the state; subfolders are not searched")
	}
	return q.combine(dir, module, block, recorded)
}

// combine lays the overrides over the pointer if there is one, and else over the block.
func (q Query) combine(dir string, module *hcleval.Config, block *hcleval.Block, recorded *pointer) (Found, error) {
	source := backends.Source{Backend: "local", Settings: map[string]any{}, Workspace: q.Workspace, Dir: dir}
	overrides := q.Overrides
	if recorded != nil {
		source.Backend = recorded.Type
	} else if block != nil {
		source.Backend, overrides = block.Type, append(initOverrides(q.InitArgs, dir), overrides...)
	}
	driver, err := q.Drivers.Find(source.Backend)
	if err != nil {
		return Found{}, err
	}
	given, err := evaluateOverrides(overrides, driver, module, dir)
	if err != nil {
		return Found{}, err
	}
	if block != nil && recorded != nil && contradicts(given.fromFiles, recorded.Config) {
		// Another environment's file. Mixing it with what the last init was given could name a third state.
		recorded = nil
	}
	if block != nil {
		if source.Settings, err = evaluateBlock(module, block, given.settings, recorded); err != nil {
			return Found{}, err
		}
	}
	if recorded != nil {
		if block != nil {
			if changed := recorded.changedSettings(source.Settings); len(changed) > 0 && !allGiven(changed, given.settings) {
				return Found{}, q.stale(dir, fmt.Sprintf("%s changed at %s since the last init", strings.Join(changed, ", "), block.Position))
			}
		}
		source.Settings = map[string]any{}
		maps.Copy(source.Settings, recorded.Config)
	}
	maps.Copy(source.Settings, given.settings)
	chosenBy := "the default in " + dir + ", which has no backend block"
	if recorded != nil {
		chosenBy = recorded.path
	} else if block != nil {
		chosenBy = block.Position
	}
	return Found{Source: source, Module: module, ChosenBy: append([]string{chosenBy}, Origins(overrides)...), WorkspaceFile: q.workspaceFile}, nil
}

// evaluateBlock lets a setting fail when an override or the pointer has its value anyway.
func evaluateBlock(module *hcleval.Config, block *hcleval.Block, given map[string]any, recorded *pointer) (map[string]any, error) {
	settings := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(block.Fields)) {
		value, err := module.Evaluate(block.Fields[name])
		switch _, isGiven := given[name]; {
		case err == nil:
			settings[name] = value
		case recorded != nil:
			settings[name] = recorded.Config[name]
		case !isGiven:
			return nil, fault.Hint(fmt.Errorf("cannot evaluate the backend's %s: %w", name, err),
				cmp.Or(fault.HintOf(err), "run `tofu init` there, or pass --backend-config "+name+"=VALUE"))
		}
	}
	return settings, nil
}

func initOverrides(initArgs, dir string) (overrides []Override) {
	for _, flag := range hcleval.InitFlags(initArgs, "backend-config") {
		if override, err := ParseOverride(flag.Value, dir, "TF_CLI_ARGS_init"); err == nil {
			overrides = append(overrides, override)
		}
	}
	return overrides
}

func contradicts(given, recorded map[string]any) bool {
	for name, value := range given {
		if recorded[name] != nil && !SameValue(value, recorded[name]) {
			return true
		}
	}
	return false
}

func allGiven(names []string, given map[string]any) bool {
	for _, name := range names {
		if _, ok := given[name]; !ok {
			return false
		}
	}
	return true
}

func (q Query) stale(dir, reason string) error {
	return fault.Hint(fmt.Errorf("the pointer in %s is stale: %s", q.dataDir(dir), reason),
		"run `terraform init` there, or say which is right with --backend-config KEY=VALUE or the state's URL")
}

func sameState(a, b Found) bool {
	samePlace := a.Source.Backend != "local" || a.Source.Dir == b.Source.Dir || filepath.IsAbs(fmt.Sprint(a.Source.Settings["path"]))
	return a.Source.Backend == b.Source.Backend && samePlace && SameValue(a.Source.Settings, b.Source.Settings) &&
		cmp.Or(a.Source.Workspace, "default") == cmp.Or(b.Source.Workspace, "default")
}

func (q Query) isAbsentLocalState(found Found) bool {
	path, err := q.Drivers.Locate(found.Source)
	return found.Source.Backend == "local" && len(found.Source.Settings) == 0 && (err != nil || !exists(path))
}

func (q Query) disagreement(what string, a, b Found, hint string) error {
	describe := func(found Found) string {
		location, _ := q.Drivers.Locate(found.Source)
		return cmp.Or(location, "a "+found.Source.Backend+" backend")
	}
	return fault.Hint(fmt.Errorf("%s: %s and %s", what, describe(a), describe(b)), hint)
}
