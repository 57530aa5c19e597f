package config

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/contract"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// Typed is a Go caller's options, as package tfout describes them. A zero value is not given.
type Typed struct {
	Source, Backend, Workspace, At, Lineage, IfLocked string
	BackendConfig                                     map[string]any
	BackendConfigFiles                                []string
	Expect                                            map[string]string
	AllowEmpty, Verify, AllowCommands                 bool
	Timeout                                           time.Duration
}

// FromTyped checks a Go caller's options.
func FromTyped(t Typed) (Layer, error) {
	layer := Layer{
		backend: ifSet(t.Backend, "backend"), workspace: ifSet(t.Workspace, "workspace"),
		lineage: ifSet(t.Lineage, "lineage"), timeout: ifSet(t.Timeout, "timeout"),
		allowEmpty: ifSet(t.AllowEmpty, "allow_empty"), verify: ifSet(t.Verify, "verify"),
		// A false here beats the variable, so that a program runs commands only if it says so.
		allowCommands: given[bool]{value: t.AllowCommands, isGiven: true},
	}
	if t.Timeout < 0 {
		return Layer{}, fault.Usage("timeout: expected a duration above zero")
	}

	var err error
	if t.Source != "" || t.Backend == "" {
		err = layer.readSource(document.FromFlag("source", t.Source))
	}
	if t.At != "" {
		err = cmp.Or(err, readAt(&layer, document.FromFlag("at", t.At)))
	}
	if t.IfLocked != "" {
		err = cmp.Or(err, readIfLocked(&layer, document.FromFlag("if_locked", t.IfLocked)))
	}
	return layer, cmp.Or(err, layer.addTypedSettings(t), layer.addTypedExpectations(t.Expect))
}

func ifSet[T comparable](value T, origin string) given[T] {
	var zero T
	return given[T]{value: value, origin: origin, isGiven: value != zero}
}

func (l *Layer) addTypedSettings(t Typed) error {
	const origin = "backend_config"
	for _, file := range t.BackendConfigFiles {
		if file == "" {
			return fault.Usage("%s: a file's name is empty", origin)
		}
		l.overrides = append(l.overrides, workdir.Override{File: file, Origin: origin})
	}

	for _, name := range slices.Sorted(maps.Keys(t.BackendConfig)) {
		if err := workdir.CheckName(name); err != nil {
			return fault.Usage("%s: %w", origin, err)
		}
		l.overrides = append(l.overrides, workdir.Override{Name: name, Value: t.BackendConfig[name], Origin: origin})
	}
	return checkNoneIsEmpty(l.overrides, origin)
}

func (l *Layer) addTypedExpectations(types map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(types)) {
		expected, err := contract.ParseExpectation(name, types[name])
		if err != nil {
			return fault.Usage("expect.%s: %w", name, err)
		}
		l.expect = append(l.expect, expected)
	}
	return nil
}
