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
		layers, entry, err := ls.withNearby(&entries[i])
		if err != nil {
			return nil, err
		}

		spec, err := layers.spec(entry)
		if err != nil && entry.file != "" && ls.File.states != nil {
			return nil, fmt.Errorf("%s: %w", entry.position, err)
		}
		if err != nil {
			return nil, err
		}
		states[i] = spec
	}
	return states, cmp.Or(ls.checkTogether(states), ls.checkWorkspaceApplies(states))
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
		return []Layer{{file: ls.File.file, position: position, source: here}}, nil
	}
	return []Layer{{position: "the working directory, since none is named", source: here}}, nil
}

var errBackendAndSource = fault.Hint(errors.New("a backend type and a source each name a state; give one"),
	"backend settings work with either")

// entries returns the states that one layer names.
func (l *Layer) entries() ([]Layer, error) {
	if l.states == nil {
		return []Layer{l.onlyEntry()}, nil
	}
	if l.source.value != "" || l.hasObjectArguments() {
		return nil, errors.New("states names every state, so source and object go inside its entries")
	}

	// An entry with only settings takes the backend type from above it.
	entries, inherited := slices.Clone(l.states), false
	for i := range entries {
		if !entries[i].namesState() {
			entries[i].backend, inherited = l.backend, true
		}
	}
	if l.backend.value != "" && !inherited {
		return nil, errBackendAndSource
	}
	return entries, nil
}

// onlyEntry is the part of a layer without `states` that names its one state.
func (l *Layer) onlyEntry() Layer {
	return Layer{
		file: l.file, position: first(l.source, l.backend, l.object["object"]).origin,
		name: l.name, source: l.source, backend: l.backend, object: l.object,
	}
}

func (ls *Layers) spec(entry *Layer) (spec load.Spec, err error) {
	call, file := &ls.Call, &ls.File
	spec = load.Spec{Source: entry.source.value, Backend: entry.backend.value}
	if entry.hasObjectArguments() {
		spec, err = entry.objectSource()
	}

	shared := first(call.lineage, file.lineage)
	switch {
	case err != nil:
		return spec, err
	case spec.Source != "" && spec.Backend != "":
		return spec, errBackendAndSource
	case spec.Source == "" && spec.Backend == "":
		return spec, errors.New("an entry under states needs source, backend or object")
	case entry.lineage.isGiven && shared.isGiven && entry.lineage.value != shared.value:
		return spec, errors.New("the state's lineage differs from the one given for the call")
	}

	spec.Entry = estate.Entry{
		Name: entry.name, Group: entry.group.value, Policy: ls.policy(entry),
		Optional: first(entry.optional, call.optional, file.optional).value,
		Jump:     first(entry.jump, call.jump, file.jump).value,
		Via:      first(entry.via, call.via, file.via).value,
	}
	if entry.via.value.Type != "" && !entry.jump.isGiven {
		// The entry's own way in beats a jump host that is for all the states.
		spec.Jump = ""
	}
	spec.Origin, spec.Dir, spec.Timeout = entry.position, entry.dir(), entry.timeout.value
	spec.Overrides = ls.overrides(entry)
	spec.At = first(entry.at, call.at, file.at).value
	spec.Lineage = first(entry.lineage, shared).value
	spec.Verify = first(entry.verify, call.verify, file.verify).value
	spec.IfLocked = ls.ifLocked(entry)
	spec.Workspace, err = ls.workspace(entry)
	return spec, err
}

// ifLocked lets the variable beat a config file, since it is the way out for one run.
func (ls *Layers) ifLocked(entry *Layer) load.IfLocked {
	chosen := first(entry.ifLocked, ls.Call.ifLocked, ls.File.ifLocked)
	if chosen.file != "" || !chosen.isGiven {
		chosen = first(ls.Env.ifLocked, chosen, given[load.IfLocked]{value: load.AutoLock, isGiven: true})
	}
	return chosen.value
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

// workspace is decided like other options. But a file does not beat TF_WORKSPACE, since either may be the one that was
// forgotten.
func (ls *Layers) workspace(entry *Layer) (load.Workspace, error) {
	asked := first(entry.workspace, ls.Call.workspace, ls.File.workspace)

	ambient := ls.Env.workspace
	workspace := load.Workspace{
		Asked: asked.value, Own: entry.workspace.value, Ambient: ambient.value, Origin: first(asked, ambient).origin,
	}
	if asked.file != "" && ambient.isGiven && ambient.value != asked.value && !ls.Call.workspace.isGiven {
		return workspace, fault.HintWith(
			fmt.Errorf("%s is %q, and %s is %q", workspaceVariable, ambient.value, asked.origin, asked.value),
			"unset "+workspaceVariable+", or pass %s", fault.Named("workspace"))
	}
	return workspace, nil
}

func (ls *Layers) checkWorkspaceApplies(states []load.Spec) error {
	asked := ls.Call.workspace
	if !asked.isGiven || slices.ContainsFunc(states, func(s load.Spec) bool { return s.Workspace.Asked == asked.value }) {
		return nil
	}
	return fault.Hint(fmt.Errorf("%s applies to no state, since each entry has a workspace of its own", asked.origin),
		"leave it out, or give the source too")
}

func (ls *Layers) policy(entry *Layer) estate.Policy {
	call, file := &ls.Call, &ls.File
	policy := estate.Policy{
		Filter: estate.Filter{
			Attributes: entry.attributes.value, Expect: entry.expect,
			Only: entry.only.value, Exclude: entry.exclude.value, Release: entry.release.value,
		},
		Prefix:     entry.prefix.value,
		AllowEmpty: first(entry.allowEmpty, call.allowEmpty, file.allowEmpty).value,
	}

	sensitive := first(entry.sensitive, call.sensitive, file.sensitive)
	if entry.file != "" && call.sensitive.isGiven && !call.sensitive.value {
		// What the call itself refuses, a config file's entry cannot release.
		sensitive = call.sensitive
	}

	switch {
	case !sensitive.isGiven:
	case sensitive.value:
		policy.Sensitive = estate.ReleaseAll
	default:
		// A refusal beats `release`, unless it is only the file's and something closer releases.
		releasedCloser := call.release.isGiven || entry.release.isGiven && !entry.sensitive.isGiven
		policy.Sensitive, policy.IgnoresRelease = estate.WithholdAll, sensitive.file == "" || !releasedCloser
	}
	return policy
}

func (ls *Layers) checkTogether(states []load.Spec) error {
	if first(ls.Call.lineage, ls.File.lineage).isGiven && len(states) > 1 {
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
