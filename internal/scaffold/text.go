package scaffold

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tfout/tfout/internal/fileio"
)

// This file writes a config file's text. All that comes from a repository or a state is quoted, so that it stays text.

// Text returns the file as it is to be written.
func (f *File) Text() []byte {
	var text strings.Builder
	use := "tfout.yml"
	if f.Environment != "" {
		use = filepath.ToSlash(filepath.Dir(f.Path))
	}
	fmt.Fprintf(&text, "# Terraform's hosts and outputs, for Ansible: ansible-playbook -i %s site.yml\n", use)
	fmt.Fprintf(&text, "# `tfout inventory --explain --config %s` shows what it gives.\n", filepath.ToSlash(f.Path))
	text.WriteString("plugin: tfout.state.inventory\n")

	if first := f.Entries[0]; first.Name == "" {
		text.WriteString(indent(f.entryLines(first), "", ""))
	} else {
		fmt.Fprintf(&text, "\n# A play has each state's outputs under its name, as in %s.OUTPUT.\nstates:\n", first.Name)
		f.writeStates(&text)
	}

	for _, entry := range f.unplaced {
		fmt.Fprintf(&text, "\n# Left out, since %s:\n", entry.WhyLeftOut)
		text.WriteString(indent(f.entryLines(entry), "#   - ", "#     "))
	}
	text.WriteString(f.Hosts.text())
	return []byte(text.String())
}

func (f *File) writeStates(text *strings.Builder) {
	patterns := map[*Entry]*pattern{}
	for i, found := range f.patterns {
		for _, entry := range found.entries {
			patterns[entry] = &f.patterns[i]
		}
	}

	for _, entry := range f.Entries {
		switch found := patterns[entry]; {
		case found == nil:
			text.WriteString(indent(f.entryLines(entry), "  - ", "    "))
		case found.entries[0] == entry:
			text.WriteString(indent(f.patternLines(*found), "  - ", "    "))
		}
	}
}

func (f *File) entryLines(entry *Entry) (lines []string) {
	if entry.Name != "" {
		lines = append(lines, "name: "+scalar(entry.Name))
	}

	source := "source: " + scalar(f.pathTo(withoutGenerated(entry.Path)))
	switch {
	case entry.WhyLeftOut != "":
	case entry.stack.IsFromRecord:
		source += "  # needs `terraform init` there, with your settings"
	case f.Environment != "" && entry.Environment == "":
		source += "  # one state for all environments"
	}

	var settingsFiles []string
	for _, path := range entry.stack.SettingsFiles {
		settingsFiles = append(settingsFiles, f.pathTo(path))
	}
	lines = slices.Concat(lines, []string{source}, optionLines(settingsFiles, f.pathTo(entry.stack.VariableFile), entry))

	switch {
	case entry.NeverApplied():
		lines = append(lines, "optional: true  # never applied; take this out once it is")
	case entry.Name != "" && entry.hasNoOutputs():
		lines = append(lines, "allow_empty: true  # it has no outputs")
	}
	return lines
}

func (e *Entry) hasNoOutputs() bool { return e.IsRead && len(e.Values) == 0 }

func (f *File) patternLines(found pattern) []string {
	const maxNames = 8

	var names []string
	for _, entry := range found.entries[:min(len(found.entries), maxNames)] {
		names = append(names, entry.Name)
	}
	comment := "  # " + strings.Join(names, ", ")
	if len(found.entries) > maxNames {
		comment += fmt.Sprintf(" and %d more", len(found.entries)-maxNames)
	}

	source := "source: " + scalar(f.pathTo(found.path)) + comment
	return append([]string{source}, optionLines(found.settingsFiles, found.variableFile, found.entries[0])...)
}

func optionLines(settingsFiles []string, variableFile string, entry *Entry) (lines []string) {
	if len(settingsFiles) > 0 {
		lines = append(lines, "backend_config: "+scalarOrList(settingsFiles))
	}
	if variableFile != "" {
		lines = append(lines, "var_file: "+scalar(variableFile))
	}

	switch {
	case entry.IsGuess:
		lines = append(lines, "workspace: "+scalar(entry.Workspace)+"  # a guess, since the workspaces could not be listed")
	case entry.Workspace != "":
		lines = append(lines, "workspace: "+scalar(entry.Workspace))
	}
	return lines
}

func indent(lines []string, first, others string) string {
	return first + strings.Join(lines, "\n"+others) + "\n"
}

// pathTo is relative, so that the file can be committed. It starts at where the file really is, as .. does.
func (f *File) pathTo(path string) string {
	if path == "" {
		return ""
	}

	from := fileio.Absolute(".")
	for _, name := range splitPath(filepath.Dir(f.Path)) {
		from = fileio.Absolute(filepath.Join(from, name))
	}
	to := fileio.Join(fileio.Absolute("."), path)

	relative, err := filepath.Rel(from, to)
	switch relative = filepath.ToSlash(relative); {
	case err != nil:
		return filepath.ToSlash(to)
	case strings.HasPrefix(relative, "."), plainText().MatchString(relative):
		return relative
	}
	// Otherwise it could be read as NAME=SOURCE, the home folder or standard input.
	return "./" + relative
}

var plainText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([A-Za-z_]|\.[./]|\.$)[\w./*-]*$`) })

// scalar quotes text unless every reader of YAML takes it as it stands.
func scalar(text string) string {
	isWord := slices.Contains([]string{"null", "true", "false", "yes", "no", "on", "off", "y", "n"}, strings.ToLower(text))
	if plainText().MatchString(text) && !isWord {
		return text
	}
	return strconv.Quote(strings.ReplaceAll(text, "${", "$${"))
}

func scalarOrList(texts []string) string {
	if len(texts) == 1 {
		return scalar(texts[0])
	}
	return list(texts)
}

func list(texts []string) string {
	items := make([]string, len(texts))
	for i, text := range texts {
		items[i] = scalar(text)
	}
	return "[" + strings.Join(items, ", ") + "]"
}
