// Package estatekit makes states as package load would give them, for the tests of the stages after it.
package estatekit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/outputs"
)

// Read parses a state's text, and shows its resources to the visitors. It is called after the entry, or else s.
func Read(entry estate.Entry, text string, visitors ...estate.Visitor) *estate.State {
	var options outputs.Options
	if len(visitors) > 0 {
		options.Visit = func(resource outputs.Resource) (err error) {
			for _, visitor := range visitors {
				if visitor.Want(resource.Type, resource.Name) {
					err = cmp.Or(err, visitor.Visit(resource))
				}
			}
			return err
		}
	}
	parsed := testkit.Must(outputs.Read(strings.NewReader(text), options))

	location := cmp.Or(entry.Ref().String(), "s")
	state := &estate.State{Entry: entry, Location: location, Identity: location + text, Visitors: visitors}
	state.Values, state.OutputsOnly = estate.NewValues(state, parsed.Outputs...), parsed.OutputsOnly
	return state
}

// With returns a state that has an output for each NAME=JSON. One whose name starts with ! is sensitive.
func With(entry estate.Entry, values ...string) *estate.State {
	entries := map[string]json.RawMessage{}
	for _, text := range values {
		name, value, _ := strings.Cut(text, "=")
		name, isSensitive := strings.CutPrefix(name, "!")
		entries[name] = fmt.Appendf(nil, `{"value":%s,"sensitive":%t}`, value, isSensitive)
	}
	return Read(entry, `{"version":4,"serial":1,"lineage":"l","outputs":`+testkit.Encode(entries)+`,"resources":[]}`)
}

// Named is With for a state that has only a name, which may be empty.
func Named(name string, values ...string) *estate.State {
	return With(estate.Entry{Name: name}, values...)
}

// Numbered returns the states as separate entries of one call.
func Numbered(states ...*estate.State) []*estate.State {
	for i, state := range states {
		state.Number = i
	}
	return states
}

// Names joins the values' names with spaces.
func Names(values []*estate.Value) string {
	var names []string
	for _, value := range values {
		names = append(names, value.String())
	}
	return strings.Join(names, " ")
}
