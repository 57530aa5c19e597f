package format

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tfout/tfout/internal/change"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file writes a difference. Package change has already taken the secrets out.

type valueJSON struct {
	Name      string          `json:"name"`
	Change    change.Kind     `json:"change"`
	Before    json.RawMessage `json:"before,omitempty"`
	After     json.RawMessage `json:"after,omitempty"`
	Sensitive bool            `json:"sensitive,omitempty"`
	Unknown   bool            `json:"unknown,omitempty"`
}

type hostJSON struct {
	Name              string      `json:"name"`
	Change            change.Kind `json:"change"`
	Reference         string      `json:"reference"`
	PreviousName      string      `json:"previous_name,omitempty"`
	PreviousReference string      `json:"previous_reference,omitempty"`
	Variables         []valueJSON `json:"variables,omitempty"`
	GroupsAdded       []string    `json:"groups_added,omitempty"`
	GroupsRemoved     []string    `json:"groups_removed,omitempty"`
}

// DiffJSON returns the lists outputs and hosts.
func DiffJSON(d change.Difference) ([]byte, error) {
	hosts := make([]hostJSON, len(d.Hosts))
	for i, c := range d.Hosts {
		hosts[i] = hostJSON{
			Name: c.Name(), Change: c.Kind, Reference: cmp.Or(c.Now, c.Then).Reference,
			Variables: valuesJSON(c.Variables), GroupsAdded: c.GroupsAdded, GroupsRemoved: c.GroupsRemoved,
		}
		hosts[i].PreviousName, hosts[i].PreviousReference = previous(c)
	}
	return jsonvalue.Indent(jsonvalue.Encode(map[string]any{"outputs": valuesJSON(d.Outputs), "hosts": hosts}))
}

func valuesJSON(values []change.Value) []valueJSON {
	list := make([]valueJSON, len(values))
	for i, v := range values {
		list[i] = valueJSON{v.Name, v.Kind, v.Before, v.After, v.IsSecret, v.IsUnknown}
	}
	return list
}

// previous returns the name and the reference that a host had, where those were others.
func previous(c change.HostChange) (name, reference string) {
	if c.Then == nil || c.Now == nil {
		return "", ""
	}

	if c.Then.Name != c.Name() {
		name = c.Then.Name
	}
	if c.Then.Reference != c.Now.Reference && c.Then.Type != "" {
		reference = c.Then.Reference
	}
	return name, reference
}

// Cell is one cell of a table. IsData is true if its text is from a state, and false for tfout's own words.
type Cell struct {
	Text   string
	IsData bool
}

func word(text string) Cell { return Cell{Text: text} }

func data(text string) Cell { return Cell{Text: text, IsData: text != ""} }

// DiffTables returns a table of the outputs and one of the hosts, if they have any rows.
func DiffTables(d change.Difference) (tables [][][]Cell) {
	outputs := [][]Cell{{word("Output"), word("Change"), word("Before"), word("After")}}
	for _, v := range d.Outputs {
		before, after := valueCells(v)
		outputs = append(outputs, []Cell{data(v.Name), word(string(v.Kind)), before, after})
	}

	hosts := [][]Cell{{word("Host"), word("Change"), word("What"), word("Before"), word("After")}}
	for _, c := range d.Hosts {
		start := []Cell{data(c.Name()), word(string(c.Kind))}
		for _, detail := range hostDetails(c) {
			hosts, start = append(hosts, slices.Concat(start, detail)), []Cell{{}, {}}
		}
	}
	return slices.DeleteFunc([][][]Cell{outputs, hosts}, func(table [][]Cell) bool { return len(table) == 1 })
}

// valueCells shows JSON, so that "1" and 1 can be told apart. A long value starts near where the two first differ.
func valueCells(v change.Value) (before, after Cell) {
	shared := 0
	for shared < min(len(v.Before), len(v.After)) && v.Before[shared] == v.After[shared] {
		shared++
	}
	before, after = data(excerpt(v.Before, shared)), data(excerpt(v.After, shared))

	if v.IsSecret && v.Kind != change.Added {
		before = word("(sensitive)")
	}
	if v.IsSecret && v.Kind != change.Removed {
		after = word("(sensitive)")
	}
	if v.IsUnknown {
		after = word("(known after apply)")
	}
	return before, after
}

func excerpt(value []byte, around int) string {
	const maxLength, leadIn = 100, 20

	text, before := []rune(string(value)), ""
	if start := utf8.RuneCount(value[:min(around, len(value))]) - leadIn; len(text) > maxLength && start > 0 {
		text, before = text[start:], "..."
	}
	if len(text) > maxLength {
		return before + string(text[:maxLength]) + "..."
	}
	return before + string(text)
}

// hostDetails returns at least one row of what, before and after.
func hostDetails(c change.HostChange) (rows [][]Cell) {
	switch {
	case c.Then == nil || c.Kind == change.Created:
		return [][]Cell{{word("reference"), {}, data(c.Now.Reference)}}
	case c.Kind == change.Gone:
		return [][]Cell{{word("reference"), data(c.Then.Reference), {}}}
	}

	name, reference := previous(c)
	if name != "" {
		rows = append(rows, []Cell{word("name"), data(name), data(c.Name())})
	}
	if reference != "" {
		rows = append(rows, []Cell{word("reference"), data(reference), data(c.Now.Reference)})
	}
	for _, v := range c.Variables {
		before, after := valueCells(v)
		rows = append(rows, []Cell{data(v.Name), before, after})
	}
	if len(c.GroupsAdded)+len(c.GroupsRemoved) > 0 {
		removed, added := strings.Join(c.GroupsRemoved, ", "), strings.Join(c.GroupsAdded, ", ")
		rows = append(rows, []Cell{word("groups"), data(removed), data(added)})
	}

	if len(rows) == 0 {
		return [][]Cell{{{}, {}, {}}}
	}
	return rows
}

// PlainTable returns the cells' text, with the headings in capitals.
func PlainTable(table [][]Cell) [][]string {
	rows := make([][]string, len(table))
	for i, row := range table {
		for _, cell := range row {
			if i == 0 {
				cell.Text = strings.ToUpper(cell.Text)
			}
			rows[i] = append(rows[i], cell.Text)
		}
	}
	return rows
}
