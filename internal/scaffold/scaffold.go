// Package scaffold is `tfout init`. It takes a survey of a repository, guesses which environment each state belongs to,
// and gives a config file for each environment. Where a guess could put one environment's state in another's file, it
// makes none.
package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/terraform/variant"
)

// Input is a survey, and what the user said about it.
type Input struct {
	// Root is the repository's folder, and States the rows of its survey.
	Root   string
	States []*estate.State
	// Environments, if set, are the only ones that get a file.
	Environments []string
	// IsOffline is true if no state was read.
	IsOffline bool
	// Expand returns the folder of each state that a pattern matches, by its name.
	Expand func(pattern string) map[string]string
}

// Project is the files to write, and the states that are in none of them.
type Project struct {
	Files   []*File
	LeftOut []*Entry
}

// File is the config file of one environment.
type File struct {
	// Environment is empty if there is only one.
	Environment, Path string
	Entries           []*Entry
	// Hosts is set once the states have been looked at.
	Hosts Hosts

	patterns []pattern
	// unplaced are the entries that may belong here, and that the file has as comments.
	unplaced []*Entry
}

// Entry is one state.
type Entry struct {
	*estate.State
	// Name is empty for the only stack of a repository.
	Name string
	// Path is the stack's folder, or else the state's file.
	Path      string
	Workspace string
	// Environment is empty for a state that serves them all.
	Environment string
	// IsRead is true if the state itself was looked at, and IsGuess if its workspace is not known to exist.
	IsRead, IsGuess bool
	// WhyLeftOut is set if it is in no file.
	WhyLeftOut string

	stack estate.Stack
	// folders leads from the root to Path. Once the environment is known, it lacks what names that.
	folders []string
	// qualifiers are the label and the workspace, where those do not name the environment.
	qualifiers []string
	// loneFile is the name of a stack's only settings file, and located the environment that the location names.
	loneFile, located string
	// isNonProduction is true for an environment inside a folder called non-prod.
	isNonProduction bool
}

func (e *Entry) filesText() string {
	return strings.TrimSpace(strings.Join(e.stack.SettingsFiles, " ") + " " + e.stack.VariableFile)
}

// NeverApplied is true if the store has said that there is no such state.
func (e *Entry) NeverApplied() bool { return e.Location != "" && load.IsAbsent(e.Err) }

// Plan decides what to write.
func Plan(in Input) (Project, error) {
	entries := newEntries(in)
	usable := func() []*Entry {
		return slices.DeleteFunc(slices.Clone(entries), func(e *Entry) bool { return e.WhyLeftOut != "" })
	}

	entries, err := assignEnvironments(in, entries)
	if err != nil {
		return Project{}, err
	}
	for _, entry := range usable() {
		entry.WhyLeftOut = whyUnusable(entry)
	}

	project := Project{Files: newFiles(usable())}
	for _, entry := range entries {
		if entry.WhyLeftOut != "" {
			project.LeftOut = append(project.LeftOut, entry)
		}
	}
	if len(project.Files) == 0 {
		return project, errNothingUsable(project.LeftOut[0])
	}

	nameEntries(in.Root, project.Files)
	for _, file := range project.Files {
		file.patterns = findPatterns(file, in.Expand)
		file.unplaced = slices.DeleteFunc(slices.Clone(project.LeftOut), func(e *Entry) bool { return !file.mayWant(e) })
	}
	return project, nil
}

const (
	whySample = "it is among examples or tests"
	whyLoose  = "no stack names this file"
)

func newEntries(in Input) (entries []*Entry) {
	hasFolders := slices.ContainsFunc(in.States, func(state *estate.State) bool { return state.Stack != nil })

	for _, state := range in.States {
		entry := &Entry{State: state, Path: state.Location, IsRead: !in.IsOffline && state.Err == nil}
		if state.Stack != nil {
			entry.stack, entry.Path, entry.Workspace = *state.Stack, state.Stack.Dir, state.Stack.Workspace
		}
		relative, _ := filepath.Rel(in.Root, cmp.Or(entry.Path, in.Root))
		entry.folders = splitPath(strings.TrimSuffix(relative, ".tfstate"))

		switch {
		case variant.IsAmongSamples(relative):
			entry.WhyLeftOut = whySample
		case entry.Path == "":
			entry.WhyLeftOut = "a folder could not be looked into"
		case state.Stack == nil && hasFolders:
			entry.WhyLeftOut = whyLoose
		}
		entries = append(entries, entry)
	}
	return entries
}

func splitPath(path string) []string {
	return slices.DeleteFunc(strings.Split(filepath.ToSlash(path), "/"), func(name string) bool {
		return name == "." || name == generatedFolder
	})
}

// generatedFolder is where Terragrunt puts a stack's units.
const generatedFolder = ".terragrunt-stack"

// whyUnusable is empty for a state that can be found, or could be with a credential.
func whyUnusable(entry *Entry) string {
	needsRequest := errors.Is(entry.Err, load.ErrOffline) || errors.Is(entry.Err, backends.ErrDenied) ||
		errors.Is(entry.Err, backends.ErrTemporary)
	if entry.Location != "" || entry.IsGuess || needsRequest {
		return ""
	}
	return "its files do not say where its state is"
}

func errNothingUsable(first *Entry) error {
	if first.Err != nil && first.Location == "" {
		return fmt.Errorf("no stack can be used: %w", first.Err)
	}
	return fault.Hint(fault.New(backends.ErrNotFound, "no stack can be used: %s: %s", first.Path, first.WhyLeftOut),
		"give init the folder of a stack itself")
}

// newFiles puts each entry in its environment's file, and one with no environment in them all.
func newFiles(entries []*Entry) (files []*File) {
	environments := environmentsOf(entries)
	if len(environments) < 2 && len(entries) > 0 {
		return []*File{{Path: "tfout.yml", Entries: entries}}
	}

	for _, environment := range environments {
		file := &File{Environment: environment, Path: filepath.Join("inventories", environment, "tfout.yml")}
		for _, entry := range entries {
			if entry.Environment == "" || entry.Environment == environment {
				file.Entries = append(file.Entries, entry)
			}
		}
		files = append(files, file)
	}
	return files
}

func environmentsOf(entries []*Entry) []string {
	names := map[string]bool{}
	for _, entry := range entries {
		if entry.Environment != "" && entry.WhyLeftOut == "" {
			names[entry.Environment] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// mayWant is true for an entry that was left out, and that a reader of this file should know of.
func (f *File) mayWant(entry *Entry) bool {
	needNoComment := []string{whySample, whyLoose, whyNotAsked, whyRepeated}
	isNoStack := entry.Path == "" || slices.Contains(needNoComment, entry.WhyLeftOut)
	return !isNoStack && (f.Environment == "" || entry.Environment == "" || entry.Environment == f.Environment)
}

// Unlisted says why the stack's workspaces are not known, if they are not.
func (e *Entry) Unlisted() error { return e.stack.Unlisted }

// MayBeProduction is false only where the environment's name says that it is not.
func (f *File) MayBeProduction() bool {
	words := variant.Words(usualSpelling(f.Environment))
	return slices.Contains(words, "prod") || !slices.ContainsFunc(words, variant.IsEnvironmentWord)
}
