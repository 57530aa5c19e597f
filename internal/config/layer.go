package config

import (
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// Layer is what one origin says: a call's flags or arguments, a config file, or one entry under `states`. It does
// not change once it is parsed. The zero value says nothing.
type Layer struct {
	// file is the config file's path, and is empty for a call and its entries.
	file string
	// position is where an entry was written.
	position string
	// origins has an entry for each option that was given, which says where.
	origins map[string]string
	// mistakes are those of a config file. Each counts only if its option is used, so that a variable which the call
	// overrides need not be set.
	mistakes []mistake
	notes    []note.Note

	name, source, backend, config string
	states                        []Layer
	object                        map[string]string
	overrides                     []workdir.Override
	workspace, lineage, group     string
	optional, allowCommands       bool
	pins                          []load.Pin
	timeout                       time.Duration
	ifLocked                      load.IfLocked

	attributes                                        []estate.Attribute
	expect                                            []estate.Expectation
	only, exclude, release                            []string
	prefix, namespace                                 string
	sensitive, allowEmpty, verify, wrapped, cacheable bool

	rules         []*hostrule.Rule
	address, jump string
	allMachines   bool
	groupBy       []jsonvalue.Path
	needsPlugin   error
}

type mistake struct {
	option string
	err    error
}

// pinsOption stands for the lineages under `states`, which count even when the states themselves are not read.
const pinsOption = "states[].lineage"

// FlagValue is what a command line gave for one option: text, or a list of it.
type FlagValue struct {
	Option
	Value any
}

// FromFlags parses a command line's flags and sources.
func FromFlags(flags []FlagValue, sources []string) (Layer, error) {
	var layer Layer
	for _, given := range flags {
		if err := layer.set(given.Option, document.FromFlag("--"+given.Flag(), given.Value)); err != nil {
			return Layer{}, err
		}
	}

	for _, source := range sources {
		entry, err := layer.parseEntry(document.FromFlag("the source", source))
		if err != nil {
			return Layer{}, err
		}
		entry.position = "the command line"
		layer.states = append(layer.states, entry)
	}
	return layer, nil
}

// FromArguments parses the arguments of a task or a lookup, as decoded JSON.
func FromArguments(arguments map[string]any, scope Scope) (Layer, error) {
	var layer Layer
	err := eachOption(document.FromJSON(arguments), scope, layer.set)
	return layer, err
}

// FromFile parses a config file, with ${VAR} taken from env.
func FromFile(data []byte, path string, env environ.Env, vault document.Vault) (Layer, error) {
	root, err := document.ParseVaulted(data, path, env, vault)
	if err != nil {
		return Layer{}, err
	}

	layer := Layer{file: path}
	err = eachOption(root, File, func(option Option, value document.Node) error {
		layer.noteMistake(option.Name, layer.set(option, value))
		if option.Name == "states" {
			layer.noteMistake(pinsOption, layer.readPins(value))
		}
		return nil
	})
	return layer, err
}

func eachOption(node document.Node, scope Scope, visit func(Option, document.Node) error) error {
	byKey := optionsByKey(scope)
	return node.Each(slices.Collect(maps.Keys(byKey)), func(member document.Member) error {
		return visit(byKey[member.Key], member.Node)
	})
}

func optionsByKey(scope Scope) map[string]Option {
	byKey := map[string]Option{}
	for _, option := range In(scope) {
		byKey[option.Name] = option
		if option.Alias != "" {
			byKey[option.Alias] = option
		}
	}
	return byKey
}

func (l *Layer) set(option Option, value document.Node) error {
	l.noteOrigin(option.Name, value)
	if option.Kind == List || option.Kind == Repeated {
		value = value.Unpacked()
	}
	return option.read(l, value)
}

func (l *Layer) noteOrigin(option string, value document.Node) {
	if l.origins == nil {
		l.origins = map[string]string{}
	}
	l.origins[option] = value.Position()
}

func (l *Layer) noteMistake(option string, err error) {
	if err != nil {
		l.mistakes = append(l.mistakes, mistake{option, err})
	}
}

// parseEntry reads a source, or a map of options for one state.
func (l *Layer) parseEntry(node document.Node) (Layer, error) {
	entry := Layer{file: l.file, position: node.Position()}
	var err error
	if node.IsMap() {
		err = eachOption(node, Entry, entry.set)
	} else {
		err = entry.readSource(node)
	}
	l.notes = append(l.notes, entry.notes...)
	return entry, err
}

func (l *Layer) has(option string) bool {
	_, given := l.origins[option]
	return given
}

// dir is where the layer's relative paths start.
func (l *Layer) dir() string {
	if l.file == "" {
		return ""
	}
	return filepath.Dir(l.file)
}

func (l *Layer) namesState() bool {
	return l.source != "" || l.states != nil || l.backend != "" || l.hasObjectArguments()
}

// Cacheable is true if a task asks for the fact cache.
func (l Layer) Cacheable() bool { return l.cacheable }
