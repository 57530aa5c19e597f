package variant

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

// This file tries files on one directory, to see which state each gives.

// maxPairs bounds the search for files that only give a state together.
const maxPairs = 400

// stack is a directory as a fresh clone has it.
type stack struct {
	finder *Finder
	dir    string
	config *hcleval.Config
	// block is nil if there is none.
	block *hcleval.Block
	// alone is the identity of the state that it names with no file, or empty.
	alone string
}

func (f *Finder) open(dir string) (stack, error) {
	config, _, err := hcleval.Load(dir, f.query.Env)
	if err != nil {
		return stack{}, err
	}
	block, err := config.Backend()
	if err != nil {
		return stack{}, err
	}

	s := stack{finder: f, dir: dir, config: config, block: block}
	s.alone = s.identify(Variant{})
	return s, nil
}

// identify returns "" if the variant names no state.
func (s stack) identify(variant Variant) string {
	query := s.finder.query
	query.Overrides = slices.Concat(variant.Overrides(), query.Overrides)

	found, err := query.Assembled(s.dir, s.config, nil)
	if err != nil {
		return ""
	}
	identity, _ := query.Drivers.Identify(found.Source)
	return identity
}

// settingsAmong returns the files that hold settings of the stack's backend, and nothing else.
func (s stack) settingsAmong(files []file) []file {
	driver, _ := s.finder.query.Drivers.Find(s.block.Type)
	isForeign := func(name string) bool {
		return !slices.ContainsFunc(driver.Settings, func(setting backends.Setting) bool { return setting.Name == name })
	}
	return slices.DeleteFunc(slices.Clone(files), func(candidate file) bool {
		return slices.ContainsFunc(candidate.names, isForeign) || s.holdsVariables(candidate)
	})
}

// holdsVariables is true for a .tfvars file that sets only declared variables, though those may be called bucket and
// region.
func (s stack) holdsVariables(candidate file) bool {
	relative, _ := filepath.Rel(s.dir, candidate.path)
	if !isVariableFile(candidate.path) || isNamedForBackend(relative) {
		return false
	}

	declared, _ := s.config.VariableNames()
	return !slices.ContainsFunc(candidate.names, func(name string) bool { return !slices.Contains(declared, name) })
}

func isVariableFile(path string) bool {
	return strings.HasSuffix(strings.TrimSuffix(path, ".json"), ".tfvars")
}

// withSettings returns a variant for each file, or pair of files, that names a state. Files that only hold credentials,
// and so all name the stack's own state, give none.
func (s stack) withSettings(files []file) []Variant {
	files = s.settingsAmong(files)
	identities := map[string]string{}
	for _, candidate := range files {
		identities[candidate.path] = s.identify(Variant{SettingsFiles: []string{candidate.path}})
	}

	variants := s.pairs(files, identities)
	isPaired := map[string]bool{}
	for _, pair := range variants {
		isPaired[pair.SettingsFiles[0]], isPaired[pair.SettingsFiles[1]] = true, true
	}

	for _, candidate := range files {
		identity := identities[candidate.path]
		if identity != "" && !isPaired[candidate.path] && (identity != s.alone || len(candidate.words) > 0) {
			variants = append(variants,
				Variant{SettingsFiles: []string{candidate.path}, Words: candidate.words, Identity: identity})
		}
	}
	return s.unlessAllAlone(variants)
}

func (s stack) unlessAllAlone(variants []Variant) []Variant {
	if !slices.ContainsFunc(variants, func(variant Variant) bool { return variant.Identity != s.alone }) {
		return nil
	}
	return variants
}

// pairs completes each file that names no state by itself, where exactly one other file fits it. That is either a base
// for all the environments, or one with the same words.
func (s stack) pairs(files []file, identities map[string]string) (variants []Variant) {
	tried := 0
	for _, part := range files {
		if identities[part.path] != "" {
			continue
		}

		var fitting, alike []Variant
		for _, base := range files {
			if slices.Equal(base.names, part.names) || tried == maxPairs {
				continue
			}
			tried++

			pair := Variant{SettingsFiles: []string{base.path, part.path}, Words: union(base.words, part.words)}
			pair.Identity = s.identify(pair)
			if pair.Identity == "" || pair.Identity == identities[base.path] || haveOtherEnvironments(base, part) {
				continue
			}
			fitting = append(fitting, pair)
			if slices.Equal(base.words, part.words) {
				alike = append(alike, pair)
			}
		}

		if len(fitting) > 1 {
			fitting = alike
		}

		// Two files that each need the other are found from both sides.
		isIt := func(other Variant) bool {
			return other.SettingsFiles[0] == part.path && other.SettingsFiles[1] == fitting[0].SettingsFiles[0]
		}
		if len(fitting) == 1 && !slices.ContainsFunc(variants, isIt) {
			variants = append(variants, fitting[0])
		}
	}
	return variants
}

func union(first, second []string) []string {
	isRepeated := func(word string) bool { return slices.Contains(first, word) }
	return slices.Concat(first, slices.DeleteFunc(slices.Clone(second), isRepeated))
}

// haveOtherEnvironments keeps one environment's bucket from being paired with another's key.
func haveOtherEnvironments(a, b file) bool {
	isOrdinary := func(word string) bool { return !IsEnvironmentWord(word) }
	first := slices.DeleteFunc(slices.Clone(a.words), isOrdinary)
	second := slices.DeleteFunc(slices.Clone(b.words), isOrdinary)
	return len(first) > 0 && len(second) > 0 && !slices.Equal(first, second)
}

// withVariables returns a variant for each file of variables that the backend block takes a value from.
func (s stack) withVariables(files []file) (variants []Variant) {
	if !s.block.Fields.HaveReferences() {
		return nil
	}

	for _, candidate := range files {
		isLoadedAnyway := candidate.path == filepath.Join(s.dir, "terraform.tfvars")
		if !isVariableFile(candidate.path) || isLoadedAnyway {
			continue
		}

		// A configuration keeps the values that its variables first had.
		fresh := s
		fresh.config, _, _ = hcleval.Load(s.dir, s.finder.query.Env)
		variant := Variant{VariableFile: candidate.path, Words: candidate.words}
		if fresh.config != nil {
			variant.Identity = fresh.identify(variant)
		}
		if variant.Identity != "" && fresh.config.UsedFlags() {
			variants = append(variants, variant)
		}
	}
	return s.unlessAllAlone(variants)
}

// isUsedAlone is true if the block names a state that no variant does, and not just by the backend's defaults.
func (s stack) isUsedAlone(variants []Variant) bool {
	for _, variant := range variants {
		if variant.Identity == s.alone {
			return false
		}

		for _, path := range variant.SettingsFiles {
			isInBlock := func(name string) bool {
				_, has := s.block.Fields[name]
				return has
			}
			if !slices.ContainsFunc(s.finder.names[path], isInBlock) {
				return false
			}
		}
	}
	return true
}
