package jsonvalue

import (
	"bytes"
	"encoding/json"
	"iter"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// The functions here take JSON that is known to be valid, and return slices of it without copying.

// walker is a decoder over bytes in memory. Walkers are pooled, since an inventory needs several for each host.
type walker struct {
	jsontext.Decoder
	input bytes.Buffer
}

var walkers = sync.Pool{New: func() any { return new(walker) }}

// lenient is as forgiving as encoding/json. Checking names for duplicates would also double the cost.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

func newWalker(raw []byte, options []jsontext.Options) *walker {
	w := walkers.Get().(*walker)
	w.input = *bytes.NewBuffer(raw)
	w.Reset(&w.input, options...)
	return w
}

func (w *walker) release() { walkers.Put(w) }

// next returns the next value as a part of raw, or nil if there is none.
func (w *walker) next(raw []byte) []byte {
	value, err := w.ReadValue()
	if err != nil {
		return nil
	}
	end := int(w.InputOffset())
	return raw[end-len(value) : end : end]
}

// Literal is one string in a JSON value.
type Literal struct {
	// Quoted has its quotes and escapes, and Offset is where it starts.
	Quoted []byte
	Offset int
	IsKey  bool
}

// Strings yields every string in a value, keys included.
func Strings(raw []byte) iter.Seq[Literal] {
	return func(yield func(Literal) bool) {
		w := newWalker(raw, lenient)
		defer w.release()

		for {
			if w.PeekKind() != '"' {
				if _, err := w.ReadToken(); err != nil {
					return
				}
				continue
			}

			parent, position := w.StackIndex(w.StackDepth())
			quoted := w.next(raw)
			literal := Literal{quoted, int(w.InputOffset()) - len(quoted), parent == '{' && position%2 == 0}
			if quoted == nil || !yield(literal) {
				return
			}
		}
	}
}

// Depth returns how many lists and objects deep a value goes.
func Depth(raw []byte) (maxDepth int) {
	if !bytes.ContainsAny(raw, "[{") {
		return 0
	}

	w := newWalker(raw, lenient)
	defer w.release()
	for {
		if _, err := w.ReadToken(); err != nil {
			return maxDepth
		}
		maxDepth = max(maxDepth, w.StackDepth())
	}
}

// Decode returns raw as nil, bool, json.Number, string, []any or map[string]any. Unlike the rest, it checks raw.
func Decode(raw []byte) (any, error) {
	w := newWalker(raw, lenient)
	defer w.release()
	return w.decode()
}

func (w *walker) decode() (any, error) {
	token, err := w.ReadToken()
	if err != nil {
		return nil, err
	}

	switch token.Kind() {
	case '"':
		return token.String(), nil
	case '0':
		return json.Number(token.String()), nil
	case 't', 'f':
		return token.Bool(), nil
	case '[':
		return w.decodeList()
	case '{':
		return w.decodeObject()
	}
	return nil, nil
}

func (w *walker) decodeList() (any, error) {
	list := []any{}
	for w.PeekKind() != ']' {
		element, err := w.decode()
		if err != nil {
			return nil, err
		}
		list = append(list, element)
	}

	_, err := w.ReadToken()
	return list, err
}

func (w *walker) decodeObject() (any, error) {
	members := map[string]any{}
	for w.PeekKind() != '}' {
		token, err := w.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		members[name], err = w.decode()
		if err != nil {
			return nil, err
		}
	}

	_, err := w.ReadToken()
	return members, err
}

// DecodeObject is Decode for an object that is known to be valid. It is quicker on a resource's usual attributes, which
// are strings and maps of strings. A map that repeats the one before, as tags_all does tags, is shared with it, so the
// result must not be changed.
func DecodeObject(raw []byte) map[string]any {
	object := map[string]any{}
	var inner map[string]any
	var innerText []byte
	for name, member := range Members(raw) {
		if member[0] != '{' {
			object[string(name)] = decodeValid(member)
			continue
		}

		// Only one more level is cut up, since each further one would scan the same bytes again.
		if !bytes.Equal(member, innerText) {
			inner, innerText = map[string]any{}, member
			for key, value := range Members(member) {
				inner[string(key)] = decodeValid(value)
			}
		}
		object[string(name)] = inner
	}
	return object
}

func decodeValid(raw []byte) any {
	switch raw[0] {
	case '"':
		return string(Unquote(raw))
	case 'n':
		return nil
	case 't', 'f':
		return raw[0] == 't'
	}

	if string(raw) == "[]" {
		return []any{}
	}
	value, _ := Decode(raw)
	return value
}

// Names lists an object's keys.
func Names(raw []byte) (names []string) {
	for name := range Members(raw) {
		names = append(names, string(name))
	}
	return names
}
