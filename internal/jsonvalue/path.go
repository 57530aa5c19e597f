package jsonvalue

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tfout/tfout/internal/fault"
)

// ErrNoPath is the kind of error for a path that leads nowhere.
var ErrNoPath = errors.New("no such path")

// Step is one key or index, or with Each every element. Each with a Key keeps those whose Key is true, or for
// KEY=TEXT those whose KEY is that text.
type Step struct {
	Key  string
	Each bool
}

// Path is a list of steps; the first is always a key.
type Path []Step

// KeyPath returns the path that takes these keys in turn.
func KeyPath(keys ...string) Path {
	path := make(Path, len(keys))
	for i, key := range keys {
		path[i].Key = key
	}
	return path
}

// ParsePath reads key, .key, ["key"], [0], [] or [*] for every element, and [?key] or [?key=text] for some.
func ParsePath(text string) (Path, error) {
	var path Path
	rest := text
	if !strings.HasPrefix(rest, "[") {
		rest = "." + rest
	}

	for rest != "" {
		step, length := parseStep(rest)
		if length == 0 || step.Each && len(path) == 0 {
			return nil, fault.Hint(fault.Usage("%q is not a valid path", text), `write paths as db.hosts[0] or tags["a.b"]`)
		}
		path, rest = append(path, step), rest[length:]
	}
	return path, nil
}

// parseStep returns the step at the start of text and its length, which is zero if there is none.
func parseStep(text string) (Step, int) {
	if text[0] == '.' {
		key := text[1:]
		if end := strings.IndexAny(key, ".[]"); end >= 0 {
			key = key[:end]
		}
		if key == "" {
			return Step{}, 0
		}
		return Step{Key: key}, len(key) + 1
	}

	if text[0] != '[' {
		return Step{}, 0
	}
	if strings.HasPrefix(text, `["`) {
		quoted, _ := strconv.QuotedPrefix(text[1:])
		key, err := strconv.Unquote(quoted)
		if err != nil || !strings.HasPrefix(text[1+len(quoted):], "]") {
			return Step{}, 0
		}
		return Step{Key: key}, len(quoted) + 2
	}

	inside, _, closed := strings.Cut(text[1:], "]")
	switch {
	case !closed:
		return Step{}, 0
	case inside == "" || inside == "*":
		return Step{Each: true}, len(inside) + 2
	case inside[0] == '?':
		return Step{Key: inside[1:], Each: true}, len(inside) + 2
	}
	return Step{Key: strings.Trim(inside, "'")}, len(inside) + 2
}

func isIndex(key string) bool { return key != "" && strings.Trim(key, "0123456789") == "" }

func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		switch {
		case step.Each && step.Key != "":
			text.WriteString("[?" + step.Key + "]")
		case step.Each, i > 0 && isIndex(step.Key):
			text.WriteString("[" + step.Key + "]")
		case step.Key == "" || strings.ContainsAny(step.Key, ".[]"):
			text.WriteString("[" + strconv.Quote(step.Key) + "]")
		case i > 0:
			text.WriteString("." + step.Key)
		default:
			text.WriteString(step.Key)
		}
	}
	return text.String()
}

// Find returns every value that the path reaches, nulls included. Where it leads nowhere there is none.
func (p Path) Find(value any) []any { return p.AppendFound(nil, value) }

// AppendFound appends what Find returns.
func (p Path) AppendFound(found []any, value any) []any {
	if len(p) == 0 {
		return append(found, value)
	}
	if !p[0].Each {
		if next, ok := child(value, p[0].Key); ok {
			return p[1:].AppendFound(found, next)
		}
		return found
	}

	for _, element := range Elements(value) {
		if p[0].keeps(element) {
			found = p[1:].AppendFound(found, element)
		}
	}
	return found
}

func (s Step) keeps(element any) bool {
	key, wanted, hasText := strings.Cut(s.Key, "=")
	value, _ := child(element, key)
	if hasText {
		return slices.Equal(Leaves(value), []string{wanted})
	}
	return key == "" || value == true || value == "true"
}

// Get returns the one value at the path, or a list of them if a step takes every element. It starts at step
// from, with value being what the earlier steps reached. The hint of an error may list the value's keys.
func (p Path) Get(value any, from int) (any, error) {
	for i := from; i < len(p); i++ {
		if p[i].Each {
			return p.getEach(value, i)
		}
		next, ok := child(value, p[i].Key)
		if !ok {
			return nil, p.missing(value, i)
		}
		value = next
	}
	return value, nil
}

func (p Path) getEach(value any, at int) (any, error) {
	switch value.(type) {
	case []any, map[string]any:
	default:
		return nil, fault.New(ErrNoPath, "%s is %s, which has no elements", p[:at], Kind(value))
	}

	list := []any{}
	for _, element := range p[at : at+1].Find(value) {
		item, err := p.Get(element, at+1)
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	return list, nil
}

func (p Path) missing(value any, at int) error {
	err := fault.New(ErrNoPath, "%s does not exist", p[:at+1])
	switch value := value.(type) {
	case map[string]any:
		return fault.WithAdvice(err, func(fault.Speller) string {
			return fault.Suggest(p[at].Key, slices.Collect(maps.Keys(value)))
		})
	case []any:
		return fmt.Errorf("%w: %s is a list of %d", err, p[:at], len(value))
	}
	return fmt.Errorf("%w: %s is %s", err, p[:at], Kind(value))
}

// Elements returns a list's items, or a map's values in key order.
func Elements(value any) []any {
	switch value := value.(type) {
	case []any:
		return value
	case map[string]any:
		elements := make([]any, 0, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			elements = append(elements, value[key])
		}
		return elements
	}
	return nil
}

func child(value any, key string) (any, bool) {
	switch value := value.(type) {
	case map[string]any:
		next, ok := value[key]
		return next, ok
	case []any:
		if at, err := strconv.Atoi(key); err == nil && at >= 0 && at < len(value) {
			return value[at], true
		}
	}
	return nil, false
}
