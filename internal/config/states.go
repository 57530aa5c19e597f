package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// This file resolves which states a call reads, and each one's options.

func (ls *Layers) states(defaults Defaults) ([]load.Spec, error) {
	entries, err := ls.entries(defaults)
	if err != nil {
		return nil, err
	}

	states := make([]load.Spec, len(entries))
	for i := range entries {
		entry := &entries[i]
		spec, err := ls.spec(entry)
		if err != nil && entry.file != "" && ls.File.states != nil {
			return nil, fmt.Errorf("%s: %w", entry.position, err)
		}
		if err != nil {
			return nil, err
		}
		states[i] = spec
	}
	return states, ls.checkTogether(states)
}

// entries returns one layer for each state: the call's, else TFOUT_STATE, else the file's, else a directory.
func (ls *Layers) entries(defaults Defaults) ([]Layer, error) {
	switch {
	case ls.Call.namesState():
		return ls.Call.entries()
	case ls.variableNamesState():
		return ls.Env.entries()
	case ls.File.namesState():
		return ls.File.entries()
	case !defaults.Ambient:
		return nil, fault.Hint(errors.New("no state is named"), "give source, states, config, backend or object")
	case ls.File.file != "":
		position := "the folder of " + ls.File.file + ", which names none"
		return []Layer{{file: ls.File.file, position: position, source: "."}}, nil
	}
	return []Layer{{position: "the working directory, since none is named", source: "."}}, nil
}

var errBackendAndSource = fault.Hint(errors.New("a backend type and a source each name a state; give one"),
	"backend settings work with either")

// entries returns the states that one layer names.
func (l *Layer) entries() ([]Layer, error) {
	if l.states == nil {
		return []Layer{l.onlyEntry()}, nil
	}
	if l.source != "" || l.hasObjectArguments() {
		return nil, errors.New("states names every state, so source and object go inside its entries")
	}

	// An entry with only settings takes the backend type from above it.
	entries, inherited := slices.Clone(l.states), false
	for i := range entries {
		if !entries[i].namesState() {
			entries[i].backend, inherited = l.backend, true
		}
	}
	if l.backend != "" && !inherited {
		return nil, errBackendAndSource
	}
	return entries, nil
}

// onlyEntry is the part of a layer without `states` that names its one state.
func (l *Layer) onlyEntry() Layer {
	entry := Layer{
		file: l.file, position: cmp.Or(l.origins["source"], l.origins["backend"], l.origins["object"]),
		name: l.name, source: l.source, backend: l.backend, object: l.object, origins: map[string]string{},
	}
	for _, argument := range objectArguments {
		if l.has(argument.name) {
			entry.origins[argument.name] = l.origins[argument.name]
		}
	}
	return entry
}

func (ls *Layers) spec(entry *Layer) (spec load.Spec, err error) {
	spec = load.Spec{Source: entry.source, Backend: entry.backend}
	if entry.hasObjectArguments() {
		spec, err = entry.objectSource()
	}

	shared := ls.top("lineage").lineage
	switch {
	case err != nil:
		return spec, err
	case spec.Source != "" && spec.Backend != "":
		return spec, errBackendAndSource
	case spec.Source == "" && spec.Backend == "":
		return spec, errors.New("an entry under states needs source, backend or object")
	case entry.lineage != "" && shared != "" && entry.lineage != shared:
		return spec, errors.New("the state's lineage differs from the one given for the call")
	}

	spec.Name, spec.Origin, spec.Dir = entry.name, entry.position, entry.dir()
	spec.Overrides = ls.overrides(entry)
	spec.Lineage = cmp.Or(entry.lineage, shared)
	if ls.variableNamesState() {
		spec.DisplacedPins = ls.File.pins
	}
	spec.Verify = ls.closest(entry, "verify").verify
	spec.IfLocked = ls.closest(entry, "if_locked").ifLocked
	spec.Timeout, spec.Group = entry.timeout, entry.group
	spec.Optional = ls.closest(entry, "optional").optional
	spec.Policy, spec.Jump = ls.policy(entry), ls.closest(entry, "jump").jump
	spec.Workspace, err = ls.workspace(entry)
	return spec, err
}

// overrides puts the weakest first. The call's settings beat everything in the file, its entries included.
func (ls *Layers) overrides(entry *Layer) []workdir.Override {
	shared := func(layer *Layer) []workdir.Override {
		overrides := slices.Clone(layer.overrides)
		for i := range overrides {
			overrides[i].Shared = true
		}
		return overrides
	}

	if entry.file != "" {
		return slices.Concat(shared(&ls.File), entry.overrides, shared(&ls.Call))
	}
	return slices.Concat(shared(&ls.File), shared(&ls.Call), entry.overrides)
}

// workspace takes the call's word over the file's, and within each an entry's over the top level's. A file does not
// beat TF_WORKSPACE, since either may be the one that was forgotten.
func (ls *Layers) workspace(entry *Layer) (load.Workspace, error) {
	workspace := load.Workspace{Own: entry.workspace, Ambient: ls.Env.workspace, Origin: workspaceVariable}
	from := ls.closest(entry, "workspace")
	if from.file != "" && ls.Call.has("workspace") {
		from = &ls.Call
	}
	if !from.has("workspace") {
		return workspace, nil
	}

	workspace.Asked, workspace.Origin = from.workspace, from.origins["workspace"]
	if from.file != "" && workspace.Ambient != "" && workspace.Ambient != workspace.Asked {
		return workspace, fault.HintWith(
			fmt.Errorf("%s is %q, and %s is %q", workspaceVariable, workspace.Ambient, workspace.Origin, workspace.Asked),
			"unset "+workspaceVariable+", or pass %s", fault.Named("workspace"))
	}
	return workspace, nil
}

func (ls *Layers) policy(entry *Layer) estate.Policy {
	policy := estate.Policy{
		Filter: estate.Filter{
			Attributes: entry.attributes, Expect: entry.expect,
			Only: entry.only, Exclude: entry.exclude, Release: entry.release,
		},
		Prefix:     entry.prefix,
		AllowEmpty: ls.closest(entry, "allow_empty").allowEmpty,
	}
	if from := ls.closest(entry, "sensitive"); from.has("sensitive") {
		// A refusal beats `release`, unless it is only the file's and something closer releases.
		releasedCloser := ls.Call.has("release") || entry.has("release") && from != entry
		policy.Sensitive = estate.WithholdAll
		if from.sensitive {
			policy.Sensitive = estate.ReleaseAll
		}
		policy.IgnoresRelease = !from.sensitive && (from.file == "" || !releasedCloser)
	}

	// What the call itself refuses, a config file's entry cannot release.
	if entry.file != "" && ls.Call.has("sensitive") && !ls.Call.sensitive {
		policy.Sensitive, policy.IgnoresRelease = estate.WithholdAll, true
	}
	return policy
}

func (ls *Layers) checkTogether(states []load.Spec) error {
	if ls.top("lineage").has("lineage") && len(states) > 1 {
		return fault.Hint(errors.New("a lineage is one state's, and there are several"),
			"in a config file, give each entry under states its own")
	}

	named, piped := map[string]bool{}, false
	for _, spec := range states {
		// A pattern's name is only the start of its matches'.
		name, mayBePattern := spec.Group+"."+spec.Name, strings.Contains(spec.Source, "*")
		switch {
		case spec.Name != "" && named[name] && !mayBePattern:
			return fmt.Errorf("two states are named %q", spec.Name)
		case spec.Source == load.Stdin && piped:
			return errors.New("standard input can be read only once")
		}
		named[name] = named[name] || !mayBePattern
		piped = piped || spec.Source == load.Stdin
	}
	return nil
}
