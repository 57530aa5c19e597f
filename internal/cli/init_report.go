package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/scaffold"
)

// This file words what `tfout init` found.

// entriesOf lists each entry once, with those that all the files share last.
func entriesOf(project scaffold.Project) (entries []*scaffold.Entry) {
	var shared []*scaffold.Entry
	for i, file := range project.Files {
		for _, entry := range file.Entries {
			switch {
			case entry.Environment != "" || file.Environment == "":
				entries = append(entries, entry)
			case i == 0:
				shared = append(shared, entry)
			}
		}
	}
	return slices.Concat(entries, shared, project.LeftOut)
}

func projectTable(project scaffold.Project) string {
	rows := [][]string{{"ENVIRONMENT", "NAME", "FOLDER", "STATE", "FOUND"}}
	for _, entry := range entriesOf(project) {
		environment := cmp.Or(entry.Environment, "(all)")
		if entry.Environment == "" && entry.WhyLeftOut != "" {
			environment = "-"
		}
		rows = append(rows, []string{
			environment, cmp.Or(entry.Name, "-"), cmp.Or(entry.Path, "-"), cmp.Or(entry.Location, "-"), describeEntry(entry),
		})
	}

	if len(project.Files) == 1 && len(project.LeftOut) == 0 {
		for i := range rows {
			rows[i] = rows[i][1:]
		}
	}
	return renderTable(rows, 0)
}

func describeEntry(entry *scaffold.Entry) string {
	switch {
	case entry.WhyLeftOut != "":
		return "left out: " + entry.WhyLeftOut
	case entry.IsGuess:
		return "workspace " + entry.Workspace + " is a guess"
	case entry.NeverApplied():
		return "never applied"
	case !entry.IsRead:
		return "not read"
	}
	return count(len(entry.Values), "output")
}

func count(number int, noun string) string {
	if number == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", number, noun)
}

// troubles says what could not be looked at, and why. One cause often fails every state, so each is given once.
func troubles(project scaffold.Project) string {
	const maxCauses = 5

	var causes []string
	isSaid := map[string]bool{}
	say := func(subject string, err error) {
		cause := err.Error()
		if hint := fault.HintOf(err, fault.AsKey); hint != "" {
			cause += "; " + hint
		}
		if !isSaid[cause] {
			causes, isSaid[cause] = append(causes, subject+cause), true
		}
	}

	isOffline := false
	for _, entry := range entriesOf(project) {
		switch unlisted := entry.Unlisted(); {
		case errors.Is(entry.Err, load.ErrOffline), entry.Err == nil && !entry.IsRead:
			isOffline = true
		case entry.Err != nil && entry.Location == "" && !entry.IsGuess:
			say("Could not find a state: ", entry.Err)
		case entry.Err != nil && !entry.NeverApplied() && !entry.IsGuess:
			say("Could not read "+entry.Location+": ", entry.Err)
		case unlisted != nil:
			say("Could not list the workspaces of "+entry.Path+": ", unlisted)
		}
	}
	for _, file := range project.Files {
		if file.Hosts.Err != nil {
			say(file.Path+" gives no inventory yet: ", file.Hosts.Err)
		}
	}

	mayHaveHosts := func(file *scaffold.File) bool { return !file.Hosts.IsKnown || file.Hosts.Count > 0 }
	if len(project.Files) > 0 && !slices.ContainsFunc(project.Files, mayHaveHosts) {
		causes = append(causes, "No hosts were found. The comment on `hosts` in each file shows how to name them.")
	}

	if len(causes) > maxCauses {
		causes = append(causes[:maxCauses], fmt.Sprintf("And %d more, which `tfout states` shows.", len(causes)-maxCauses))
	}
	if isOffline {
		causes = append(causes,
			"No store was asked, so this does not show workspaces, hosts, or stacks that were never applied.")
	}

	var text string
	for _, cause := range causes {
		text += "\n" + harmless(cause)
	}
	if text != "" {
		text += "\n"
	}
	return text
}

func describeOutcome(file *scaffold.File, outcome scaffold.Outcome) string {
	hosts := ""
	if file.Hosts.IsKnown {
		hosts = " (" + count(file.Hosts.Count, "host") + ")"
	}

	switch outcome {
	case scaffold.Written:
		return "wrote " + file.Path + hosts
	case scaffold.Unchanged:
		return file.Path + " is up to date" + hosts
	}
	return "kept " + file.Path + ", which differs from what --print shows"
}

// nextCommand suggests a play only if there is a playbook, and not on production if there is a choice.
func nextCommand(project scaffold.Project) string {
	inventory := "tfout.yml"
	if len(project.Files) > 1 {
		at := slices.IndexFunc(project.Files, func(file *scaffold.File) bool { return !file.MayBeProduction() })
		inventory = filepath.Dir(project.Files[max(at, 0)].Path)
	}

	for _, playbook := range []string{"site.yml", "site.yaml", "playbook.yml", "playbook.yaml"} {
		if fileio.Exists(playbook) {
			return "ansible-playbook -i " + inventory + " " + playbook
		}
	}
	return "ansible-inventory -i " + inventory + " --graph"
}
