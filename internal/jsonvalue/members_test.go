package jsonvalue

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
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
		`{"a":{"k":"1"},"b":{"k":"1"},"c":{"k":"2"},"d":{}}`,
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

		// Checking piece by piece accepts only valid values, and every valid object.
		var rebuilt []byte
		isWhole := EachMember(raw, func(_, value []byte) bool {
			rebuilt = append(append(rebuilt, value...), ',')
			return IsChecked(value)
		})
		if isWhole && !json.Valid(slices.Concat([]byte("["), rebuilt, []byte("0]"))) {
			t.Errorf("the values of %q pass for JSON", raw)
		}
		if isObject := bytes.HasPrefix(raw, []byte("{")); isObject && !isWhole && IsChecked(raw) {
			t.Errorf("%q does not pass for an object", raw)
		}

		decoded, _ := Decode(raw)
		if _, isObject := decoded.(map[string]any); isObject && json.Valid(raw) && utf8.Valid(raw) {
			if got := DecodeObject(raw); !reflect.DeepEqual(got, decoded) {
				t.Errorf("%s is decoded as %v", raw, got)
			}
		}

		want, _ := jsontext.AppendQuote(nil, raw)
		if got := Quote(string(raw)); !bytes.Equal(got, want) {
			t.Errorf("%q is quoted as %s", raw, got)
		}
		if length := plainStringLength(raw); length > 0 && !jsontext.Value(raw[:length]).IsValid() {
			t.Errorf("%q passes for a string", raw[:length])
		}
	})
}

// machine has attributes like those of a virtual machine.
var machine = []byte(`{"availability_zone":"eu-west-1a","id":"i-0123456789abcdef0","ipv6_addresses":[],` +
	`"monitoring":false,"private_ip":"10.0.0.1","tags":{"Name":"web-1","Role":"web"},"user_data":null,"volumes":[]}`)

// These set each shortcut beside the library's own way.

func BenchmarkMembers(b *testing.B) {
	b.Run("ours", func(b *testing.B) {
		for b.Loop() {
			for name := range Members(machine) {
				_ = name
			}
		}
	})
	b.Run("decoder", func(b *testing.B) {
		for b.Loop() {
			w := newWalker(machine, lenient)
			_, _ = w.ReadToken()
			for w.PeekKind() != '}' {
				w.next(machine)
			}
			w.release()
		}
	})
}

func BenchmarkDecodeObject(b *testing.B) {
	b.Run("ours", func(b *testing.B) {
		for b.Loop() {
			DecodeObject(machine)
		}
	})
	b.Run("decoder", func(b *testing.B) {
		for b.Loop() {
			_, _ = Decode(machine)
		}
	})
}

func BenchmarkDecodeRepeatedMap(b *testing.B) {
	for name, role := range map[string]string{"shared": "web", "different": "app"} {
		raw := append([]byte(`{"tags_all":{"Name":"web-1","Role":"`+role+`"},`), machine[1:]...)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				DecodeObject(raw)
			}
		})
	}
}

func BenchmarkQuote(b *testing.B) {
	room := make([]byte, 0, 64)
	b.Run("ours", func(b *testing.B) {
		for b.Loop() {
			AppendQuoted(room, "tfout_private_ip")
		}
	})
	b.Run("encoder", func(b *testing.B) {
		for b.Loop() {
			_, _ = jsontext.AppendQuote(room, "tfout_private_ip")
		}
	})
}

func BenchmarkCheckName(b *testing.B) {
	raw := []byte(`"instances":[{"attributes":{}}]`)
	b.Run("ours", func(b *testing.B) {
		for b.Loop() {
			_, _ = CheckedLength(raw)
		}
	})
	b.Run("decoder", func(b *testing.B) {
		for b.Loop() {
			w := newWalker(raw, strict)
			w.next(raw)
			w.release()
		}
	})
}

func BenchmarkObject(b *testing.B) {
	for name, value := range map[string]json.RawMessage{"a host": Quote("10.0.0.1"), "a reply": make([]byte, 1<<20)} {
		members := map[string]json.RawMessage{}
		for key := range Members(machine) {
			members[string(key)] = value
		}

		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Object(members)
			}
		})
	}
}

func BenchmarkSmallValues(b *testing.B) {
	empty, text, number := []byte("[]"), []byte(`"eu-west-1a"`), []byte("8080")
	arn := []byte(`"arn:aws:ec2:eu-west-1:123456789012:instance/i-0123456789abcdef0",`)
	for name, job := range map[string]func(){
		"find a string's end":          func() { stringEnd(arn, 0) },
		"skip an empty list":           func() { containerLength(empty) },
		"decode an empty list":         func() { decodeValid(empty) },
		"check a string":               func() { IsChecked(text) },
		"decode with a pooled decoder": func() { decodeValid(number) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				job()
			}
		})
	}
}
