package config

import (
	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/config/hostrule"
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

func parseMachines(node document.Node) (isAll bool, err error) {
	text, err := node.Text()
	if err == nil && text != "all" && text != "default" {
		return false, node.Errorf("expected all or default")
	}
	return text == "all", err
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
