package config

import (
	"cmp"
	"slices"
	"time"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/internal/secrets"
)

const defaultTimeout = 60 * time.Second

// Config is all that one call asks for.
type Config struct {
	States []load.Spec
	// Filter applies to the outputs of all the states, after each state's own.
	Filter estate.Filter
	// MayReleaseHostVariables is true if `release` is that of an inventory's file, so that it need not name an output.
	MayReleaseHostVariables bool
	// Use is what the front end does with the outputs.
	Use secrets.Use

	Timeout       time.Duration
	AllowCommands bool

	// Prefix is nil if none was given, which for a shell differs from an empty one.
	Prefix             *string
	Namespace          string
	Wrapped, Cacheable bool

	Hosts hostrule.Plan
	// ExplainHost is the host that `inventory --explain --host` asks about.
	ExplainHost string
	// Since and Plans are what an inventory or a diff compares the states with.
	Since []Base
	Plans []PlanFile
	// SinceVariable and PlanVariable name the environment variable that gave each, if one did.
	SinceVariable, PlanVariable string
	// NeedsPlugin is the error for an inventory script whose config file has keys that it cannot apply.
	NeedsPlugin error

	// File is the config file that was read, if any.
	File string
	// FileNamesPlugin is true if it has the `plugin` line that Ansible looks for.
	FileNamesPlugin bool
	// PassedOverFile is true if ./tfout.yml is there, and does not apply in full.
	PassedOverFile bool
	Notes          []note.Note
}

// PrefixOr returns the prefix that was given, or else fallback.
func (c Config) PrefixOr(fallback string) string {
	if c.Prefix == nil {
		return fallback
	}
	return *c.Prefix
}

// HasContract is true if anything is expected of an output.
func (c Config) HasContract() bool {
	hasOwn := func(state load.Spec) bool { return len(state.Expect) > 0 }
	return len(c.Filter.Expect) > 0 || slices.ContainsFunc(c.States, hasOwn)
}

// ReadsStdin reports whether any state comes from standard input.
func (c Config) ReadsStdin() bool {
	return slices.ContainsFunc(c.States, func(state load.Spec) bool { return state.Source == load.Stdin })
}

// Layers are the origins of one call's options. File is the zero value if there is no config file. Nearby is then
// ./tfout.yml, if that is there and something else names the states.
type Layers struct{ Call, File, Nearby, Env Layer }

// Resolve applies the rules of precedence. In general the call beats the file, and an entry under `states` beats
// both; the functions below give the exceptions.
func Resolve(layers Layers, defaults Defaults) (Config, error) {
	if err := cmp.Or(layers.checkVariableAgrees(), layers.firstMistake(defaults)); err != nil {
		return Config{}, err
	}
	if defaults.ForGroup {
		if err := layers.File.checkForGroup(); err != nil {
			return Config{}, err
		}
	}

	call, file := &layers.Call, &layers.File
	config := Config{
		Filter: estate.Filter{
			Attributes: first(call.attributes, file.attributes).value,
			Expect:     slices.Concat(file.expect, call.expect),
			Only:       first(call.only, file.only).value,
			Exclude:    first(call.exclude, file.exclude).value,
			Release:    first(call.release, file.release).value,
		},
		MayReleaseHostVariables: !call.release.isGiven && file.has(isForInventory),
		Use:                     defaults.Use,

		Timeout:       cmp.Or(first(call.timeout, file.timeout).value, defaultTimeout),
		AllowCommands: first(call.allowCommands, layers.Env.allowCommands).value,
		Namespace:     first(call.namespace, file.namespace).value,
		Wrapped:       call.wrapped.value,
		Cacheable:     call.cacheable.value,
		Hosts: hostrule.Plan{
			Rules:         first(call.rules, file.rules).value,
			Prefer:        first(call.address, file.address).value,
			GroupBy:       first(call.groupBy, file.groupBy).value,
			InExpressions: file.inExpressions,
			KeysByMachine: first(call.hostKeys, file.hostKeys).value == keysByMachine,
			Machines:      first(call.machines, file.machines).value,
		},

		Since: first(call.since, layers.Env.since, file.since).value,
		Plans: first(call.plans, layers.Env.plans, file.plans).value,

		SinceVariable: decidingVariable(call.since, layers.Env.since),
		PlanVariable:  decidingVariable(call.plans, layers.Env.plans),

		NeedsPlugin:     file.needsPlugin,
		File:            file.file,
		PassedOverFile:  layers.Nearby.file != "",
		FileNamesPlugin: file.plugin.isGiven,
		Notes:           slices.Clone(file.notes),
	}
	if prefix := first(call.prefix, file.prefix); prefix.isGiven {
		config.Prefix = &prefix.value
	}

	states, err := layers.states(defaults)
	if err != nil {
		return Config{}, fault.Mark(fault.ErrUsage, err)
	}
	config.States = states
	return config, nil
}

// variableNamesState is true if the state is TFOUT_STATE's.
func (ls *Layers) variableNamesState() bool {
	return !ls.Call.namesState() && ls.Env.source.isGiven && !ls.File.has(namesState)
}

// checkVariableAgrees refuses TFOUT_STATE beside a file that names other states, since either may be the one that was
// forgotten.
func (ls *Layers) checkVariableAgrees() error {
	if ls.Call.namesState() || !ls.Env.source.isGiven || !ls.File.has(namesState) {
		return nil
	}

	entries, _ := ls.File.entries()
	if !slices.ContainsFunc(entries, func(entry Layer) bool { return !isSamePlace(&entry, &ls.Env) }) && len(entries) > 0 {
		return nil
	}
	return fault.Hint(fault.Usage("%s is set, and %s names other states", stateVariable, ls.File.file),
		"unset "+stateVariable+", or give the source on the command line")
}

func namesState(option Option) bool     { return option.namesState }
func isForInventory(option Option) bool { return option.isForInventory }

// firstMistake passes over those in options that a stronger layer overrides.
func (ls *Layers) firstMistake(defaults Defaults) error {
	isSetIn := func(layer *Layer, option Option) bool {
		return layer.has(func(other Option) bool { return cmp.Or(other.overrules, other.Name) == option.Name })
	}

	inVariables := ls.Env.firstMistake(func(option Option) bool {
		return option.namesState && ls.variableNamesState() || option.compares && !isSetIn(&ls.Call, option)
	})
	return cmp.Or(inVariables, ls.File.firstMistake(func(option Option) bool {
		switch {
		case option.namesState:
			return !ls.Call.namesState()
		case option.compares && (!defaults.Compares || isSetIn(&ls.Env, option)):
			// The baseline that a file names may be the one that is about to be written.
			return false
		}
		return option.addsUp || !isSetIn(&ls.Call, option)
	}))
}

func (l *Layer) firstMistake(isUsed func(Option) bool) error {
	for _, option := range l.written {
		if option.mistake != nil && isUsed(option.Option) {
			return option.mistake
		}
	}
	return nil
}

// checkForGroup holds a file to what the vars plugin can do with it.
func (l *Layer) checkForGroup() error {
	for _, layer := range append([]Layer{*l}, l.states...) {
		if option, isFound := layer.find(isForInventory); isFound {
			return fault.Hint(fault.Usage("%s: this key is for an inventory", option.origin),
				"this file only gives variables, to the group that it is named after")
		}
	}
	if !l.namesState() {
		return fault.Hint(fault.Usage("%s names no state", l.file), "give it source, states or backend")
	}
	return nil
}
