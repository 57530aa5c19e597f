// Package variant finds the ways in which people initialise one Terraform directory: with each of several files of
// backend settings, or of variables. Its guesses are for listing states and for writing config files, and never choose
// a state to read.
package variant

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// Variant is one way to initialise a directory. One with no files is the directory as it is.
type Variant struct {
	// SettingsFiles are for -backend-config, in order, and VariableFile is for -var-file.
	SettingsFiles []string
	VariableFile  string
	// Words are those of the files' paths. Label joins the ones that set it apart from the directory's other variants.
	Words []string
	Label string
	// IsShared is true if other directories could use the same files.
	IsShared bool

	// Identity is that of the state in the default workspace.
	Identity string
}

// HasFiles is false for the directory as it is.
func (v Variant) HasFiles() bool { return len(v.SettingsFiles) > 0 || v.VariableFile != "" }

// Overrides returns the variant as the flags that it stands for.
func (v Variant) Overrides() (overrides []workdir.Override) {
	const origin = "the survey"

	// The paths start at the working directory, and are not to be looked for in the Terraform directory.
	for _, path := range v.SettingsFiles {
		overrides = append(overrides, workdir.Override{File: path, Dir: ".", Origin: origin})
	}
	if v.VariableFile != "" {
		overrides = append(overrides, workdir.Override{File: v.VariableFile, Dir: ".", IsVariable: true, Origin: origin})
	}
	return overrides
}

// Finder looks in one repository, and reads each file once. It is not for concurrent use.
type Finder struct {
	query workdir.Query
	root  string
	// isStackName has the words of each stack's folder, joined.
	isStackName map[string]bool

	folders map[string]folder
	names   map[string][]string
}

// NewFinder takes the folder that is surveyed, and the directories with states in it.
func NewFinder(query workdir.Query, root string, stacks []string) *Finder {
	query.Workspace = ""
	f := &Finder{
		query: query, root: fileio.Absolute(root),
		isStackName: map[string]bool{}, folders: map[string]folder{}, names: map[string][]string{},
	}
	for _, dir := range stacks {
		f.isStackName[strings.Join(tellingWords(filepath.Base(dir)), "-")] = true
	}
	return f
}

// Find returns a directory's variants, whatever its last init was given. There is none if it cannot name any state.
func (f *Finder) Find(dir string) []Variant {
	s, err := f.open(dir)
	if err != nil {
		return nil
	}
	if s.block == nil {
		return []Variant{{}}
	}

	own := f.filesIn(dir)
	variants := s.withSettings(own)
	if len(variants) == 0 {
		variants = s.withVariables(own)
	}
	if len(variants) == 0 && (s.alone == "" || len(s.block.Fields) == 0) {
		variants = f.withSharedFiles(s, own)
	}

	if s.alone != "" && s.isUsedAlone(variants) {
		variants = append([]Variant{{Identity: s.alone}}, variants...)
	}
	label(variants)
	return variants
}

// withSharedFiles takes the nearest folder above that has any for the stack.
func (f *Finder) withSharedFiles(s stack, own []file) []Variant {
	for _, dir := range f.foldersAbove(s.dir) {
		relative, _ := filepath.Rel(fileio.Absolute(dir), fileio.Absolute(s.dir))
		shared := f.meantFor(tellingWords(relative), s.settingsAmong(f.filesIn(dir)))

		variants := s.withSettings(slices.Concat(shared, own))
		for i := range variants {
			variants[i].IsShared = true
		}
		if len(variants) > 0 {
			return variants
		}
	}
	return nil
}

// meantFor returns the files whose paths have the most words in common with the stack's. If none has any, it leaves out
// those that are named after another stack. The stack's own words say nothing about the environment, and are dropped.
func (f *Finder) meantFor(stackWords []string, files []file) (chosen []file) {
	isStacks := func(word string) bool { return slices.Contains(stackWords, word) }

	most := 0
	for _, candidate := range files {
		others := slices.DeleteFunc(slices.Clone(candidate.words), isStacks)
		common := len(candidate.words) - len(others)
		if common < most || f.namesAStack(others) {
			continue
		}
		if common > most {
			most, chosen = common, nil
		}

		candidate.words = others
		chosen = append(chosen, candidate)
	}
	return chosen
}

// namesAStack is true if some words in a row are the name of a stack's folder.
func (f *Finder) namesAStack(words []string) bool {
	for start := range words {
		for end := start + 1; end <= len(words); end++ {
			if f.isStackName[strings.Join(words[start:end], "-")] {
				return true
			}
		}
	}
	return false
}
