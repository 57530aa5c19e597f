package variant

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/hcleval"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// This file looks for the files that could hold settings or variables.

// maxFileSize is far above any file of settings, and keeps data files from being parsed.
const maxFileSize = 64 << 10

// file is a file of HCL attributes.
type file struct {
	path string
	// words are from its path, below the folder that the search began in.
	words []string
	// names lists what it sets, in order.
	names []string
}

// folder is what a search found in one folder.
type folder struct {
	// files includes those of the subfolders that have no Terraform in or below them. Any others belong to that Terraform.
	files   []string
	hasCode bool
}

// filesIn returns the files that a stack in or below dir could be initialised with.
func (f *Finder) filesIn(dir string) (files []file) {
	for _, path := range f.search(dir).files {
		relative, _ := filepath.Rel(dir, path)
		if names := f.namesIn(path); len(names) > 0 {
			files = append(files, file{path: path, words: tellingWords(relative), names: names})
		}
	}
	return files
}

func (f *Finder) search(dir string) folder {
	if found, isKnown := f.folders[dir]; isKnown {
		return found
	}

	// A folder that cannot be listed has no files to offer, and the stack then says which settings it lacks.
	entries, _ := os.ReadDir(dir)
	var found folder
	for _, entry := range entries {
		switch name := entry.Name(); {
		case strings.HasPrefix(name, "."), name == "node_modules", hasAnyWord(name, sampleWords) && !entry.IsDir():
		case hcleval.IsConfigFile(name), strings.HasPrefix(name, "terragrunt."):
			found.hasCode = true
		case entry.IsDir():
			below := f.search(filepath.Join(dir, name))
			found.hasCode = found.hasCode || below.hasCode
			if !below.hasCode && !slices.Contains(sampleWords, name) {
				found.files = append(found.files, below.files...)
			}
		case mayHoldSettings(filepath.Base(dir), name):
			found.files = append(found.files, filepath.Join(dir, name))
		}
	}

	f.folders[dir] = found
	return found
}

// mayHoldSettings only saves parsing every file in a repository. What a file holds decides.
func mayHoldSettings(folder, name string) bool {
	plain := strings.TrimSuffix(name, ".json")
	if strings.HasSuffix(plain, ".auto.tfvars") {
		return false
	}

	switch filepath.Ext(plain) {
	case ".tfbackend", ".tfvars", ".hcl", ".conf", ".config", ".cfg", ".backend":
		return true
	case ".tfstate", ".backup", ".md", ".sh", ".ps1", ".py", ".go", ".js", ".ts", ".yml", ".yaml":
		return false
	}
	return isNamedForBackend(folder + "/" + name)
}

func isNamedForBackend(path string) bool {
	return hasAnyWord(path, []string{"backend", "backends", "tfbackend", "state", "tfstate"})
}

// namesIn returns nothing for a file that is not HCL.
func (f *Finder) namesIn(path string) []string {
	if names, isKnown := f.names[path]; isKnown {
		return names
	}

	f.names[path] = nil
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil
	}
	body, err := hcleval.ParseFile(path)
	if err != nil {
		return nil
	}

	fields, _ := hcleval.FieldsOf(body)
	f.names[path] = slices.Sorted(maps.Keys(fields))
	return f.names[path]
}

// foldersAbove lists the folders in which a stack may share files with others, the nearest first. They end at the top
// of its git repository, or else at the folder that is surveyed.
func (f *Finder) foldersAbove(dir string) []string {
	home, _ := os.UserHomeDir()
	var inRoot, above []string
	for absolute := fileio.Absolute(dir); absolute != home && absolute != filepath.Dir(absolute); {
		if absolute == f.root {
			inRoot = above
		}
		if fileio.Exists(filepath.Join(absolute, ".git")) {
			return above
		}

		dir, absolute = fileio.Join(dir, ".."), filepath.Dir(absolute)
		above = append(above, dir)
	}
	return inRoot
}

// WorkspaceHints says whether a directory's code depends on its workspace. If so, its files of variables often have the
// workspaces' names.
func WorkspaceHints(dir string) (names []string, usesWorkspaces bool) {
	config, _, err := hcleval.Load(dir, nil)
	if err != nil || !config.DependsOnWorkspace() {
		return nil, false
	}

	for _, path := range NewFinder(workdir.Query{}, dir, nil).search(dir).files {
		relative, _ := filepath.Rel(dir, path)
		words := tellingWords(relative)
		if isVariableFile(path) && slices.ContainsFunc(words, IsEnvironmentWord) {
			names = append(names, strings.Join(words, "-"))
		}
	}
	return names, true
}
