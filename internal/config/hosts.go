package config

import (
	"slices"

	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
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

func parseGroupBy(node document.Node) (paths []jsonvalue.Path, err error) {
	texts, err := parseNames(node)
	if err != nil {
		return nil, err
	}

	for _, text := range texts {
		parsed, err := hostrule.ParsePath(document.FromFlag(node.Position(), text))
		if err != nil {
			return nil, err
		}
		paths = append(paths, parsed)
	}
	return paths, nil
}
