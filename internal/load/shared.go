package load

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/hcleval"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// This file looks at what the settings that a whole call shares do to each of its states.

// identityOf is empty for a state that cannot be found.
func (l Loader) identityOf(ctx context.Context, spec Spec) string {
	found, _ := l.find(ctx, spec)
	return found.identity
}

// directoryVariables returns the variables that are set, are meant for one directory, and reach them all.
func (l Loader) directoryVariables() (names []string) {
	for _, name := range []string{hcleval.InitArgsVariable, hcleval.ArgsVariable} {
		if l.Env.Get(name) != "" {
			names = append(names, name)
		}
	}
	if filepath.IsAbs(l.Env.Get(workdir.DataDirVariable)) {
		names = append(names, workdir.DataDirVariable)
	}
	return names
}

// without returns a loader that lacks these variables, and has nothing to say.
func (l Loader) without(variables ...string) Loader {
	l.Env = l.Env.Without(variables...)
	l.Notes = nil
	return l
}

// alone is the state as its own entry has it.
func (s Spec) alone() Spec {
	s.Overrides = slices.DeleteFunc(slices.Clone(s.Overrides), func(o workdir.Override) bool { return o.Shared })
	s.Workspace = Workspace{Asked: s.Workspace.Own}
	return s
}

// checkDistinct refuses two different sources that only shared settings have made into one state.
func (l Loader) checkDistinct(ctx context.Context, targets []target) error {
	if len(targets) < 2 {
		return nil
	}

	plain := l.without(l.directoryVariables()...)
	firsts := map[string]Spec{}
	for _, found := range targets {
		identity, this := found.identity, found.spec.alone()
		first, isRepeated := firsts[identity]
		if !isRepeated {
			firsts[identity] = this
			continue
		}

		if writtenAlike(first, this) {
			continue
		}
		if own := plain.identityOf(ctx, first); own != "" && own == plain.identityOf(ctx, this) {
			continue
		}
		return fault.Hint(
			fault.Usage("%s and %s are different sources, but shared settings make both of them %s",
				plain.describe(ctx, first), plain.describe(ctx, this), found.location),
			"backend settings, the workspace, TF_CLI_ARGS_init and TF_DATA_DIR apply to every source; "+
				"give each state its own under `states` in a config file")
	}
	return nil
}

// writtenAlike is true for one source that is given twice.
func writtenAlike(a, b Spec) bool {
	place := func(spec Spec) string {
		if spec.Source == "" || isURL(spec.Source) {
			return spec.Source
		}
		return fileio.Absolute(fileio.Resolve(spec.Dir, spec.Source))
	}
	sameOverride := func(a, b workdir.Override) bool {
		return a.IsVariable == b.IsVariable && a.File == b.File && a.Name == b.Name &&
			workdir.SameValue(a.Value, b.Value)
	}

	return place(a) == place(b) && a.Backend == b.Backend && a.Workspace == b.Workspace &&
		workdir.SameValue(a.Settings, b.Settings) && slices.EqualFunc(a.Overrides, b.Overrides, sameOverride)
}

// describe names a state without its URL, which may hold a password.
func (l Loader) describe(ctx context.Context, spec Spec) string {
	switch {
	case spec.Name != "":
		return spec.Name
	case spec.Source != "" && !isURL(spec.Source):
		return fileio.Resolve(spec.Dir, spec.Source)
	}

	if found, err := l.find(ctx, spec); err == nil {
		return found.location
	}
	return spec.Origin
}

// checkEnvironment refuses a variable that was set for the working directory, and that gives another directory that
// one's state. Otherwise those variables are obeyed, as they are with -chdir.
func (l Loader) checkEnvironment(ctx context.Context, targets []target) error {
	for _, variable := range l.directoryVariables() {
		quiet, plain := l.without(), l.without(variable)
		for _, found := range targets {
			dir := fileio.Resolve(found.spec.Dir, found.spec.Source)
			if !found.isDirectory || fileio.Absolute(dir) == fileio.Absolute(".") {
				continue
			}

			working := found.spec
			working.Source, working.Dir = ".", ""
			isWorkings := quiet.isTerraformDirectory(ctx, working) && quiet.identityOf(ctx, working) == found.identity
			if isWorkings && plain.identityOf(ctx, found.spec) != found.identity {
				return fault.Hint(
					fault.Usage("%s makes the state of %s that of the working directory, %s", variable, dir, found.location),
					"unset it, or run tfout from elsewhere if it is meant for "+dir)
			}
		}
	}
	return nil
}

// isTerraformDirectory is false for a folder that has no configuration, though a variable may give it a state.
func (l Loader) isTerraformDirectory(ctx context.Context, spec Spec) bool {
	query := l.without(l.directoryVariables()...).query(spec)
	return l.units.Repository(ctx, query).HasConfig(spec.Source) || query.IsRoot(spec.Source)
}

// checkVariables refuses a variable that no state's configuration declares, as Terraform does. After a slip in its
// name, the default would choose the state.
func checkVariables(targets []target) error {
	var declared []string
	var given []workdir.Override
	for _, found := range targets {
		variables := slices.DeleteFunc(slices.Clone(found.spec.Overrides), func(o workdir.Override) bool {
			return !o.IsVariable
		})
		if len(variables) == 0 {
			continue
		}
		if found.err != nil || found.isFile {
			// What these declare is not known. A file is checked once it is seen whether it is a pointer.
			return nil //nolint:nilerr // Its row has the error.
		}

		names, err := found.Config.VariableNames()
		if err != nil {
			return err
		}
		declared, given = append(declared, names...), append(given, variables...)
	}

	for _, variable := range given {
		switch {
		case len(declared) == 0:
			return fault.Hint(fault.Usage("%s: no state here has a configuration with variables", variable.Origin),
				"name the Terraform directory, or leave that out")
		case variable.File == "" && !slices.Contains(declared, variable.Name):
			return fault.Hint(fault.Usage("%s: no variable %q is declared", variable.Origin, variable.Name),
				fault.Suggest(variable.Name, declared))
		}
	}
	return nil
}

// checkCredentials refuses to send one variable's credential to several servers.
func (l Loader) checkCredentials(targets []target) error {
	var sources []backends.Source
	for _, found := range targets {
		if found.err == nil {
			sources = append(sources, found.Source)
		}
	}
	return l.Drivers.CheckSharedCredentials(sources)
}
