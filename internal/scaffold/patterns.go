package scaffold

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/ref"
)

// minPatternSize is the fewest stacks for which a pattern reads better than their names.
const minPatternSize = 2

// pattern stands for stacks that are laid out alike.
type pattern struct {
	path string
	// settingsFiles and variableFile start at each stack's folder.
	settingsFiles []string
	variableFile  string
	entries       []*Entry
}

// findPatterns keeps only those that match exactly their own stacks, under the same names.
func findPatterns(file *File, expand func(string) map[string]string) (patterns []pattern) {
	byShape := map[string]*pattern{}
	var shapes []string
	for _, entry := range file.Entries {
		own, fits := file.patternOf(entry)
		if !fits {
			continue
		}

		shape := fmt.Sprintf("%q", []any{own.path, own.settingsFiles, own.variableFile, entry.Workspace})
		if byShape[shape] == nil {
			byShape[shape], shapes = &own, append(shapes, shape)
		}
		byShape[shape].entries = append(byShape[shape].entries, entry)
	}

	for _, shape := range shapes {
		found := *byShape[shape]
		if len(found.entries) < minPatternSize {
			continue
		}

		wanted := map[string]string{}
		for _, entry := range found.entries {
			wanted[entry.Name] = entry.Path
		}
		isSamePath := func(a, b string) bool { return filepath.Clean(a) == filepath.Clean(b) }
		if maps.EqualFunc(expand(found.path), wanted, isSamePath) {
			patterns = append(patterns, found)
		}
	}
	return patterns
}

// patternOf puts a wildcard in place of the folder that an entry is named after.
func (f *File) patternOf(entry *Entry) (own pattern, fits bool) {
	// A folder that is added beside the shared stacks could be some environment's.
	isShared := f.Environment != "" && entry.Environment == ""
	if isShared || entry.NeverApplied() || entry.stack.Dir == "" || strings.Contains(entry.Path, "*") {
		return pattern{}, false
	}

	folders := strings.Split(filepath.ToSlash(withoutGenerated(entry.Path)), "/")
	at := len(folders) - 1
	for at >= 0 && ref.StateName(folders[at]) != entry.Name {
		at--
	}
	if at < 0 {
		return pattern{}, false
	}
	folders[at] = "*"
	own.path = strings.Join(folders, "/")

	// tfout looks beside the config file first, so a file of the same name there would win.
	fits = true
	inStack := func(path string) string {
		relative, err := filepath.Rel(entry.Path, path)
		isHidden := fileio.Exists(filepath.Join(filepath.Dir(f.Path), relative))
		fits = fits && err == nil && filepath.IsLocal(relative) && !isHidden
		return filepath.ToSlash(relative)
	}
	for _, path := range entry.stack.SettingsFiles {
		own.settingsFiles = append(own.settingsFiles, inStack(path))
	}
	if entry.stack.VariableFile != "" {
		own.variableFile = inStack(entry.stack.VariableFile)
	}
	return own, fits
}

// withoutGenerated returns the shorter name that tfout accepts for a unit of a Terragrunt stack.
func withoutGenerated(path string) string {
	short := strings.ReplaceAll(filepath.ToSlash(path), generatedFolder+"/", "")
	if short == filepath.ToSlash(path) || fileio.Exists(short) {
		return path
	}
	return short
}
