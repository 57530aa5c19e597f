package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/ref"
)

// This file makes a group for each value at each path of group_by.

// groupValue is one value at a path. If the path leads to a map, keys has those that lead on to the value.
type groupValue struct{ keys, text string }

// groupValues is what one path gives for a host. It has marks if it leads to a secret.
type groupValues struct {
	values []groupValue
	marks  *estate.Marks
	// isReference is true if the values are parts of the resource's address.
	isReference bool
}

// ownGroupValues evaluates each path on a host's own attributes or fields.
func ownGroupValues(entries []hostrule.GroupBy, searched searchedIn, lookups pathLookups) (own []groupValues) {
	for _, by := range entries {
		found, marks := searched.find(by.Path, pathUse{groupBy: by.Path.String()}, lookups)
		isReference := len(found) > 0 && len(searched.attributes.Whole().Find(ownPath(by.Path))) == 0
		own = append(own, groupValues{appendValues(nil, "", found), marks, isReference})
	}
	return own
}

// appendValues adds each scalar, each element of a list, and each entry of a map.
func appendValues(values []groupValue, keys string, found []any) []groupValue {
	for _, value := range found {
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				values = appendValues(values, keys+key+".", []any{value[key]})
			}
		case []any:
			values = appendValues(values, keys, value)
		default:
			for _, text := range jsonvalue.Leaves(value) {
				values = append(values, groupValue{keys, text})
			}
		}
	}
	return values
}

// grouper names the groups, and sees that no two values share one.
type grouper struct {
	lookups pathLookups
	// names has each group by its PREFIX.VALUE, and owners is the reverse.
	names, owners map[string]string
}

// groupBy puts the hosts in their further groups, and returns how the paths fared.
func groupBy(entries []hostrule.GroupBy, hosts []*host) (pathLookups, error) {
	g := grouper{lookups: pathLookups{}, names: map[string]string{}, owners: map[string]string{}}
	for i, by := range entries {
		use := pathUse{groupBy: by.Path.String()}
		for _, h := range hosts {
			if err := g.add(h, i, by, use); err != nil {
				return nil, err
			}
		}
	}
	return g.lookups, nil
}

// add prefers the common variables, so that tags.Role also finds a label. A secret is an error, since the host would be
// missing from its group.
func (g grouper) add(h *host, entry int, by hostrule.GroupBy, use pathUse) error {
	common, marks := commonValues(h, by.Path, use, g.lookups)
	found := groupValues{values: appendValues(nil, "", common), marks: marks}
	if entry < len(h.ownValues) && (len(common) == 0 || h.hasOtherTags(by.Path)) {
		own := h.ownValues[entry]
		found = groupValues{append(found.values, own.values...), cmp.Or(marks, own.marks), own.isReference}
	}
	if found.marks != nil {
		return needsSecret(fmt.Sprintf("%s: that of %s", use, h), found.marks)
	}

	// The list may be shared with other hosts.
	h.groups = slices.Clip(h.groups)
	prefix := *cmp.Or(by.Prefix, &use.groupBy)
	for _, value := range found.values {
		for _, text := range splitValue(value.text, by.Split) {
			name, err := g.nameOf(prefix, value.keys+text, found)
			if err != nil {
				return fmt.Errorf("%s: %w", use, err)
			}
			if name != groupAll {
				h.groups = append(h.groups, name)
			}
			if found.isReference {
				h.referenceGroups = append(h.referenceGroups, name)
			}
		}
	}
	return nil
}

func splitValue(text, separator string) (parts []string) {
	if separator == "" {
		return []string{text}
	}
	for part := range strings.SplitSeq(text, separator) {
		if part = strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

func (g grouper) nameOf(prefix, value string, from groupValues) (string, error) {
	whole := prefix + "." + value
	if name, isKnown := g.names[whole]; isKnown {
		return name, nil
	}

	name := ref.GroupNameOfValue(prefix, value)
	if from.isReference {
		// Brackets and quotes are no part of a module's key.
		name = ref.GroupName(whole)
	}

	// The paths tags and tags["a.b"] reach one value in two ways.
	written := strings.TrimPrefix(withoutBrackets.Replace(prefix)+"."+value, ".")
	switch earlier, isTaken := g.owners[name]; {
	case isTaken && earlier != written:
		return "", fault.Hint(fmt.Errorf("%q and %q would both be the group %s", earlier, written, name),
			"spell them alike in Terraform, or give a path or a prefix that keeps them apart")
	case name == groupUngrouped, name == groupEveryHost, prefix == "" && strings.HasPrefix(name, "tfout_"):
		return "", fault.Hint(fmt.Errorf("the group %s has a meaning of its own", name), "give the entry a prefix")
	}

	g.names[whole], g.owners[name] = name, written
	return name, nil
}

var withoutBrackets = strings.NewReplacer(`["`, ".", `"]`, "", "[]", "")

// checkGroupBy refuses a path that no host has anything to look in for.
func checkGroupBy(entries []hostrule.GroupBy, hosts []*host, lookups pathLookups) error {
	for _, by := range entries {
		if use := (pathUse{groupBy: by.Path.String()}); len(hosts) > 0 && lookups[use] == nil {
			return fault.Hint(fmt.Errorf("%s makes no group, since every host is a plain address", use),
				"output objects with those fields, or give the rule a `group`")
		}
	}
	return nil
}
