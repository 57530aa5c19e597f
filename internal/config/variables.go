package config

import (
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// This file reads `var` and `var_file`.

func (l *Layer) readVariableFiles(node document.Node) error {
	if node.IsBlank() {
		return fault.Hint(node.Errorf("cannot be empty"), fault.UnsetVariable)
	}

	var files []workdir.Override
	for _, item := range node.Items() {
		path, err := item.NameText()
		if err != nil {
			return err
		}
		files = append(files, workdir.Override{File: path, Dir: l.dir(), IsVariable: true, Origin: node.Position()})
	}

	// The order of a map's keys means nothing, so a layer's files always come before its `var`.
	l.overrides = append(files, l.overrides...)
	return nil
}

func (l *Layer) readVariables(node document.Node) error {
	for _, item := range node.Items() {
		if !item.IsMap() {
			continue
		}

		// In {phrase:secret}, with no space, the value is part of the key, which a later error would quote.
		members, _ := item.Members(nil)
		if slices.ContainsFunc(members, func(member document.Member) bool { return workdir.CheckName(member.Key) != nil }) {
			return errNoVariableName(node)
		}
	}

	return eachPair(node, "NAME=VALUE", func(at document.Node, name, value string) error {
		name = strings.TrimSpace(name)
		switch {
		case name == "" || workdir.CheckName(name) != nil:
			return errNoVariableName(node)
		case value == "":
			return fault.Hint(at.Errorf("%s is empty", name), fault.UnsetVariable)
		}

		l.noteJinja(at)
		l.overrides = append(l.overrides,
			workdir.Override{Name: name, Value: value, IsVariable: true, Origin: node.Position()})
		return nil
	})
}

// errNoVariableName quotes nothing, since the text may be a passphrase.
func errNoVariableName(node document.Node) error {
	return fault.Hint(node.Errorf("expected a variable's name and its value"),
		"write NAME=VALUE, or in YAML, NAME: VALUE with a space after the colon")
}
