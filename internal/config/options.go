// Package config declares each of tfout's options once. Flags, module and lookup arguments, config keys, --help, the
// reference page and ansible-doc all come from that declaration, and all end in one load.Request.
package config

import (
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/config/document"
)

// Scope is a set of the places where an option can be written.
type Scope int

// The places.
const (
	// Flag is every command that reads state, VarsFlag those that make Ansible variables, and InventoryFlag that one.
	Flag Scope = 1 << iota
	VarsFlag
	InventoryFlag
	// Module is the binary module, and Action the action plugin.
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
	Kind        Kind
	Scope       Scope
	// Value names the flag's value in --help.
	Value string
	Help  string
	read  func(*Args, document.Node) error
}

// Flag is the option's spelling on the command line, without the dashes in front.
func (o Option) Flag() string { return strings.ReplaceAll(o.Name, "_", "-") }

// In returns the options that can be written in any of the given places.
func In(scope Scope) []Option {
	return slices.DeleteFunc(slices.Concat(sourceOptions(), selectionOptions(), inventoryOptions(), pluginOptions()),
		func(o Option) bool { return o.Scope&scope == 0 })
}

func sourceOptions() []Option {
	return []Option{
		{Name: "source", Kind: Text, Scope: arguments | File | Entry, read: (*Args).readSource,
			Help: "A state file, a Terraform directory or a URL; NAME=SOURCE nests its outputs under NAME."},
		{Name: "states", Kind: Repeated, Scope: arguments | File, read: (*Args).readStates,
			Help: "Several states, read at once. Each is a source, or a map of options for that state."},
		{Name: "name", Alias: "namespace", Kind: Text, Scope: Entry, read: (*Args).readName,
			Help: "Nest this state's outputs under this name."},
		{Name: "config", Kind: Text, Scope: Flag | arguments, Value: "FILE", read: required(func(a *Args) *string { return &a.config }),
			Help: "A config file, which the other options override."},
		{Name: "backend", Kind: Text, Scope: everywhere, Value: "TYPE", read: required(func(a *Args) *string { return &a.backend }),
			Help: "Name the state by a backend type and its settings alone."},
		{Name: "backend_config", Kind: Repeated, Scope: everywhere, Value: "KEY=VALUE|FILE", read: (*Args).readOverrides,
			Help: "Backend settings under Terraform's names, or a .tfbackend file of them."},
		{Name: "workspace", Kind: Text, Scope: everywhere, Value: "NAME", read: (*Args).readWorkspace,
			Help: "The workspace; the default is TF_WORKSPACE, then the directory's selected one."},
		{Name: "lineage", Kind: Text, Scope: everywhere, Value: "ID", read: required(func(a *Args) *string { return &a.lineage }),
			Help: "Refuse a state with any other lineage."},
		{Name: "verify", Kind: Bool, Scope: everywhere, read: flag(func(a *Args) *bool { return &a.verify }),
			Help: "Check each state to its end, and not just past its outputs."},
		{Name: "timeout", Kind: Text, Scope: everywhere, Value: "DURATION", read: (*Args).readTimeout,
			Help: "The limit for all reading, or in an entry for that state, as in 30s, 2m or 90; the default is " + defaultTimeout + "."},
	}
}

func selectionOptions() []Option {
	return []Option{
		{Name: "only", Kind: List, Scope: everywhere, Value: "NAMES", read: (*Args).readOnly,
			Help: "Take only these outputs, by name or glob. An exact name also releases a sensitive one."},
		{Name: "exclude", Kind: List, Scope: everywhere, Value: "NAMES", read: (*Args).readExclude,
			Help: "Leave out these outputs, by name or glob."},
		{Name: "prefix", Kind: Text, Scope: everywhere &^ Lookup, Value: "TEXT", read: (*Args).readPrefix,
			Help: "Put this before each name. For a shell it replaces TF_OUT_."},
		{Name: "namespace", Kind: Text, Scope: VarsFlag | task | File, Value: "NAME", read: required(func(a *Args) *string { return &a.Namespace }),
			Help: "Put all the outputs under one Ansible variable."},
		{Name: "sensitive", Kind: Bool, Scope: everywhere, read: flag(func(a *Args) *bool { return &a.sensitive }),
			Help: "Release sensitive outputs; false withholds them where they would be delivered."},
		{Name: "allow_empty", Kind: Bool, Scope: everywhere, read: flag(func(a *Args) *bool { return &a.allowEmpty }),
			Help: "Accept a state that has no outputs."},
		{Name: "wrapped", Kind: Bool, Scope: task, read: flag(func(a *Args) *bool { return &a.Wrapped }),
			Help: "Give each output as a map of value and type."},
		{Name: "cacheable", Kind: Bool, Scope: Action, read: flag(func(a *Args) *bool { return &a.Cacheable }),
			Help: "Also put the outputs under ansible_facts and in the fact cache. Sensitive ones must then be asked for."},
	}
}

func inventoryOptions() []Option {
	options := []Option{
		{Name: "plugin", Kind: Text, Scope: File, read: checkPlugin,
			Help: "Always " + InventoryPlugin + ". Without it, Ansible hides a failure of this file."},
		{Name: "hosts", Kind: Repeated, Scope: File, read: (*Args).readHosts,
			Help: "Rules that say which outputs and resources are hosts. Leave it out for the defaults; [] gives variables only."},
		{Name: "hosts_from", Kind: Repeated, Scope: InventoryFlag, Value: "OUTPUT[=GROUP]", read: (*Args).readHostsFrom,
			Help: "Take the hosts from an output, in place of any other rule."},
		{Name: "address", Kind: Text, Scope: InventoryFlag | File, Value: "KIND", read: (*Args).readAddress,
			Help: "The kind of address to prefer: public (the default), private or ipv6."},
		{Name: "group_by", Kind: List, Scope: InventoryFlag | File, Value: "PATHS", read: (*Args).readGroupBy,
			Help: "Make a group for each value at these paths, such as tags.Role or zone."},
	}
	for _, name := range constructedKeys {
		options = append(options, Option{Name: name, Kind: Repeated, Scope: File, Help: "Ansible's own option; it needs the inventory plugin.",
			read: func(a *Args, node document.Node) error {
				a.NeedsPlugin = node.Errorf("only the inventory plugin can apply this key")
				return nil
			}})
	}
	return options
}

// InventoryPlugin is the value of a config file's `plugin` key.
const InventoryPlugin = "tfout.state.inventory"

var constructedKeys = []string{"compose", "groups", "keyed_groups", "strict", "leading_separator", "use_extra_vars"}

// IsAnsibles is true for a key that Ansible itself documents and applies.
func (o Option) IsAnsibles() bool { return slices.Contains(constructedKeys, o.Name) }
