package config

import (
	"slices"

	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
)

// This file parses the values of the inventory's options.

func parsePluginName(node document.Node) (string, error) {
	name, err := node.Text()
	if err == nil && name != InventoryPlugin {
		return "", node.Errorf("must be %s", InventoryPlugin)
	}
	return name, err
}

func parseHostsFrom(node document.Node) (rules []*hostrule.Rule, err error) {
	for _, item := range node.Items() {
		rule, err := hostrule.ParseShort(item)
		if err != nil {
			return nil, err
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func parseAddress(node document.Node) (string, error) {
	return parseChoice(node, hostrule.Preferences())
}

// parseMachines returns nil for every type.
func parseMachines(node document.Node) ([]string, error) {
	globs, err := parseNames(node)
	switch {
	case err != nil:
		return nil, err
	case len(globs) == 0:
		return nil, fault.Hint(node.Errorf("cannot be empty"), "leave it out for every type, or write `hosts: []` for none")
	case slices.Contains(globs, "all") || slices.Contains(globs, "default"):
		return nil, nil
	}
	return globs, nil
}

func parseGroupBy(node document.Node) (entries []hostrule.GroupBy, err error) {
	for _, item := range node.Items() {
		parsed, err := parseGroupByItem(item)
		if err != nil {
			return nil, err
		}
		entries = append(entries, parsed...)
	}
	return entries, nil
}

// parseGroupByItem reads a map, or paths with commas between them.
func parseGroupByItem(item document.Node) (entries []hostrule.GroupBy, err error) {
	if item.IsMap() {
		entry, err := hostrule.ParseGroupBy(item)
		return []hostrule.GroupBy{entry}, err
	}
	if _, err := item.RequiredText(); err != nil {
		return nil, err
	}

	texts, err := parseNames(item)
	for _, text := range texts {
		path, err := hostrule.ParsePath(document.FromFlag(item.Position(), text))
		if err != nil {
			return nil, err
		}
		entries = append(entries, hostrule.GroupBy{Path: path})
	}
	return entries, err
}

// readConstructed only looks for the attributes that Ansible will need. Ansible itself checks the value.
func (l *Layer) readConstructed(node document.Node) error {
	l.needsPlugin = node.Errorf("only the inventory plugin can apply this key")

	expressions := []document.Node{node}
	if node.IsList() {
		// Of an entry under keyed_groups, these two are evaluated.
		expressions = nil
		for _, item := range node.Items() {
			members, _ := item.Members(nil)
			for _, member := range members {
				if member.Key == "key" || member.Key == "parent_group" && member.HasJinja() {
					expressions = append(expressions, member.Node)
				}
			}
		}
	}

	for _, expression := range expressions {
		for _, text := range expression.WrittenTexts() {
			l.inExpressions = append(l.inExpressions, hostrule.PathsIn(text)...)
		}
	}
	return nil
}

// parseVia takes the last of a flag that was given several times.
func parseVia(node document.Node) (estate.Via, error) {
	if items := node.Items(); len(items) > 0 {
		node = items[len(items)-1]
	}
	return hostrule.ParseVia(node)
}

const keysByMachine = "by_machine"

var hostKeyChoices = []string{"by_address", keysByMachine}

func parseHostKeys(node document.Node) (string, error) { return parseChoice(node, hostKeyChoices) }
