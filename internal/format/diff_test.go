package format

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/change"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/testkit"
)

func TestAStatesTextStaysTextInMarkdown(t *testing.T) {
	for text, want := range map[string]string{
		"[a](b) @ann <img> #1": "`[a](b) @ann <img> #1`",
		"a|b":                  "`a\\|b`",
		`a\|b`:                 "`a\\u005c\\|b`",
		"`a`` ![x](y)":         "``` `a`` ![x](y) ```",
	} {
		table := MarkdownTable([][]Cell{{word("Name")}, {data(text)}}, strings.TrimSpace)
		testkit.Equal(t, table, "| Name |\n|---|\n| "+want+" |\n")
	}
}

func TestADifferenceAsATableAndAsJSON(t *testing.T) {
	long := strings.Repeat("x", 200)
	old, moved := &change.Host{
		Name:      "a",
		Reference: "vm.a",
		Type:      "vm",
	}, &change.Host{
		Name:      "b",
		Reference: "vm.b",
		Type:      "vm",
	}
	d := change.Difference{
		Outputs: []change.Value{
			{Name: "long", Kind: change.Changed, Before: jsonvalue.Quote(long + "1"), After: jsonvalue.Quote(long + "2")},
			{Name: "number", Kind: change.Added, After: json.RawMessage("9007199254740993")},
			{Name: "secret", Kind: change.Changed, IsSecret: true, IsUnknown: true},
		},
		Hosts: []change.HostChange{
			{Kind: change.Updated, Then: old, Now: moved, GroupsAdded: []string{"db"}},
			{Kind: change.Gone, Then: old}, {Kind: change.Created, Now: moved}, {Kind: change.Replaced, Then: old, Now: old},
		},
	}

	var lines []string
	for _, table := range DiffTables(d) {
		for _, row := range PlainTable(table) {
			lines = append(lines, strings.Join(row, "|"))
		}
	}
	testkit.Equal(t, lines, []string{
		"OUTPUT|CHANGE|BEFORE|AFTER", `long|changed|...` + long[:20] + `1"|...` + long[:20] + `2"`,
		"number|added||9007199254740993", "secret|changed|(sensitive)|(known after apply)",
		"HOST|CHANGE|WHAT|BEFORE|AFTER", "b|updated|name|a|b", "||reference|vm.a|vm.b", "||groups||db",
		"a|gone|reference|vm.a|", "b|created|reference||vm.b", "a|replaced|||",
	})

	testkit.Has(
		t,
		string(testkit.Must(DiffJSON(d))),
		`"after": 9007199254740993`,
		long+"1",
		`"previous_name": "a"`,
		`"unknown": true`,
	)
	testkit.Equal(t, string(testkit.Must(DiffJSON(change.Difference{}))), "{\n  \"hosts\": [],\n  \"outputs\": []\n}\n")
}
