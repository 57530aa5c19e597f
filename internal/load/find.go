package load

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/hcleval"
	"github.com/tfout/tfout/internal/terraform/workdir"
	"github.com/tfout/tfout/outputs"
)

// target is where a state is, or why that could not be found.
type target struct {
	workdir.Found
	spec               Spec
	location, identity string
	// isFile is true when the source was a file's path or standard input, and isFollowed if that only pointed here.
	isFile, isFollowed bool
	// isDirectory is true when the source was one, and isUnit if Terragrunt configures that.
	isDirectory, isUnit bool
	err                 error
}

// row returns the state's row, with nothing read yet.
func (t target) row() *estate.State {
	return &estate.State{Entry: t.spec.Entry, Location: t.location, Identity: t.identity, Stack: t.spec.stack, Err: t.err}
}

// namesVersion matches the ways in which the clouds' own tools write one.
var namesVersion = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(s3|gs|azurerm)://.*\?(versionid|generation|snapshot)=|^gs://.*#\d{16}$`)
})

func isURL(source string) bool {
	const schemeCharacters = "abcdefghijklmnopqrstuvwxyz0123456789+.-"
	scheme, _, found := strings.Cut(source, "://")
	return found && scheme != "" && strings.Trim(strings.ToLower(scheme), schemeCharacters) == ""
}

func (l Loader) query(spec Spec) workdir.Query {
	return workdir.Query{
		Drivers: l.Drivers, Env: l.Env, Overrides: spec.Overrides,
		Workspace: cmp.Or(spec.Workspace.Asked, spec.Workspace.Ambient), WantsLock: spec.IfLocked != IgnoreLock,
	}
}

// find works out where a state is, without contacting its store.
func (l Loader) find(ctx context.Context, spec Spec) (target, error) {
	if err := l.checkOverrides(spec); err != nil {
		return target{}, err
	}

	path := fileio.Resolve(spec.Dir, spec.Source)
	repository := l.units.Repository(ctx, l.query(spec))
	switch {
	case spec.failure != nil:
		return target{}, spec.failure
	case spec.listed != nil:
		return l.locate(spec, workdir.Found{
			Source: *spec.listed, Config: hcleval.Standalone(l.Env), ChosenBy: workdir.Origins(spec.Overrides),
		})
	case spec.Source == "":
		return l.findBySettings(spec, backends.Source{
			Backend: spec.Backend, Settings: spec.Settings, Exact: spec.Settings != nil,
		})
	case strings.ContainsAny(spec.Source, "?#") && namesVersion().MatchString(spec.Source):
		return target{}, fault.HintWith(
			fault.Usage("a version cannot be part of a source, where it would count as part of the name"),
			"give its ID with %s", fault.Named("at"))
	case isURL(spec.Source):
		source, err := l.Drivers.ParseURL(spec.Source)
		if err != nil {
			return target{}, err
		}
		return l.findBySettings(spec, source)
	case spec.Source == Stdin:
		return l.findFile(spec, Stdin)
	case strings.Contains(spec.Source, "://"):
		// Not quoted, since a mistyped URL may still hold a password.
		return target{}, fault.Hint(fault.Usage("a source is neither a valid URL nor NAME=URL"),
			"NAME has only letters, digits, _ and -")
	case repository.IsDir(repository.Resolve(path)):
		found, err := l.findInDirectory(ctx, spec, repository.Resolve(path))
		found.isDirectory, found.isUnit = true, repository.HasConfig(repository.Resolve(path))
		return found, err
	case fault.Argument(spec.Source).MayHoldCredential() && !fileio.Exists(path):
		return target{}, fault.Hint(
			fault.New(backends.ErrNotFound,
				"a source is neither a file nor a URL, and is not shown since it may hold a password"),
			"a URL starts with its scheme, as in https://")
	case workdir.IsSettingsFile(path):
		return target{}, fault.HintWith(fault.Usage("%s is part of a configuration, and not a state", path),
			"name the Terraform directory, and give a file of settings with %s", fault.Named("backend_config"))
	case path == Stdin:
		return l.findFile(spec, "./"+path)
	}
	return l.findFile(spec, path)
}

// checkOverrides catches a secret setting and its value given as two words, before the value is reported as a
// missing source.
func (l Loader) checkOverrides(spec Spec) error {
	for _, override := range spec.Overrides {
		if override.File == "" || fileio.Exists(fileio.Resolve(override.Dir, override.File)) {
			continue
		}

		isSecret := func(setting backends.Setting) bool { return setting.Secret && setting.Name == override.File }
		for _, driver := range l.Drivers {
			if slices.ContainsFunc(driver.Settings, isSecret) {
				return fault.Hint(fault.Usage("backend setting %q has no value", override.File),
					"write KEY=VALUE, with no space")
			}
		}
	}
	return nil
}

func (l Loader) findInDirectory(ctx context.Context, spec Spec, dir string) (target, error) {
	query := l.query(spec)
	var found workdir.Found
	var err error
	switch repository := l.units.Repository(ctx, query); {
	case repository.HasConfig(dir):
		found, err = l.units.Find(ctx, query, dir)
	case repository.IsStack(dir):
		// Only a dependency gets here. As a source, a stack stands for its units.
		err = fault.Usage("it is a Terragrunt stack, whose units each have a state")
	default:
		found, err = query.Directory(dir)
		if err != nil || found.Source.Backend == "local" {
			err = cmp.Or(query.CheckOtherTools(dir), err)
		}
	}
	if err != nil {
		return target{}, fmt.Errorf("%s: %w", dir, err)
	}
	located, err := l.locate(spec, found)
	if err != nil {
		return target{}, fmt.Errorf("%s: %w", dir, err)
	}
	return located, nil
}

// findFile leaves the workspace and the overrides aside: only a pointer can take them, and content tells.
func (l Loader) findFile(spec Spec, path string) (target, error) {
	source := backends.Source{Backend: "local", Settings: map[string]any{"path": path}, Exact: true, Env: l.Env}
	located, err := l.locate(spec, workdir.Found{Source: source, Config: hcleval.Standalone(l.Env)})
	located.isFile = true
	return located, err
}

// findBySettings completes a source that has no directory.
func (l Loader) findBySettings(spec Spec, source backends.Source) (target, error) {
	driver, err := l.Drivers.Find(source.Backend)
	if err != nil {
		return target{}, workdir.WithS3Route(err, source.Backend, nil, spec.Workspace.Asked)
	}
	settings, err := workdir.Settings(spec.Overrides, driver, l.Env)
	if err != nil {
		return target{}, err
	}

	for _, name := range slices.Sorted(maps.Keys(source.Settings)) {
		if given, isGiven := settings[name]; isGiven && !workdir.SameValue(given, source.Settings[name]) {
			return target{}, fault.HintWith(
				fault.Usage("the source and the backend config have different values for %s", name),
				"remove one, or name the state with %s and its settings alone",
				fault.Option{Name: "backend", Value: driver.Name})
		}
		settings[name] = source.Settings[name]
	}

	source.Settings, source.Dir, source.Env = settings, spec.Dir, l.Env
	source.Workspace = spec.Workspace.Asked
	if !source.Exact {
		source.Workspace = l.query(spec).Workspace
	}
	return l.locate(spec, workdir.Found{
		Source: source, Config: hcleval.Standalone(l.Env), ChosenBy: workdir.Origins(spec.Overrides),
	})
}

// locate checks a source's settings.
func (l Loader) locate(spec Spec, found workdir.Found) (target, error) {
	location, err := l.Drivers.Locate(found.Source)
	if err != nil {
		return target{}, err
	}

	located := target{Found: found, spec: spec, location: location}
	if found.Source.Backend == "local" {
		located.identity = fileio.Absolute(location)
	} else {
		located.identity, err = l.Drivers.Identify(found.Source)
	}
	return located, err
}

// follow takes a pointer only from a file that the user named. From anywhere else, whoever can write to the store
// could send this user's credentials to an endpoint of their choice.
func (l Loader) follow(from target, pointer *outputs.PointerError) (target, error) {
	if !from.isFile || from.spec.Source == Stdin {
		return target{}, fault.Hint(pointer, "such a record is followed only as a local file; name the state itself")
	}

	found, err := l.query(from.spec).Pointer(from.location, pointer.Backend)
	if err != nil {
		return target{}, err
	}
	followed, err := l.locate(from.spec, found)
	followed.isFollowed = true
	return followed, err
}

// explain says which file, variable or flag chose a state and its workspace.
func (t target) explain() string {
	reasons := []string{"source from " + t.spec.Origin}
	if len(t.ChosenBy) > 0 {
		reasons = append(reasons, "backend from "+strings.Join(t.ChosenBy, ", then "))
	}
	if t.Source.Workspace != "" {
		origin := cmp.Or(t.WorkspaceFile, t.spec.Workspace.Origin)
		reasons = append(reasons, fmt.Sprintf("workspace %q from %s", t.Source.Workspace, origin))
	}
	return fmt.Sprintf("chose %s (%s)", t.location, strings.Join(reasons, "; "))
}
