package query

import (
	"bytes"
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/secrets"
	"github.com/tfout/tfout/outputs"
)

// This file finds a text among a state's outputs and attributes. It looks only at what is public, since a match, or the
// lack of one, would tell of a secret.

// Needle is the text to find.
type Needle struct {
	text string
	// plain is its longest part that JSON has no other way to write, which lets most instances be passed over undecoded.
	plain     []byte
	isAddress bool
}

// NewNeedle takes text that is not empty.
func NewNeedle(text string) Needle {
	parts := strings.FieldsFunc(text, func(r rune) bool {
		return r < ' ' || r > '~' || strings.ContainsRune(`"\/<>&'`, r)
	})
	longest := slices.MaxFunc(append(parts, ""), func(a, b string) int { return cmp.Compare(len(a), len(b)) })

	_, notAddress := netip.ParseAddr(text)
	_, notPrefix := netip.ParsePrefix(text)
	return Needle{text: text, plain: []byte(longest), isAddress: notAddress == nil || notPrefix == nil}
}

// isIn takes an address only whole: 10.0.0.1 is not in 10.0.0.12, but is in 10.0.0.1:22.
func (n Needle) isIn(text string) bool {
	if !n.isAddress {
		return strings.Contains(text, n.text)
	}

	for start := 0; ; start++ {
		offset := strings.Index(text[start:], n.text)
		if offset < 0 {
			return false
		}

		start += offset
		before, after := []byte(text[max(0, start-2):start]), text[start+len(n.text):]
		slices.Reverse(before)
		if !n.continues(string(before)) && !n.continues(after) {
			return true
		}
	}
}

// continues is true if what stands next to an address makes it part of a longer one.
func (n Needle) continues(next string) bool {
	if strings.Contains(n.text, ":") {
		return next != "" && strings.ContainsRune("0123456789abcdefABCDEF:", rune(next[0]))
	}
	next = strings.TrimPrefix(next, ".")
	return next != "" && '0' <= next[0] && next[0] <= '9'
}

// Hit is a place that holds the text.
type Hit struct {
	State *estate.State
	// Reference is as `get` takes it for that state alone, with --resource unless IsOutput is set.
	Reference string
	IsOutput  bool
	Value     any
}

// Searcher keeps the attributes that may hold the text, as a state's resources stream past.
type Searcher struct {
	Needle
	kept []estate.Instance
}

// Want takes every resource.
func (*Searcher) Want(_, _ string) bool { return true }

// Passed never has enough.
func (*Searcher) Passed(string) bool { return false }

// Visit keeps what is needed to judge a match, once every state is read.
func (s *Searcher) Visit(resource outputs.Resource) error {
	if resource.Deposed || !bytes.Contains(resource.Attributes, s.plain) {
		return nil
	}

	wanted := map[string]bool{}
	for name, raw := range jsonvalue.Members(resource.Attributes) {
		if !bytes.Contains(raw, s.plain) {
			continue
		}
		if value, _ := jsonvalue.Decode(resource.ValueOf(raw)); slices.ContainsFunc(jsonvalue.Leaves(value), s.isIn) {
			wanted[string(name)] = true
		}
	}

	if len(wanted) > 0 {
		s.kept = append(s.kept, secrets.Keep(resource, wanted))
	}
	return nil
}

// Search returns each state's hits, its outputs first.
func (s Selection) Search(needle Needle) (hits []Hit) {
	for _, state := range s.States {
		for _, output := range state.Values {
			value, _ := jsonvalue.Decode(output.JSON)
			needle.walk(output.Marks.Public(value), jsonvalue.KeyPath(output.Name), func(path jsonvalue.Path, leaf any) {
				hits = append(hits, Hit{State: state, Reference: path.String(), IsOutput: true, Value: leaf})
			})
		}

		for _, instance := range estate.VisitorOf[*Searcher](state).kept {
			needle.walk(s.Judge.Instance(instance).Object(), nil, func(path jsonvalue.Path, leaf any) {
				hits = append(hits, Hit{State: state, Reference: instance.Address + "." + path.String(), Value: leaf})
			})
		}
	}
	return hits
}

func (n Needle) walk(value any, path jsonvalue.Path, found func(jsonvalue.Path, any)) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			n.walk(value[key], append(slices.Clip(path), jsonvalue.Step{Key: key}), found)
		}
	case []any:
		for i, element := range value {
			n.walk(element, append(slices.Clip(path), jsonvalue.Step{Key: strconv.Itoa(i)}), found)
		}
	default:
		if slices.ContainsFunc(jsonvalue.Leaves(value), n.isIn) {
			found(path, value)
		}
	}
}
