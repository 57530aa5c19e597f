package load

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/hcleval"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// Stdin is the source that stands for standard input.
const Stdin = "-"

func isURL(source string) bool {
	scheme, _, found := strings.Cut(source, "://")
	return found && scheme != "" && strings.Trim(strings.ToLower(scheme), "abcdefghijklmnopqrstuvwxyz0123456789+.-") == ""
}

// target is a state that has been found, and not yet read.
type target struct {
	workdir.Found
	location string
	// file is true when the source was a file's path or standard input.
	file bool
}

func (l Loader) query(state State) workdir.Query {
	return workdir.Query{
		Drivers: l.Drivers, Overrides: slices.Concat(state.Shared, state.Overrides), Workspace: cmp.Or(state.Workspace, state.AmbientWorkspace),
		InitArgs: state.InitArgs, DataDir: state.DataDir,
	}
}

func (l Loader) find(state State) (target, error) {
	source := backends.Source{Backend: state.Backend, Settings: maps.Clone(state.Settings), Exact: state.Settings != nil}
	if err := l.checkOverrides(state); err != nil {
		return target{}, err
	}
	var err error
	switch path := fileio.Resolve(state.Dir, state.Source); {
	case state.Source == "":
	case isURL(state.Source):
		if source, err = l.Drivers.ParseURL(state.Source); err != nil {
			return target{}, err
		}
	case state.Source == Stdin:
		return l.findFile(Stdin)
	case strings.Contains(state.Source, "://"):
		// Not quoted, since a mistyped URL may still hold a password.
		return target{}, fault.Hint(fault.Usage("a source is neither a valid URL nor NAME=URL"), "NAME has only letters, digits, _ and -")
	case isDir(path):
		found, err := l.query(state).Directory(path)
		if err != nil {
			return target{}, fmt.Errorf("%s: %w", path, err)
		}
		return l.locate(found, path)
	case fault.MayHoldCredential(state.Source) && !exists(path):
		return target{}, fault.Hint(fault.New(backends.ErrNotFound, "a source is neither a file nor a URL, and is not shown since it may hold a password"),
			"a URL starts with its scheme, as in https://")
	case path == Stdin:
		return l.findFile("./" + path)
	default:
		return l.findFile(path)
	}
	if err := l.override(&source, state); err != nil {
		return target{}, err
	}
	return l.locate(workdir.Found{Source: source, Module: &hcleval.Config{}, ChosenBy: workdir.Origins(l.query(state).Overrides)}, "")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// findFile leaves the workspace and the overrides aside: only a pointer can take them, and content tells.
func (l Loader) findFile(path string) (target, error) {
	source := backends.Source{Backend: "local", Settings: map[string]any{"path": path}, Exact: true}
	found, err := l.locate(workdir.Found{Source: source, Module: &hcleval.Config{}}, path)
	found.file = true
	return found, err
}

// override completes a source that has no directory.
func (l Loader) override(source *backends.Source, state State) error {
	driver, err := l.Drivers.Find(source.Backend)
	if err != nil {
		return err
	}
	query := l.query(state)
	settings, err := workdir.Settings(query.Overrides, driver)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(source.Settings)) {
		if given, clash := settings[name]; clash && !workdir.SameValue(given, source.Settings[name]) {
			return fault.Hint(fault.Usage("the source and the backend config have different values for %s", name),
				"remove one, or name the state with --backend "+driver.Name+" and its settings alone")
		}
		settings[name] = source.Settings[name]
	}
	source.Settings, source.Dir, source.Workspace = settings, state.Dir, query.Workspace
	if source.Exact {
		source.Workspace = state.Workspace
	}
	return nil
}

// locate checks a source's settings. Origin is what the user wrote, for when there is no location to name yet.
func (l Loader) locate(found workdir.Found, origin string) (target, error) {
	location, err := l.Drivers.Locate(found.Source)
	if err != nil && origin != "" {
		err = fmt.Errorf("%s: %w", origin, err)
	}
	return target{Found: found, location: location}, err
}

// checkFile refuses what was said about a source that turned out to be a plain state file. Settings for the whole
// call may be meant for another of its sources.
func checkFile(state State, othersTakeSettings bool) error {
	switch {
	case state.Workspace != "":
		return fault.Hint(fault.Usage("a file is one exact state, so workspace %q cannot apply to it", state.Workspace),
			"name the Terraform directory instead, or leave the workspace out")
	case len(state.Overrides) > 0, len(state.Shared) > 0 && !othersTakeSettings:
		return fault.Hint(fault.Usage("a file is one exact state, so backend settings cannot apply to it"),
			"name the Terraform directory instead, or leave the settings out")
	}
	return nil
}

// checkOverrides catches `--backend-config password SECRET`, before SECRET is reported as a missing source.
func (l Loader) checkOverrides(state State) error {
	for _, override := range state.Shared {
		isSecret := func(setting backends.Setting) bool { return setting.Secret && setting.Name == override.File }
		for _, driver := range l.Drivers {
			if slices.ContainsFunc(driver.Settings, isSecret) && !exists(fileio.Resolve(override.Dir, override.File)) {
				return fault.Hint(fault.Usage("backend setting %q has no value", override.File), "write KEY=VALUE, with no space")
			}
		}
	}
	return nil
}
