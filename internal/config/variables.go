package config

import (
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
	if node.IsBlank() {
		return fault.Hint(node.Errorf("cannot be empty"), fault.UnsetVariable)
	}

	add := func(item document.Node, name, value string) error {
		switch {
		case name == "" || workdir.CheckName(name) != nil:
			// Nothing is quoted, since it may be a passphrase.
			return fault.Hint(item.Errorf("expected a variable's name and its value"),
				"write NAME=VALUE, or in YAML, NAME: VALUE with a space after the colon")
		case value == "":
			return fault.Hint(item.Errorf("%s is empty", name), fault.UnsetVariable)
		}

		l.noteJinja(item)
		l.overrides = append(l.overrides,
			workdir.Override{Name: name, Value: value, IsVariable: true, Origin: node.Position()})
		return nil
	}

	for _, item := range node.Items() {
		if err := eachAssignment(item, add); err != nil {
			return err
		}
	}
	return nil
}

// eachAssignment reads NAME=VALUE, or a map of names to values. Text with no equals sign has no name.
func eachAssignment(item document.Node, visit func(item document.Node, name, value string) error) error {
	if item.IsMap() {
		return item.Each(nil, func(member document.Member) error {
			value, err := member.Text()
			if err != nil {
				return err
			}
			return visit(item, member.Key, value)
		})
	}

	text, err := item.RequiredText()
	if err != nil {
		return err
	}
	name, value, isPair := strings.Cut(text, "=")
	if !isPair {
		name = ""
	}
	return visit(item, strings.TrimSpace(name), value)
}
