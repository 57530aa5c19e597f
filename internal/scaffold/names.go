package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/ref"
)

// nameEntries calls each state after its folder, with as many of the folders above as it takes to tell it from the
// others in its file. A stack has one name in every file, so that one playbook serves them all.
func nameEntries(root string, files []*File) {
	if !slices.ContainsFunc(files, func(file *File) bool { return len(file.Entries) > 1 }) && hasOneStack(files) {
		return
	}

	repository := filepath.Base(fileio.Absolute(root))
	depths := map[string]int{}
	for isChanged := true; isChanged; {
		isChanged = false
		for _, file := range files {
			for _, entry := range file.Entries {
				entry.Name = entry.nameAt(depths[entry.stackKey()]+1, repository)
			}
		}

		for _, key := range clashingStacks(files) {
			if depths[key] < strings.Count(key, "/") {
				depths[key]++
				isChanged = true
			}
		}
	}

	for _, file := range files {
		numberNamesakes(file.Entries)
	}
}

func hasOneStack(files []*File) bool {
	return !slices.ContainsFunc(files, func(file *File) bool {
		return file.Entries[0].stackKey() != files[0].Entries[0].stackKey()
	})
}

// nameAt uses the last few of the entry's folders.
func (e *Entry) nameAt(depth int, repository string) string {
	folders := slices.DeleteFunc(slices.Clone(e.folders), saysNothing)
	if len(folders) == 0 {
		folders = []string{repository}
	}

	name := ref.StateName(slices.Concat(folders[max(0, len(folders)-depth):], e.qualifiers)...)
	return cmp.Or(name, "main")
}

// clashingStacks returns the stacks that have another's name in some file.
func clashingStacks(files []*File) []string {
	clashes := map[string]bool{}
	for _, file := range files {
		owners := map[string]string{}
		for _, entry := range file.Entries {
			key := entry.stackKey()
			if owner, isTaken := owners[entry.Name]; isTaken && owner != key {
				clashes[owner], clashes[key] = true, true
			}
			owners[entry.Name] = key
		}
	}
	return slices.Collect(maps.Keys(clashes))
}

// numberNamesakes is for what no folder tells apart, such as db-main and db_main.
func numberNamesakes(entries []*Entry) {
	isTaken := map[string]bool{}
	for _, entry := range entries {
		name := entry.Name
		for number := 2; isTaken[entry.Name]; number++ {
			entry.Name = fmt.Sprintf("%s_%d", name, number)
		}
		isTaken[entry.Name] = true
	}
}
