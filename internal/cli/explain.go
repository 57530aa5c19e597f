package cli

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/inventory"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/secrets"
)

// explainInventory returns the tables of `inventory --explain`.
func explainInventory(built app.Inventory, c config.Config) string {
	var sections []string
	if len(built.Inventory.Hosts) == 0 {
		sections = append(sections, escapeControls(strings.Join(noHostAdvice(built), "\n"), "\n")+"\n")
	}

	tables := [][][]string{
		hostRows(built), jumpRows(built), noteRows(built), passedOverRows(built), lookalikeRows(built),
		variableRows(built),
	}

	// Nothing is shortened: a group's whole name is what the reader came for.
	const anyWidth = 0
	for _, rows := range tables {
		if len(rows) > 1 {
			sections = append(sections, renderTable(rows, anyWidth))
		}
	}

	isForPlays := func(value *estate.Value) bool { return secrets.Gate{}.Allows(value, secrets.Used) }
	if c.FileNamesPlugin && slices.ContainsFunc(built.Withheld, isForPlays) {
		sections = append(sections, "a play gets what is withheld here, except where the file says `sensitive: false`\n")
	}
	if c.NeedsPlugin != nil {
		sections = append(sections,
			"compose, groups and keyed_groups are applied by the inventory plugin, and are not shown here\n")
	}
	if c.PassedOverFile {
		sections = append(sections, config.PassedOverAdvice(fault.AsFlag)+"\n")
	}
	if c.File != "" && !c.FileNamesPlugin {
		sections = append(sections,
			"before you give the config file to Ansible with -i, add the line `plugin: "+config.InventoryPlugin+"`\n")
	}
	return strings.Join(sections, "\n")
}

// originIn names the state too, where there are several.
func originIn(built app.Inventory, state, origin string) string {
	if len(built.States) > 1 {
		return state + ": " + origin
	}
	return origin
}

func hostRows(built app.Inventory) [][]string {
	groupsOf := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(built.Inventory.Groups)) {
		for _, host := range built.Inventory.Groups[name].Hosts {
			groupsOf[host] = append(groupsOf[host], name)
		}
	}

	rows := [][]string{{"HOST", "ADDRESS", "GROUPS", "ORIGIN"}}
	byHost := func(a, b inventory.Origin) int { return strings.Compare(a.Host, b.Host) }
	for _, origin := range slices.SortedFunc(slices.Values(built.Origins), byHost) {
		rows = append(rows, []string{
			origin.Host, jsonvalue.Text(built.Inventory.Hosts[origin.Host]["ansible_host"]),
			strings.Join(slices.Compact(groupsOf[origin.Host]), ", "), originIn(built, origin.State.Label(), origin.Place),
		})
	}
	return rows
}

func jumpRows(built app.Inventory) [][]string {
	rows := [][]string{{"HOST", "REACHED THROUGH"}}
	for _, name := range slices.Sorted(maps.Keys(built.Routes)) {
		if through := built.Routes[name].Through; through != "" {
			rows = append(rows, []string{name, through})
		}
	}
	return rows
}

func noteRows(built app.Inventory) [][]string {
	var rows [][]string
	for _, origin := range built.Origins {
		for _, text := range origin.Notes {
			rows = append(rows, []string{origin.Host, text})
		}
	}

	slices.SortStableFunc(rows, func(a, b []string) int { return strings.Compare(a[0], b[0]) })
	return append([][]string{{"HOST", "NOTE"}}, rows...)
}

func lookalikeRows(built app.Inventory) [][]string {
	rows := [][]string{{"UNKNOWN TYPE", "COUNT", "A RULE TO START FROM, UNDER hosts:"}}
	for _, lookalike := range built.Lookalikes {
		rows = append(rows, []string{lookalike.Type, strconv.Itoa(lookalike.Count), "- " + lookalike.Rule})
	}
	return rows
}

func passedOverRows(built app.Inventory) [][]string {
	rows := [][]string{{"PASSED OVER", "WHY"}}
	for _, passed := range built.PassedOver {
		rows = append(rows, []string{originIn(built, passed.State, passed.Origin), passed.Reason})
	}
	return rows
}

func variableRows(built app.Inventory) [][]string {
	rows := [][]string{{"OUTPUT OR VARIABLE", "CHANGE"}}
	for _, value := range built.Withheld {
		rows = append(rows, []string{value.String(), "withheld, since it " + value.Marks.Reason().String()})
	}
	for _, rename := range built.Renamed {
		rows = append(rows, []string{rename.Output, "renamed to " + rename.Variable})
	}
	return rows
}

// explainHost returns the tables of `inventory --explain --host`.
func explainHost(built app.Inventory, name string) string {
	const maxValueWidth = 60

	built.Origins = slices.DeleteFunc(slices.Clone(built.Origins), func(o inventory.Origin) bool { return o.Host != name })
	rows := [][]string{{"VARIABLE", "VALUE", "FROM"}}
	byName := func(a, b inventory.Variable) int { return strings.Compare(a.Name, b.Name) }
	for _, variable := range slices.SortedStableFunc(slices.Values(built.Variables), byName) {
		value := "<sensitive>"
		if variable.Value != nil {
			value = shorten(escapeControls(jsonvalue.Text(variable.Value), ""), maxValueWidth)
		}
		rows = append(rows, []string{variable.Name, value, variable.From})
	}

	text := renderTable(hostRows(built), 0) + "\n" + renderTable(rows, 0)
	for _, note := range built.Origins[0].Notes {
		text += "\n" + escapeControls(note, "") + "\n"
	}
	return text
}
