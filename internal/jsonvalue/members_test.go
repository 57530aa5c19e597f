package jsonvalue

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
	"unicode/utf8"
)

// partsByDecoder gives an object's names and values in turn, or a list's elements.
func partsByDecoder(raw []byte) (parts []string) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	opening, _ := decoder.Token()
	if _, isContainer := opening.(json.Delim); !isContainer {
		return nil
	}

	for decoder.More() {
		if opening == json.Delim('{') {
			name, _ := decoder.Token()
			parts = append(parts, name.(string))
		}
		var value json.RawMessage
		_ = decoder.Decode(&value)
		parts = append(parts, string(value))
	}
	return parts
}

// FuzzMembers wants the decoder's answer for valid JSON, and no panic for anything else.
func FuzzMembers(f *testing.F) {
	for _, seed := range []string{
		``, `{}`, `[]`, `null`, `"a"`, `12`, ` [ 1 ,-2.5e+3,true,null]`, "{\r\n\t\"a\" : [ ] , \"a\":{\"b\":[{}]}}",
		`{"\"":"\\","\\\"}":["]","\\\\",{"}":"\"{"}],"\u00e9":"a,b: c"}`, `[[],[[]],""]`,
		`{"a":`, `{"a":"b`, `{"a":[1`, `{1:2}`, `["\`, `{"`, `[}`,
	} {
		f.Add([]byte(seed))
	}

	f.Fuzz(func(t *testing.T, raw []byte) {
		var parts []string
		for name, value := range Members(raw) {
			parts = append(parts, string(name), string(value))
		}
		for element := range Items(raw) {
			parts = append(parts, string(element))
		}

		if json.Valid(raw) && utf8.Valid(raw) && !slices.Equal(parts, partsByDecoder(raw)) {
			t.Errorf("%s gives %q, and the decoder %q", raw, parts, partsByDecoder(raw))
		}
	})
}
