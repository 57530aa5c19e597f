package workdir

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// combine applies the overrides to the pointer's settings if there is one, and else to the block's.
func (q Query) combine(dir directory) (Found, error) {
	backend, overrides := "local", q.Overrides
	switch {
	case dir.pointer != nil:
		backend = dir.pointer.Type
	case dir.block != nil:
		backend, overrides = dir.block.Type, append(initOverrides(q.Env, dir.path), overrides...)
	}

	driver, err := q.Drivers.Find(backend)
	if err != nil {
		return Found{}, WithS3Route(err, backend, dir.knownSettings(), dir.workspace.name)
	}
	if err := q.setVariables(dir); err != nil {
		return Found{}, err
	}
	given, err := evaluateOverrides(overrides, driver, dir.config, dir.path)
	if err != nil {
		return Found{}, err
	}
	if dir.block != nil && dir.pointer != nil &&
		(contradicts(given.fromFiles, dir.pointer.Config) || dir.isForOtherVariables(driver, given.settings.values)) {
		// Another environment is meant. Mixing its settings with what the last init was given could name a third state.
		dir.pointer = nil
	}

	settings, err := dir.settings(driver, given.settings.values)
	if err != nil {
		return Found{}, err
	}
	settings.layOver(given.settings)

	source := backends.Source{
		Backend: backend, Settings: settings.values, Secret: settings.secretNames(),
		Workspace: dir.workspace.name, Dir: dir.path, Env: q.Env,
	}
	if err := q.checkLocationIsPublic(source); err != nil {
		return Found{}, err
	}

	return Found{
		Source:        source,
		Config:        dir.config,
		ChosenBy:      append([]string{dir.origin()}, Origins(overrides)...),
		WorkspaceFile: dir.workspace.file,
	}, nil
}

// settings returns the directory's own. A block that was edited since init is an error, unless every edited setting
// is given anyway.
func (d directory) settings(driver backends.Driver, given map[string]any) (settingSet, error) {
	inBlock, err := d.evaluateBlock(given)
	if err != nil || d.pointer == nil {
		return inBlock, err
	}

	if d.block != nil {
		changed := d.pointer.changedSettings(inBlock.values, driver.Settings)
		isUndecided := func(name string) bool {
			_, isGiven := given[name]
			return !isGiven
		}
		if slices.ContainsFunc(changed, isUndecided) {
			return settingSet{}, d.pointer.stale("%s changed at %s since the last init",
				strings.Join(changed, ", "), d.block.Position)
		}
	}

	recorded := newSettingSet()
	maps.Copy(recorded.values, d.pointer.Config)
	return recorded, nil
}

// evaluateBlock lets a setting fail when an override or the pointer has its value anyway.
func (d directory) evaluateBlock(given map[string]any) (settingSet, error) {
	settings := newSettingSet()
	if d.block == nil {
		return settings, nil
	}

	for _, name := range slices.Sorted(maps.Keys(d.block.Fields)) {
		value, err := d.config.Value(d.block.Fields[name])
		_, isGiven := given[name]
		switch {
		case err == nil:
			settings.set(name, value)
		case d.pointer != nil && !d.config.UsedFlags():
			settings.values[name] = d.pointer.Config[name]
		case !isGiven:
			return settingSet{}, cannotEvaluate(name, err)
		}
	}
	return settings, nil
}

func cannotEvaluate(setting string, cause error) error {
	err := fmt.Errorf("cannot evaluate the backend's %s: %w", setting, cause)
	if fault.AdviceOf(cause) != nil {
		return err
	}
	return fault.HintWith(err, "run `tofu init` there, or pass %s", fault.BackendSetting(setting, "VALUE"))
}

func (d directory) origin() string {
	switch {
	case d.pointer != nil:
		return d.pointer.path
	case d.block != nil:
		return d.block.Position
	}
	return "the default in " + d.path + ", which has no backend block"
}

func initOverrides(env environ.Env, dir string) (overrides []Override) {
	for _, flag := range hcleval.InitFlags(env, "backend-config") {
		if override, err := ParseOverride(flag.Value, dir, hcleval.InitArgsVariable); err == nil {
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
