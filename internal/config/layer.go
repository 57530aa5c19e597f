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
	"github.com/tfout/tfout/internal/fault"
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
	// written lists the options that the layer has, for the rules that hold for all options of some kind.
	written []written
	notes   []note.Note
	// unreadable is why a file that may not matter could not be parsed.
	unreadable error

	name                      string
	source, backend, config   given[string]
	states                    []Layer
	object                    map[string]given[string]
	workspace, lineage, group given[string]
	optional, allowCommands   given[bool]
	timeout                   given[time.Duration]
	ifLocked                  given[load.IfLocked]

	at    given[load.Moment]
	since given[[]Base]
	plans given[[]PlanFile]

	// These two add up, where other options replace each other.
	overrides []workdir.Override
	expect    []estate.Expectation

	attributes                                        given[[]estate.Attribute]
	only, exclude, release                            given[[]string]
	prefix, namespace                                 given[string]
	sensitive, allowEmpty, verify, wrapped, cacheable given[bool]

	plugin, address, jump given[string]
	rules                 given[[]*hostrule.Rule]
	machines              given[[]string]
	groupBy               given[[]hostrule.GroupBy]
	via                   given[estate.Via]
	hostKeys              given[string]
	needsPlugin           error
	inExpressions         []jsonvalue.Path
}

// written is an option that a layer has. A config file's mistake counts only if its option is used, so that a variable
// which the call overrides need not be set.
type written struct {
	Option
	origin  string
	mistake error
}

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
		// The mistake is kept with the option.
		_ = layer.set(option, value)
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
		byKey[option.Name] = *option
		if option.Alias != "" {
			byKey[option.Alias] = *option
		}
	}
	return byKey
}

func (l *Layer) set(option Option, value document.Node) error {
	if option.Kind == List || option.Kind == Repeated {
		value = value.Unpacked()
	}

	err := checkNames(option, value)
	if err == nil {
		err = option.read(l, value)
	}

	// Without its function, so that a layer is plain data.
	option.read = nil
	l.written = append(l.written, written{option, value.Position(), err})
	return err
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

// find returns the first option that the layer has of some kind.
func (l *Layer) find(isOfKind func(Option) bool) (written, bool) {
	at := slices.IndexFunc(l.written, func(w written) bool { return isOfKind(w.Option) })
	if at < 0 {
		return written{}, false
	}
	return l.written[at], true
}

func (l *Layer) has(isOfKind func(Option) bool) bool {
	_, isFound := l.find(isOfKind)
	return isFound
}

// dir is where the layer's relative paths start.
func (l *Layer) dir() string {
	if l.file == "" {
		return ""
	}
	return filepath.Dir(l.file)
}

func (l *Layer) namesState() bool {
	return l.source.value != "" || l.states != nil || l.backend.value != "" || l.hasObjectArguments()
}

// Cacheable is true if a task asks for the fact cache.
func (l Layer) Cacheable() bool { return l.cacheable.value }

// checkNames is for the options that are flags too, since a missing word or an unset variable can put a source in one.
func checkNames(option Option, value document.Node) error {
	if option.Scope&(Flag|VarsFlag|InventoryFlag) == 0 || option.takesURLs {
		return nil
	}

	for _, item := range value.Items() {
		text, _ := item.Text()
		if err := fault.Argument(text).CheckIsName(); err != nil {
			return value.Errorf("%w", err)
		}
	}
	return nil
}
