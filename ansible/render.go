package ansible

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/workers"
)

// This file writes an inventory as JSON.

// varsAppender writes the variables of a host or a group.
type varsAppender func(vars Vars, text []byte) ([]byte, error)

const (
	// A piece is cut once it has pieceSize bytes, and has room for the host that takes it past that.
	pieceSize, pieceRoom = 30 << 10, 32 << 10
	// leastHostsPerCore is how many are worth a core of their own.
	leastHostsPerCore = 500
)

func (i Inventory) render(appendVars varsAppender) ([][]byte, error) {
	// In a large inventory, sorting the groups' hosts takes about as long as writing the variables.
	var hosts [][]byte
	var groups []byte
	var namesErr, hostsErr, groupsErr error
	jobs := []func(){
		func() { namesErr = i.CheckNames() },
		func() { hosts, hostsErr = i.renderHosts(appendVars) },
		func() { groups, groupsErr = i.renderGroups(appendVars) },
	}
	workers.Each(len(jobs), len(jobs), func(at int) { jobs[at]() })
	if err := cmp.Or(namesErr, hostsErr, groupsErr); err != nil {
		return nil, err
	}

	pieces := append([][]byte{[]byte(`{"_meta":{"hostvars":{`)}, hosts...)
	return append(pieces, []byte("}}"), escapeLineBreaks(groups), []byte("}")), nil
}

func (i Inventory) renderHosts(appendVars varsAppender) ([][]byte, error) {
	names := slices.AppendSeq(make([]string, 0, len(i.Hosts)), maps.Keys(i.Hosts))
	slices.Sort(names)

	parts, err := workers.Gather(len(names), leastHostsPerCore, func(start, end int) (pieces [][]byte, err error) {
		var text []byte
		for at := start; at < end; at++ {
			if at > 0 {
				text = append(text, ',')
			}
			if text, err = i.appendHost(text, names[at], appendVars); err != nil {
				return nil, err
			}

			if len(text) >= pieceSize {
				pieces, text = append(pieces, escapeLineBreaks(text)), make([]byte, 0, pieceRoom)
			}
		}
		return append(pieces, escapeLineBreaks(text)), nil
	})
	return slices.Concat(parts...), err
}

func (i Inventory) appendHost(text []byte, name string, appendVars varsAppender) ([]byte, error) {
	text, err := appendVars(i.Hosts[name], append(jsonvalue.AppendQuoted(text, name), ':'))
	if err != nil {
		return nil, fmt.Errorf("host %s: %w", name, err)
	}
	return withTemplates(text, i.Templates[name]), nil
}

func (i Inventory) renderGroups(appendVars varsAppender) (text []byte, err error) {
	for _, name := range slices.Sorted(maps.Keys(i.Groups)) {
		group := i.Groups[name]
		// "hosts" is always there: Ansible takes a group without any of these keys for a host.
		text = appendNames(fmt.Appendf(text, `,%s:{"hosts":`, jsonvalue.Quote(name)), group.Hosts)
		if len(group.Children) > 0 {
			text = appendNames(append(text, `,"children":`...), group.Children)
		}

		if len(group.Vars)+len(i.GroupTemplates[name]) > 0 || name == "all" {
			text, err = appendVars(group.Vars, append(text, `,"vars":`...))
			if err != nil {
				return nil, err
			}
			text = withTemplates(text, i.GroupTemplates[name])
		}
		text = append(text, '}')
	}
	return text, nil
}

func appendNames(text []byte, names []string) []byte {
	size := len("[]")
	for _, name := range names {
		size += len(name) + len(`"",`)
	}
	text = append(slices.Grow(text, size), '[')

	names = slices.Clone(names)
	slices.Sort(names)
	for at, name := range slices.Compact(names) {
		if at > 0 {
			text = append(text, ',')
		}
		text = jsonvalue.AppendQuoted(text, name)
	}
	return append(text, ']')
}
