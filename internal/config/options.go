// Package config turns flags, task arguments, the config file and the environment into one Config.
//
// Each option is declared once, in this file; --help, the reference page and ansible-doc come from that too. Each
// origin is parsed into a Layer, and Resolve, which is pure, applies the rules of precedence to the layers.
package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/config/hostrule"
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
	// Choices, if set, are the only values.
	Choices []string
	read    func(*Layer, document.Node) error
}

// Flag is the option's spelling on the command line, without the dashes in front.
func (o Option) Flag() string { return strings.ReplaceAll(cmp.Or(o.FlagName, o.Name), "_", "-") }

// In returns the options that can be written in any of the given places.
func In(scope Scope) []Option {
	all := slices.Concat(sourceOptions(), selectionOptions(), inventoryOptions(), objectOptions())
	return slices.DeleteFunc(all, func(o Option) bool { return o.Scope&scope == 0 })
}

func sourceOptions() []Option {
	return []Option{
		{
			Name: "source", Kind: Text, Scope: arguments | File | Entry,
			Help: "A state file, a Terraform directory, a URL, or a pattern of those; NAME=SOURCE nests its outputs under NAME.",
			read: (*Layer).readSource,
		},
		{
			Name: "states", Kind: Repeated, Scope: arguments | File,
			Help: "Several states, read at once. Each is a source, or a map of options for that state.",
			read: (*Layer).readStates,
		},
		{
			Name: "name", Alias: "namespace", Kind: Text, Scope: Entry,
			Help: "Nest this state's outputs under this name.",
			read: (*Layer).readName,
		},
		{
			Name: "group", Kind: Text, Scope: Entry,
			Help: "In an inventory, put this state's hosts in this group, and its outputs on that group and not on all.",
			read: (*Layer).readGroup,
		},
		{
			Name: "config", Kind: Text, Scope: Flag | arguments, Value: "FILE",
			Help: "A config file. Options given here beat those at its top level.",
			read: readText(func(l *Layer) *string { return &l.config }),
		},
		{
			Name: "backend", Kind: Text, Scope: everywhere, Value: "TYPE",
			Help: "Name the state by a backend type and its settings alone.",
			read: readText(func(l *Layer) *string { return &l.backend }),
		},
		{
			Name: "backend_config", Kind: Repeated, Scope: everywhere, Value: "KEY=VALUE|FILE",
			Help: "Backend settings under Terraform's names, or a .tfbackend file of them.",
			read: (*Layer).readOverrides,
		},
		{
			Name: "workspace", Kind: Text, Scope: everywhere, Value: "NAME",
			Help: "The workspace; the default is TF_WORKSPACE, then the directory's selected one.",
			read: readText(func(l *Layer) *string { return &l.workspace }),
		},
		{
			Name: "lineage", Kind: Text, Scope: everywhere, Value: "ID",
			Help: "Refuse a state with any other lineage.",
			read: readText(func(l *Layer) *string { return &l.lineage }),
		},
		{
			Name: "verify", Kind: Bool, Scope: everywhere,
			Help: "Check each state to its end, and not just past its outputs.",
			read: readBool(func(l *Layer) *bool { return &l.verify }),
		},
		{
			Name: "optional", Kind: Bool, Scope: everywhere,
			Help: "Pass over a state that does not exist. A denial or a fault is still an error.",
			read: readBool(func(l *Layer) *bool { return &l.optional }),
		},
		{
			Name: "if_locked", Kind: Text, Scope: everywhere, Value: "ACTION",
			Help:    "What to do while an apply holds the state's lock: ignore (the default), warn, fail or wait.",
			Choices: lockActions, read: (*Layer).readIfLocked,
		},
		{
			Name: "allow_commands", Kind: Bool, Scope: Flag | arguments,
			Help: "Let a Terragrunt unit's run_cmd start programs, as TFOUT_ALLOW_COMMANDS=1 does. No config file can.",
			read: readBool(func(l *Layer) *bool { return &l.allowCommands }),
		},
		{
			Name: "timeout", Kind: Text, Scope: everywhere, Value: "DURATION",
			Help: "The limit for all reading, or in an entry for that state, as in 30s, 2m or 90; the default is 60s.",
			read: (*Layer).readTimeout,
		},
	}
}

func selectionOptions() []Option {
	return []Option{
		{
			Name: "attributes", FlagName: "attribute", Kind: Repeated, Scope: everywhere, Value: "NAME=REFERENCE",
			Help: "Take a value from a resource, such as cidr=aws_vpc.main.cidr_block, as an output of that name.",
			read: (*Layer).readAttributes,
		},
		{
			Name: "expect", Kind: Repeated, Scope: everywhere, Value: "NAME=TYPE",
			Help: "Refuse a state unless it has this output, with this Terraform type, such as ports=list(number).",
			read: (*Layer).readExpect,
		},
		{
			Name: "only", Kind: List, Scope: everywhere, Value: "NAMES",
			Help: "Take only these outputs, by name or glob. It releases no secret.",
			read: (*Layer).readOnly,
		},
		{
			Name: "exclude", Kind: List, Scope: everywhere, Value: "NAMES",
			Help: "Leave out these outputs, by name or glob.",
			read: (*Layer).readExclude,
		},
		{
			Name: "release", Kind: List, Scope: everywhere, Value: "NAMES",
			Help: "Release these secrets, which are outputs or host variables, by their exact names. It selects nothing.",
			read: (*Layer).readRelease,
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
			read: (*Layer).readPrefix,
		},
		{
			Name: "namespace", Kind: Text, Scope: VarsFlag | task | File, Value: "NAME",
			Help: "Put all the outputs under one Ansible variable.",
			read: readText(func(l *Layer) *string { return &l.namespace }),
		},
		{
			Name: "sensitive", Kind: Bool, Scope: everywhere,
			Help: "Release sensitive outputs; false withholds them where they would be delivered.",
			read: readBool(func(l *Layer) *bool { return &l.sensitive }),
		},
		{
			Name: "allow_empty", Kind: Bool, Scope: everywhere,
			Help: "Accept a state that has no outputs, and a pattern that matches none.",
			read: readBool(func(l *Layer) *bool { return &l.allowEmpty }),
		},
		{
			Name: "wrapped", Kind: Bool, Scope: task,
			Help: "Give each output as a map of value and type.",
			read: readBool(func(l *Layer) *bool { return &l.wrapped }),
		},
		{
			Name: "cacheable", Kind: Bool, Scope: Action,
			Help: "Also put the outputs under ansible_facts and in the fact cache. Sensitive ones must then be asked for.",
			read: readBool(func(l *Layer) *bool { return &l.cacheable }),
		},
	}
}

func inventoryOptions() []Option {
	options := []Option{
		{
			Name: "plugin", Kind: Text, Scope: File,
			Help:    "Always " + InventoryPlugin + ". Without it, Ansible hides a failure of this file.",
			Choices: []string{InventoryPlugin}, read: checkPluginName,
		},
		{
			Name: "hosts", Kind: Repeated, Scope: File,
			Help: "Rules that say which outputs and resources are hosts. Leave it out for the defaults; " +
				"[] gives variables only.",
			read: (*Layer).readHosts,
		},
		{
			Name: "hosts_from", Kind: Repeated, Scope: InventoryFlag, Value: "OUTPUT[=GROUP]",
			Help: "Take the hosts from an output, in place of any other rule.",
			read: (*Layer).readHostsFrom,
		},
		{
			Name: "machines", Kind: Text, Scope: InventoryFlag | File, Value: "SET",
			Help:    "With all, take every machine type that tfout knows, and not only those of the set default.",
			Choices: []string{"all", "default"}, read: (*Layer).readMachines,
		},
		{
			Name: "jump", Kind: Text, Scope: InventoryFlag | File | Entry, Value: "HOST",
			Help: "Reach the other hosts through this host of the inventory. In a config file, null turns that off.",
			read: func(l *Layer, node document.Node) (err error) {
				l.jump, err = hostrule.ParseJump(node)
				return err
			},
		},
		{
			Name: "address", Kind: Text, Scope: InventoryFlag | File, Value: "KIND",
			Help:    "The kind of address to prefer: public (the default), private or ipv6.",
			Choices: hostrule.Preferences(), read: (*Layer).readAddress,
		},
		{
			Name: "group_by", Kind: List, Scope: InventoryFlag | File, Value: "PATHS",
			Help: "Make a group for each value at these paths, such as tags.Role, zone or module.",
			read: (*Layer).readGroupBy,
		},
	}

	for _, name := range constructedKeys {
		options = append(options, Option{
			Name: name, Kind: Repeated, Scope: File, Help: "Ansible's own option; it needs the inventory plugin.",
			read: func(l *Layer, node document.Node) error {
				l.needsPlugin = node.Errorf("only the inventory plugin can apply this key")
				return nil
			},
		})
	}
	return options
}

// InventoryPlugin is the value of a config file's `plugin` key.
const InventoryPlugin = "tfout.state.inventory"

var constructedKeys = []string{"compose", "groups", "keyed_groups", "strict", "leading_separator", "use_extra_vars"}

// BelongsToAnsible is true for a key that Ansible itself documents and applies.
func (o Option) BelongsToAnsible() bool { return slices.Contains(constructedKeys, o.Name) }
