// Package config turns flags, task arguments, the config file and the environment into one Config.
//
// Each option is declared once, in this file; --help, the reference page and ansible-doc come from that too. Each
// origin is parsed into a Layer, and Resolve, which is pure, applies the rules of precedence to the layers.
package config

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
)

// Scope is a set of the places where an option can be written.
type Scope int

// The places.
const (
	// Flag is every command that reads state, VarsFlag those that make Ansible variables, and InventoryFlag that one.
	Flag Scope = 1 << iota
	VarsFlag
	InventoryFlag
	// Module is the binary module for Ansible, and Action the action plugin.
	Module
	Action
	Lookup
	// File is the top level of the config file, and Entry is one entry under `states`.
	File
	Entry

	task       = Module | Action
	arguments  = task | Lookup
	everywhere = Flag | arguments | File | Entry
)

// Kind is an option's type, under Ansible's name for it.
type Kind string

// The kinds. A Repeated option takes text, a list or a map, and as a flag may be given several times.
const (
	Text     Kind = "str"
	Bool     Kind = "bool"
	List     Kind = "list"
	Repeated Kind = "raw"
)

// Option is one declaration.
type Option struct {
	Name, Alias string
	// FlagName is set for a flag that gives one item of a key in the plural.
	FlagName string
	Kind     Kind
	Scope    Scope
	// Value names the flag's value in --help.
	Value string
	Help  string
	// Topic is the heading that it stands under in --help. It is empty for one that most people need.
	Topic string
	// Choices, if set, are the only values.
	Choices []string
	read    reader

	// namesState is set for the options that say which states are read, and addsUp for those that add to the config
	// file's. isForInventory is set for those that only an inventory heeds.
	namesState, addsUp, isForInventory bool
	// describesState is set for those that say which of a source's states is meant, or that guard it.
	describesState bool
	// compares is set for those that name another moment to compare with.
	compares bool
	// takesURLs is set for the flags whose value may have that shape.
	takesURLs bool
	// overrules names the key that a flag of another name takes the place of.
	overrules string
}

// Flag is the option's spelling on the command line, without the dashes in front.
func (o Option) Flag() string { return strings.ReplaceAll(cmp.Or(o.FlagName, o.Name), "_", "-") }

// In returns the options that can be written in any of the given places.
func In(scope Scope) []*Option {
	var options []*Option
	for _, option := range allOptions() {
		if option.Scope&scope != 0 {
			options = append(options, option)
		}
	}
	return options
}

// declared is filled once, since every command asks for its flags at start-up. It has no initialiser, which would
// refer to itself by way of the option `states`.
var declared struct {
	sync.Once
	options []*Option
}

func allOptions() []*Option {
	declared.Do(func() {
		all := slices.Concat(
			under("Finding the state", sourceOptions()), under("Reading it", readingOptions()),
			under("Choosing outputs", selectionOptions()), under("Hosts and groups", inventoryOptions()), objectOptions())
		for i := range all {
			declared.options = append(declared.options, &all[i])
		}
	})
	return declared.options
}

func under(topic string, options []Option) []Option {
	for i, option := range options {
		if option.Name != "config" && option.Name != "workspace" && !option.compares {
			options[i].Topic = topic
		}
	}
	return options
}

func sourceOptions() []Option {
	return []Option{
		{
			Name: "source", Kind: Text, Scope: arguments | File | Entry, namesState: true,
			Help: "A state file, a Terraform directory, a URL, or a pattern of those; NAME=SOURCE nests its outputs under NAME.",
			read: (*Layer).readSource,
		},
		{
			Name: "states", Kind: Repeated, Scope: arguments | File, namesState: true,
			Help: "Several states, read at once. Each is a source, or a map of options for that state.",
			read: (*Layer).readStates,
		},
		{
			Name: "name", Alias: "namespace", Kind: Text, Scope: Entry,
			Help: "Nest this state's outputs under this name.",
			read: (*Layer).readName,
		},
		{
			Name: "group", Kind: Text, Scope: Entry, isForInventory: true,
			Help: "In an inventory, put this state's hosts in this group, and its outputs on that group and not on all.",
			read: into(func(l *Layer) *given[string] { return &l.group }, parseGroup),
		},
		{
			Name: "config", Kind: Text, Scope: Flag | arguments, Value: "FILE", takesURLs: true,
			Help: "A config file. Options given here beat those at its top level.",
			read: readConfigPath,
		},
		{
			Name: "backend", Kind: Text, Scope: everywhere, Value: "TYPE", namesState: true,
			Help: "Name the state by a backend type and its settings alone.",
			read: into(func(l *Layer) *given[string] { return &l.backend }, document.Node.NameText),
		},
		{
			Name: "backend_config", Kind: Repeated, Scope: everywhere, Value: "KEY=VALUE|FILE", addsUp: true, takesURLs: true,
			describesState: true,
			Help:           "Backend settings under Terraform's names, or a .tfbackend file of them.",
			read:           (*Layer).readOverrides,
		},
		{
			Name: "var_file", Kind: Repeated, Scope: everywhere, Value: "FILE", addsUp: true,
			describesState: true,
			Help:           "A file of input variables, for OpenTofu's backend and encryption blocks.",
			read:           (*Layer).readVariableFiles,
		},
		{
			Name: "var", Kind: Repeated, Scope: everywhere, Value: "NAME=VALUE", addsUp: true, takesURLs: true,
			describesState: true,
			Help:           "An input variable for those blocks. It beats the files.",
			read:           (*Layer).readVariables,
		},
		{
			Name: "workspace", Kind: Text, Scope: everywhere, Value: "NAME",
			describesState: true,
			Help:           "The workspace; the default is TF_WORKSPACE, then the directory's selected one.",
			read:           into(func(l *Layer) *given[string] { return &l.workspace }, document.Node.NameText),
		},
		{
			Name: "at", Kind: Text, Scope: everywhere, Value: "WHEN",
			describesState: true,
			Help: "Read an earlier version: a serial, a time, a version's ID, " +
				"or previous for the one before the last apply.",
			read: readAt,
		},
	}
}

func readingOptions() []Option {
	return []Option{
		{
			Name: "lineage", Kind: Text, Scope: everywhere, Value: "ID",
			describesState: true,
			Help:           "Refuse a state with any other lineage.",
			read:           into(func(l *Layer) *given[string] { return &l.lineage }, document.Node.NameText),
		},
		{
			Name: "verify", Kind: Bool, Scope: everywhere,
			Help: "Check all of the JSON in a state, and not just the parts that are used.",
			read: into(func(l *Layer) *given[bool] { return &l.verify }, document.Node.Bool),
		},
		{
			Name: "optional", Kind: Bool, Scope: everywhere,
			Help: "Pass over a state that does not exist. A denial or a fault is still an error.",
			read: into(func(l *Layer) *given[bool] { return &l.optional }, document.Node.Bool),
		},
		{
			Name: "if_locked", Kind: Text, Scope: everywhere, Value: "ACTION",
			describesState: true,
			Help: "What to do during an apply: auto, wait, fail, warn or ignore. " +
				"The default is TFOUT_IF_LOCKED, or else auto, which waits if it sees a lock.",
			Choices: lockActions, read: readIfLocked,
		},
		{
			Name: "allow_commands", Kind: Bool, Scope: Flag | arguments,
			Help: "Let a Terragrunt unit's run_cmd start programs, as TFOUT_ALLOW_COMMANDS=1 does. No config file can.",
			read: into(func(l *Layer) *given[bool] { return &l.allowCommands }, document.Node.Bool),
		},
		{
			Name: "timeout", Kind: Text, Scope: everywhere, Value: "DURATION",
			Help: "The limit for all reading, or in an entry for that state, as in 30s, 2m or 90; the default is 60s.",
			read: into(func(l *Layer) *given[time.Duration] { return &l.timeout }, parseTimeout),
		},
	}
}

func selectionOptions() []Option {
	return []Option{
		{
			Name: "attributes", FlagName: "attribute", Kind: Repeated, Scope: everywhere, Value: "NAME=REFERENCE",
			Help: "Take a value from a resource, such as cidr=aws_vpc.main.cidr_block, as an output of that name.",
			read: into(func(l *Layer) *given[[]estate.Attribute] { return &l.attributes }, parseAttributes),
		},
		{
			Name: "expect", Kind: Repeated, Scope: everywhere, Value: "NAME=TYPE", addsUp: true,
			describesState: true,
			Help:           "Refuse a state unless it has this output, with this Terraform type, such as ports=list(number).",
			read:           (*Layer).readExpect,
		},
		{
			Name: "only", Kind: List, Scope: everywhere, Value: "NAMES",
			Help: "Take only these outputs, by name or glob. It releases no secret.",
			read: into(func(l *Layer) *given[[]string] { return &l.only }, parseOnly),
		},
		{
			Name: "exclude", Kind: List, Scope: everywhere, Value: "NAMES",
			Help: "Leave out these outputs, by name or glob.",
			read: into(func(l *Layer) *given[[]string] { return &l.exclude }, parseNames),
		},
		{
			Name: "release", Kind: List, Scope: everywhere, Value: "NAMES",
			Help: "Release these secrets, which are outputs or host variables, by their exact names. It selects nothing.",
			read: into(func(l *Layer) *given[[]string] { return &l.release }, parseNames),
		},
		{
			Name: "default", Kind: Repeated, Scope: Lookup,
			Help: "The value for a name that the state lacks. A state that is missing is still an error.",
			// The lookup takes the value itself, since it may be of any type.
			read: func(*Layer, document.Node) error { return nil },
		},
		{
			Name: "prefix", Kind: Text, Scope: everywhere &^ Lookup, Value: "TEXT",
			Help: "Put this before each name. For a shell it replaces TF_OUT_.",
			read: into(func(l *Layer) *given[string] { return &l.prefix }, parsePrefix),
		},
		{
			Name: "namespace", Kind: Text, Scope: VarsFlag | task | File, Value: "NAME",
			Help: "Put all the outputs under one Ansible variable.",
			read: into(func(l *Layer) *given[string] { return &l.namespace }, document.Node.NameText),
		},
		{
			Name: "sensitive", Kind: Bool, Scope: everywhere,
			Help: "Release sensitive outputs; false withholds them where they would be delivered.",
			read: into(func(l *Layer) *given[bool] { return &l.sensitive }, document.Node.Bool),
		},
		{
			Name: "allow_empty", Kind: Bool, Scope: everywhere,
			Help: "Accept a state that has no outputs, and a pattern that matches none.",
			read: into(func(l *Layer) *given[bool] { return &l.allowEmpty }, document.Node.Bool),
		},
		{
			Name: "wrapped", Kind: Bool, Scope: task,
			Help: "Give each output as a map of value and type.",
			read: into(func(l *Layer) *given[bool] { return &l.wrapped }, document.Node.Bool),
		},
		{
			Name: "cacheable", Kind: Bool, Scope: Action,
			Help: "Also put the outputs under ansible_facts and in the fact cache. Sensitive ones must then be asked for.",
			read: into(func(l *Layer) *given[bool] { return &l.cacheable }, document.Node.Bool),
		},
	}
}

func inventoryOptions() []Option {
	options := []Option{
		{
			Name: "plugin", Kind: Text, Scope: File,
			Help:    "Always " + InventoryPlugin + ". Without it, Ansible hides a failure of this file.",
			Choices: []string{InventoryPlugin},
			read:    into(func(l *Layer) *given[string] { return &l.plugin }, parsePluginName),
		},
		{
			Name: "hosts", Kind: Repeated, Scope: File,
			Help: "Rules that say which outputs and resources are hosts. Leave it out for the defaults; " +
				"[] gives variables only.",
			read: into(func(l *Layer) *given[[]*hostrule.Rule] { return &l.rules }, hostrule.ParseRules),
		},
		{
			Name: "since", Kind: Repeated, Scope: InventoryFlag | File, Value: "[NAME=]BASE", compares: true,
			Help: "Compare with previous, none, a version as for at, or a file: a baseline, a state " +
				"or the plan that was applied. TFOUT_SINCE beats a config file.",
			read: readSince,
		},
		{
			Name: "plan", Kind: Repeated, Scope: InventoryFlag | File, Value: "[NAME=]FILE", compares: true,
			Help: "Compare with what this plan from show -json would leave. TFOUT_PLAN beats a config file.",
			read: readPlans,
		},
		{
			Name: "hosts_from", overrules: "hosts", Kind: Repeated, Scope: InventoryFlag, Value: "OUTPUT[=GROUP]",
			Help: "Take the hosts from an output, in place of any other rule.",
			read: into(func(l *Layer) *given[[]*hostrule.Rule] { return &l.rules }, parseHostsFrom),
		},
		{
			Name: "machines", Kind: List, Scope: InventoryFlag | File, Value: "TYPES",
			Help: "Take only these machine types, by name or glob, unless a rule names another. The default is all.",
			read: into(func(l *Layer) *given[[]string] { return &l.machines }, parseMachines),
		},
		{
			Name: "jump", Kind: Text, Scope: InventoryFlag | File | Entry, Value: "HOST",
			Help: "Reach the hosts through this host of the inventory, or through USER@HOST:PORT. " +
				"In a config file, null turns that off.",
			read: into(func(l *Layer) *given[string] { return &l.jump }, hostrule.ParseJump),
		},
		{
			Name: "via", Kind: Repeated, Scope: InventoryFlag | File | Entry, Value: "TUNNEL",
			Help: "Reach the hosts through a cloud's tunnel: ssm, instance-connect or iap. " +
				"In a config file it may be a map of type, profile, region and project, or null.",
			read: into(func(l *Layer) *given[estate.Via] { return &l.via }, parseVia),
		},
		{
			Name: "host_keys", Kind: Text, Scope: InventoryFlag | File, Value: "HOW",
			Help: "With by_machine, keep each host key under its machine's identity, so that a replacement is a new " +
				"host to ssh. The default is by_address.",
			Choices: hostKeyChoices,
			read:    into(func(l *Layer) *given[string] { return &l.hostKeys }, parseHostKeys),
		},
		{
			Name: "address", Kind: Text, Scope: InventoryFlag | File, Value: "KIND",
			Help:    "The kind of address to prefer: public (the default), private, ipv6, or name where DNS knows the hosts.",
			Choices: hostrule.Preferences(),
			read:    into(func(l *Layer) *given[string] { return &l.address }, parseAddress),
		},
		{
			Name: "group_by", Kind: Repeated, Scope: InventoryFlag | File, Value: "PATHS",
			Help: "Make a group for each value at these paths, such as tags.Role, zone, module or resource. " +
				"In a config file, an entry may be a map of path, prefix and split.",
			read: into(func(l *Layer) *given[[]hostrule.GroupBy] { return &l.groupBy }, parseGroupBy),
		},
	}

	for _, name := range constructedKeys {
		options = append(options, Option{
			Name: name, Kind: Repeated, Scope: File, Help: "Ansible's own option; it needs the inventory plugin.",
			read: (*Layer).readConstructed,
		})
	}

	for i := range options {
		options[i].isForInventory = true
	}
	return options
}

// InventoryPlugin is the value of a config file's `plugin` key.
const InventoryPlugin = "tfout.state.inventory"

var constructedKeys = []string{"compose", "groups", "keyed_groups", "strict", "leading_separator", "use_extra_vars"}

// BelongsToAnsible is true for a key that Ansible itself documents and applies.
func (o Option) BelongsToAnsible() bool { return slices.Contains(constructedKeys, o.Name) }
