package scaffold

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/internal/terraform/variant"
)

// This file decides which environment each state belongs to. Each step errs towards a file of its own, or none.

const (
	// defaultEnvironment is for a stack's state that has no mark, where its other states have.
	defaultEnvironment = "default"
	// nonProduction is an account that holds several environments, unless it holds none.
	nonProduction = "nonprod"

	whyNotAsked = "its environment was not asked for"
	whyRepeated = "another folder names the same state"
)

// assignEnvironments may add entries, for workspaces that could not be listed.
func assignEnvironments(in Input, all []*Entry) ([]*Entry, error) {
	words := vocabulary{in.Environments}
	entries, others := partition(all, func(e *Entry) bool { return e.WhyLeftOut == "" })

	tree := newFolderTree(entries, words)
	doubts := map[*Entry]string{}
	for _, entry := range entries {
		doubts[entry] = entry.readEnvironment(tree.along(entry), words)
	}

	entries = withLikelyWorkspaces(entries, words)
	readLocations(in.Root, entries, words)
	markUnlabelledTwins(entries)
	if err := checkSure(entries, doubts); err != nil && len(in.Environments) == 0 {
		return nil, err
	}

	entries = spreadNonProduction(entries)
	unifySpellings(entries)
	if err := keepOnly(in.Environments, entries, words); err != nil {
		return nil, err
	}
	leaveOutUncertain(entries)
	return append(entries, others...), nil
}

func partition(entries []*Entry, isFirst func(*Entry) bool) (first, second []*Entry) {
	for _, entry := range entries {
		if isFirst(entry) {
			first = append(first, entry)
		} else {
			second = append(second, entry)
		}
	}
	return first, second
}

// readEnvironment takes it from the entry's folders, its settings files and its workspace. If that gives none, it
// returns anything that may be the name of one.
func (e *Entry) readEnvironment(folders []*folder, words vocabulary) (doubt string) {
	e.folders = nil
	for _, f := range folders {
		e.addEnvironment(f.environment)
		if f.environment == "" || f.rest != "" {
			e.folders = append(e.folders, cmp.Or(f.rest, f.name))
		}
		if f.isDoubtful && doubt == "" {
			doubt = f.path
		}
	}

	// A lone file has no siblings to tell its label by, so its name counts where it is an environment's.
	filesName := strings.Join(e.stack.Words, "-")
	label := cmp.Or(e.stack.Label, words.environmentIn(filesName))
	if label == "" && filesName != "" && !soundsShared(filesName) {
		e.loneFile = filesName
	}

	marks := slices.DeleteFunc([]string{label, e.listedWorkspace()}, func(mark string) bool { return mark == "" })
	for _, mark := range marks {
		if words.environmentIn(mark) == "" {
			e.qualifiers = append(e.qualifiers, mark)
		} else {
			e.addEnvironment(mark)
		}
	}
	if e.Environment == "" && len(e.qualifiers) > 0 {
		e.Environment, e.qualifiers = e.qualifiers[0], e.qualifiers[1:]
	}
	return doubt
}

// listedWorkspace is empty where the store did not say which there are. A selection on this machine then says little.
func (e *Entry) listedWorkspace() string {
	if e.stack.Unlisted != nil || e.Workspace == backends.DefaultWorkspace {
		return ""
	}
	return e.Workspace
}

// addEnvironment joins two names that disagree, so that the state goes in neither's file.
func (e *Entry) addEnvironment(name string) {
	old, added := variant.Words(usualSpelling(e.Environment)), variant.Words(usualSpelling(name))
	switch {
	case containsAll(old, added):
	case containsAll(added, old):
		e.Environment = name
	case slices.Equal(old, []string{nonProduction}):
		e.Environment, e.isNonProduction = name, true
	default:
		e.Environment += "-" + name
	}
}

func containsAll(words, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(words, word) })
}

// readLocations gives a state that has no environment yet the one that its location names, as prod/app.tfstate does. A
// word that every location has, such as the bucket's, names none.
func readLocations(root string, entries []*Entry, words vocabulary) {
	named, count, located := map[*Entry][]string{}, map[string]int{}, 0
	for _, entry := range entries {
		location := entry.Location
		if location == "" {
			continue
		}
		if !strings.Contains(location, "://") {
			location, _ = filepath.Rel(fileio.Absolute(root), fileio.Absolute(location))
		}

		located++
		named[entry] = slices.Compact(slices.Sorted(slices.Values(variant.Words(words.environmentIn(location)))))
		for _, word := range named[entry] {
			count[word]++
		}
	}

	known := environmentsOf(entries)
	for _, entry := range entries {
		entry.located = strings.Join(slices.DeleteFunc(named[entry], func(w string) bool { return count[w] == located }), "-")
		switch {
		case entry.Environment != "":
		case slices.ContainsFunc(known, func(name string) bool { return keyOf(name) == entry.loneFile }):
			entry.Environment = entry.loneFile
		default:
			entry.Environment = entry.located
		}
	}
}

// markUnlabelledTwins is for `app` beside `app-staging`, and for the default workspace beside others. Such a state is
// most likely production, and certainly not shared.
func markUnlabelledTwins(entries []*Entry) {
	hasEnvironment := map[string]bool{}
	for _, entry := range entries {
		hasEnvironment[entry.stackKey()] = hasEnvironment[entry.stackKey()] || entry.Environment != ""
	}

	for _, entry := range entries {
		if entry.Environment == "" && hasEnvironment[entry.stackKey()] {
			entry.Environment = defaultEnvironment
		}
	}
}

// stackKey is equal for the entries of one stack in all its environments.
func (e *Entry) stackKey() string {
	var keys []string
	for _, name := range e.folders {
		if !saysNothing(name) {
			keys = append(keys, keyOf(name))
		}
	}
	return strings.Join(keys, "/")
}

// checkSure fails if a state that is about to go in every file may be an environment's own.
func checkSure(entries []*Entry, doubts map[*Entry]string) error {
	known := environmentsOf(entries)
	doubtful := map[string]bool{}
	for _, entry := range entries {
		switch {
		case entry.Environment != "":
		case doubts[entry] != "":
			doubtful[doubts[entry]] = true
		case entry.loneFile != "" && len(known) > 0:
			doubtful[entry.filesText()] = true
		}
	}
	if len(doubtful) == 0 {
		return nil
	}

	seen := "they hold stacks of the same names"
	hint := "name the environments, as in --environments a,b; if there is only one, give it any name"
	if len(known) > 0 {
		seen = "the others are " + fault.List(known)
		hint = "name them all, as in --environments " + strings.Join(known, ",") + "; each other stack goes in every file"
	}
	return fault.Hint(fault.Usage("cannot tell whether these are environments: %s (%s)",
		fault.List(slices.Collect(maps.Keys(doubtful))), seen), hint)
}

// spreadNonProduction gives what an account has once to each environment in that account.
func spreadNonProduction(entries []*Entry) (spread []*Entry) {
	inside, _ := partition(entries, func(e *Entry) bool { return e.isNonProduction })
	environments := environmentsOf(inside)

	for _, entry := range entries {
		if keyOf(entry.Environment) != nonProduction || len(environments) == 0 {
			spread = append(spread, entry)
			continue
		}

		for _, environment := range environments {
			duplicate := *entry
			duplicate.Environment = environment
			spread = append(spread, &duplicate)
		}
	}
	return spread
}

// unifySpellings makes prod and production one environment, unless some stack has both. It also makes each a safe name
// for a folder.
func unifySpellings(entries []*Entry) {
	first, inStack, areApart := map[string]string{}, map[[2]string]string{}, map[string]bool{}
	for _, entry := range entries {
		usual := usualSpelling(entry.Environment)
		key := [2]string{entry.stackKey(), usual}
		first[usual], inStack[key] = cmp.Or(first[usual], entry.Environment), cmp.Or(inStack[key], entry.Environment)
		areApart[usual] = areApart[usual] || inStack[key] != entry.Environment
	}

	for _, entry := range entries {
		if entry.Environment == "" {
			continue
		}
		if usual := usualSpelling(entry.Environment); !areApart[usual] {
			entry.Environment = first[usual]
		}
		entry.Environment = cmp.Or(strings.Trim(ref.HostName(entry.Environment), "."), "_")
	}
}

// keepOnly leaves out the states of the environments that were not named. prod also takes prod-eu, unless that is named
// too.
func keepOnly(given []string, entries []*Entry, words vocabulary) error {
	found := environmentsOf(entries)
	if len(given) == 0 || len(given) == 1 && len(found) == 0 {
		return nil
	}

	hasOwn := func(name string) bool {
		return slices.ContainsFunc(found, func(other string) bool { return keyOf(other) == keyOf(name) })
	}
	for _, entry := range entries {
		at := slices.IndexFunc(given, func(name string) bool { return keyOf(name) == keyOf(entry.Environment) })
		if at < 0 {
			part := usualSpelling(words.environmentIn(entry.Environment))
			at = slices.IndexFunc(given, func(name string) bool { return usualSpelling(name) == part && !hasOwn(name) })
		}

		switch {
		case entry.Environment == "":
		case at < 0:
			entry.WhyLeftOut = whyNotAsked
		default:
			entry.narrowTo(given[at])
		}
	}

	kept := environmentsOf(entries)
	for _, name := range given {
		if !slices.Contains(kept, name) {
			return fault.Hint(fault.Usage("no folder, settings file or workspace is named %q", name),
				"the environments that show are "+cmp.Or(fault.List(found), "none"))
		}
	}
	return nil
}

// narrowTo keeps what else the environment's name said, to tell the entry from others in the same file.
func (e *Entry) narrowTo(environment string) {
	kept := variant.Words(usualSpelling(environment))
	rest := slices.DeleteFunc(variant.Words(usualSpelling(e.Environment)), func(w string) bool {
		return slices.Contains(kept, w)
	})
	e.Environment, e.qualifiers = environment, append(rest, e.qualifiers...)
}

// leaveOutUncertain is for a state that two environments claim, and one that only the last init on this machine chose.
func leaveOutUncertain(entries []*Entry) {
	hasSeveral := len(environmentsOf(entries)) > 1
	claims := map[string][]*Entry{}
	for _, entry := range entries {
		switch {
		case entry.stack.IsFromRecord && hasSeveral:
			entry.WhyLeftOut = cmp.Or(entry.WhyLeftOut, "only the last `terraform init` there says where its state is")
		case entry.Identity != "":
			claims[entry.Identity] = append(claims[entry.Identity], entry)
		}
	}

	for _, claimants := range claims {
		settleClaims(claimants)
	}
}

// settleClaims gives a state to the environment that its location names, and else to none.
func settleClaims(claimants []*Entry) {
	first := claimants[0]
	isDisputed := slices.ContainsFunc(claimants, func(e *Entry) bool {
		return e.State != first.State && e.Environment != first.Environment
	})

	isTaken := map[string]bool{}
	for _, entry := range claimants {
		isRightful := entry.located != "" && usualSpelling(entry.located) == usualSpelling(entry.Environment)
		switch {
		case entry.WhyLeftOut != "":
		case isDisputed && !isRightful:
			entry.WhyLeftOut = "another environment has the same state"
		case isTaken[entry.Environment]:
			entry.WhyLeftOut = whyRepeated
		default:
			isTaken[entry.Environment] = true
		}
	}
}
