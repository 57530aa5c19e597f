package load

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/internal/terraform/hcleval"
	"github.com/tfout/tfout/internal/terraform/variant"
	"github.com/tfout/tfout/internal/terraform/workdir"
	"github.com/tfout/tfout/internal/workers"
)

// This file gives a survey a row for each file that a folder is initialised with, and none for a module.

// expandStacks takes the matches of a source, which were looked for in root.
func (l Loader) expandStacks(ctx context.Context, source Spec, root string, matches []Spec) []Spec {
	query := l.query(source)
	repository := l.units.Repository(ctx, query)

	var plain []string
	for i, match := range matches {
		if match.failure != nil || !repository.IsDir(match.Source) {
			continue
		}
		matches[i].stack = &estate.Stack{Dir: match.Source}
		if !repository.HasConfig(match.Source) {
			plain, matches[i].isPlain = append(plain, match.Source), true
		}
	}

	variants := findVariants(ctx, query, root, plain)
	isModule, sharers := l.findModules(root, variants), findSharers(variants)

	var specs []Spec
	for _, match := range matches {
		found, isPlain := variants[match.Source]
		switch {
		case isModule[match.Source]:
		case !isPlain || hasOwnSettings(source):
			specs = append(specs, match)
		default:
			specs = append(specs, l.withVariants(ctx, match, found, sharers)...)
		}
	}
	return specs
}

func findVariants(ctx context.Context, query workdir.Query, root string, dirs []string) map[string][]variant.Variant {
	found := make([][]variant.Variant, len(dirs))
	workers.OnEachCore(len(dirs), leastFoldersPerCore, func(start, end int) {
		finder := variant.NewFinder(query, root, dirs)
		for i := start; i < end && ctx.Err() == nil; i++ {
			found[i] = finder.Find(dirs[i])
		}
	})

	byDir := map[string][]variant.Variant{}
	for i, dir := range dirs {
		byDir[dir] = found[i]
	}
	return byDir
}

// hasOwnSettings is true if the call says which file is meant. A single setting, such as a profile, goes with any file.
func hasOwnSettings(spec Spec) bool {
	return slices.ContainsFunc(spec.Overrides, func(o workdir.Override) bool { return o.File != "" || o.IsVariable })
}

func (l Loader) withVariants(
	ctx context.Context, match Spec, variants []variant.Variant, sharers sharers,
) (specs []Spec) {
	// asCloned is the state that the folder names with no file and no record of an init.
	var asCloned *variant.Variant
	for _, found := range variants {
		if !found.HasFiles() {
			asCloned = &found
			continue
		}

		spec := match
		spec.Name = ref.StateName(match.Name, found.Label)
		spec.Overrides = slices.Concat(found.Overrides(), match.Overrides)
		spec.failure = sharers.check(match.Source, found)
		spec.stack = &estate.Stack{
			Dir: match.Source, SettingsFiles: found.SettingsFiles, VariableFile: found.VariableFile,
			Words: found.Words, Label: found.Label,
		}
		specs = append(specs, spec)
	}

	isUsedAsItIs := asCloned != nil || len(specs) == 0
	if l.query(match).IsInitialised(match.Source) {
		// The last init may have been given settings that no file has.
		recorded := l.defaultIdentity(ctx, match)
		isRecorded := func(spec Spec) bool { return l.defaultIdentity(ctx, spec) == recorded }
		isUsedAsItIs = len(specs) == 0 || recorded != "" && !slices.ContainsFunc(specs, isRecorded)
		match.stack.IsFromRecord = asCloned == nil || asCloned.Identity != recorded
	}

	if isUsedAsItIs {
		return append([]Spec{match}, specs...)
	}
	return specs
}

// defaultIdentity is comparable with a variant's. It is empty for a state that cannot be found.
func (l Loader) defaultIdentity(ctx context.Context, spec Spec) string {
	found, err := l.find(ctx, spec)
	if err != nil {
		return ""
	}

	found.Source.Workspace = ""
	identity, _ := l.Drivers.Identify(found.Source)
	return identity
}

// sharers has the folders that a shared file would give each state to.
type sharers map[string][]string

func findSharers(variants map[string][]variant.Variant) sharers {
	dirs := sharers{}
	for _, dir := range slices.Sorted(maps.Keys(variants)) {
		for _, found := range variants[dir] {
			if !slices.Contains(dirs[found.Identity], dir) {
				dirs[found.Identity] = append(dirs[found.Identity], dir)
			}
		}
	}
	return dirs
}

// check fails if a shared file makes one state of two stacks. Then init must be given more than that file.
func (s sharers) check(dir string, found variant.Variant) error {
	at := slices.IndexFunc(s[found.Identity], func(other string) bool { return other != dir })
	if !found.IsShared || at < 0 {
		return nil
	}
	return fault.HintWith(
		fault.Usage("%s: %s would give it the same state as %s",
			dir, strings.Join(found.SettingsFiles, " and "), s[found.Identity][at]),
		"add what else `terraform init` is given there with %s", fault.BackendSetting("KEY", "VALUE"))
}

// findModules returns the folders that show no state of their own, and that others call or that lie among modules.
func (l Loader) findModules(root string, variants map[string][]variant.Variant) map[string]bool {
	var doubtful []string
	for dir, found := range variants {
		hasBackend := len(found) > 0 && found[0].Identity != ""
		if !hasBackend && !workdir.HasLocalState(dir) && !l.query(Spec{}).IsInitialised(dir) {
			doubtful = append(doubtful, dir)
		}
	}
	if len(doubtful) == 0 {
		return nil
	}

	isCalled := map[string]bool{}
	for dir := range variants {
		if config, _, err := hcleval.Load(dir, l.Env); err == nil {
			for _, module := range config.LocalModules() {
				isCalled[fileio.Absolute(module)] = true
			}
		}
	}

	isModule := map[string]bool{}
	for _, dir := range doubtful {
		relative, _ := filepath.Rel(root, dir)
		isModule[dir] = isCalled[fileio.Absolute(dir)] || variant.IsAmongParts(relative)
	}
	return isModule
}

// withoutRepeats leaves out a file that a wildcard caught, if it is the state of a folder too.
func withoutRepeats(targets []target) []target {
	isOfFolder := map[string]bool{}
	for _, found := range targets {
		isOfFolder[found.identity] = isOfFolder[found.identity] || found.isDirectory
	}
	return slices.DeleteFunc(targets, func(found target) bool {
		return found.isFile && found.spec.IsMatch && isOfFolder[found.identity]
	})
}

// Expand returns the path of each state that a pattern of paths matches, by its name. It has none if the pattern fails.
func (l Loader) Expand(ctx context.Context, pattern string) map[string]string {
	ctx, cancel := l.begin(ctx, Request{Purpose: SurveyOffline})
	defer cancel()

	paths := map[string]string{}
	matches, _ := l.expand(ctx, Spec{Source: pattern})
	for _, match := range matches {
		if match.failure != nil || paths[match.Name] != "" {
			return nil
		}
		paths[match.Name] = match.Source
	}
	return paths
}
