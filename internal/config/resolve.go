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
	// NeedsPlugin is the error for an inventory script whose config file has keys that it cannot apply.
	NeedsPlugin error

	// File is the config file that was read, if any.
	File string
	// FileNamesPlugin is true if it has the `plugin` line that Ansible looks for.
	FileNamesPlugin bool
	// PassedOverFile is true if ./tfout.yml is there and was not read. The caller of Resolve sets it.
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

// Layers are the origins of one call's options. File is the zero value if there is no config file.
type Layers struct{ Call, File, Env Layer }

// Resolve applies the rules of precedence. In general the call beats the file, and an entry under `states` beats
// both; the functions below give the exceptions.
func Resolve(layers Layers, defaults Defaults) (Config, error) {
	if err := layers.firstMistake(); err != nil {
		return Config{}, err
	}
	if defaults.ForGroup {
		if err := layers.File.checkForGroup(); err != nil {
			return Config{}, err
		}
	}

	config := Config{
		Filter: estate.Filter{
			Attributes: layers.top("attributes").attributes,
			Expect:     slices.Concat(layers.File.expect, layers.Call.expect),
			Only:       layers.top("only").only,
			Exclude:    layers.top("exclude").exclude,
			Release:    layers.top("release").release,
		},
		Timeout:   cmp.Or(layers.top("timeout").timeout, defaultTimeout),
		Namespace: layers.top("namespace").namespace,
		Wrapped:   layers.Call.wrapped,
		Cacheable: layers.Call.cacheable,
		Hosts: hostrule.Plan{
			Rules:       layers.top("hosts").rules,
			Prefer:      layers.top("address").address,
			GroupBy:     layers.top("group_by").groupBy,
			AllMachines: layers.top("machines").allMachines,
		},
		NeedsPlugin:     layers.File.needsPlugin,
		File:            layers.File.file,
		FileNamesPlugin: layers.File.has("plugin"),
		Notes:           slices.Clone(layers.File.notes),
		Use:             defaults.Use,

		MayReleaseHostVariables: !layers.Call.has("release") && layers.File.isForInventory(),
	}
	if from := layers.top("prefix"); from.has("prefix") {
		config.Prefix = new(from.prefix)
	}
	config.AllowCommands = layers.Env.allowCommands
	if layers.Call.has("allow_commands") {
		config.AllowCommands = layers.Call.allowCommands
	}
	if layers.variableDisplacesFile() {
		config.Notes = append(config.Notes, note.New(note.Warning,
			"%s is set, so the states that %s names are not read; unset it to read them", stateVariable, config.File))
	}

	states, err := layers.states(defaults)
	if err != nil {
		return Config{}, fault.Mark(fault.ErrUsage, err)
	}
	config.States = states
	return config, nil
}

// top returns the call if it gives an option, and else the file.
func (ls *Layers) top(option string) *Layer {
	if ls.Call.has(option) {
		return &ls.Call
	}
	return &ls.File
}

// closest returns an entry if it gives an option, and else what top does.
func (ls *Layers) closest(entry *Layer, option string) *Layer {
	if entry.has(option) {
		return entry
	}
	return ls.top(option)
}

// variableNamesState is true if the state is TFOUT_STATE's.
func (ls *Layers) variableNamesState() bool { return !ls.Call.namesState() && ls.Env.has("source") }

func (ls *Layers) variableDisplacesFile() bool {
	return ls.variableNamesState() && slices.ContainsFunc(stateOptions, ls.File.has)
}

// stateOptions are the config file's keys that name states.
var stateOptions = []string{"source", "states", "backend"}

// firstMistake passes over those in options that a stronger layer overrides.
func (ls *Layers) firstMistake() error {
	inEnv := ls.Env.firstMistake(func(option string) bool { return option == "source" && ls.variableNamesState() })
	inFile := ls.File.firstMistake(func(option string) bool {
		switch {
		case option == pinsOption:
			return ls.variableNamesState()
		case slices.Contains(stateOptions, option):
			return !ls.Call.namesState() && !ls.variableNamesState()
		}
		// The call's backend settings and expectations add to the file's.
		return option == "backend_config" || option == "expect" || !ls.Call.has(option)
	})
	return cmp.Or(inEnv, inFile)
}

func (l *Layer) firstMistake(isUsed func(option string) bool) error {
	for _, found := range l.mistakes {
		if isUsed(found.option) {
			return found.err
		}
	}
	return nil
}

func (l *Layer) isForInventory() bool {
	return slices.ContainsFunc(inventoryOptions(), func(option Option) bool { return l.has(option.Name) })
}

// checkForGroup holds a file to what the vars plugin can do with it.
func (l *Layer) checkForGroup() error {
	keys := []string{"group"}
	for _, option := range inventoryOptions() {
		keys = append(keys, option.Name)
	}

	for _, layer := range append([]Layer{*l}, l.states...) {
		if at := slices.IndexFunc(keys, layer.has); at >= 0 {
			return fault.Hint(fault.Usage("%s: this key is for an inventory", layer.origins[keys[at]]),
				"this file only gives variables, to the group that it is named after")
		}
	}
	if !l.namesState() {
		return fault.Hint(fault.Usage("%s names no state", l.file), "give it source, states or backend")
	}
	return nil
}
