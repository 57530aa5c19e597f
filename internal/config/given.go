package config

import (
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/config/document"
)

// given is what one layer says of one option. The zero value says nothing.
type given[T any] struct {
	value T
	// origin is where it was written, and file the config file that has it, if any.
	origin, file string
	isGiven      bool
}

// first returns the first that is given. The order of its arguments is a rule of precedence.
func first[T any](strongestFirst ...given[T]) given[T] {
	for _, option := range strongestFirst {
		if option.isGiven {
			return option
		}
	}
	return given[T]{}
}

// reader reads an option's value into a layer.
type reader func(*Layer, document.Node) error

// into returns the reader that parses a value into one field. The field counts as given even if that fails.
func into[T any](field func(*Layer) *given[T], parse func(document.Node) (T, error)) reader {
	return func(l *Layer, node document.Node) error {
		value, err := parse(node)
		*field(l) = given[T]{value: value, origin: node.Position(), file: l.file, isGiven: true}
		return err
	}
}

// oneOf returns a parser for a choice among words. It gives the word's place among them.
func oneOf[T ~int](choices []string) func(document.Node) (T, error) {
	return func(node document.Node) (T, error) {
		text, err := parseChoice(node, choices)
		return T(slices.Index(choices, text)), err
	}
}

func parseChoice(node document.Node, choices []string) (string, error) {
	text, err := node.Text()
	if err == nil && !slices.Contains(choices, text) {
		return "", node.Errorf("expected one of %s", strings.Join(choices, ", "))
	}
	return text, err
}
