package document

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
)

func parse(text string) (Node, error) {
	return Parse([]byte(text), "tfout.yml", environ.Env{"STAGE": "prod"})
}

func toJSON(text string) (json.RawMessage, error) {
	node, err := parse(text)
	if err != nil {
		return nil, err
	}
	return node.JSON()
}

func TestValuesGetTheTypesThatAnsibleWouldGiveThem(t *testing.T) {
	for text, want := range map[string]string{
		"[yes, off, 'yes', ~]":                     `[true,false,"yes",null]`,
		"[22, 1.10, 0644, '22']":                   `[22,1.10,"0644","22"]`,
		`["${STAGE}", "${NONE:-x}", "$${STAGE}"]`:  `["prod","x","${STAGE}"]`,
		"a: &a {x: 1, z: 2}\nb: {<<: *a, x: 3}":    `{"a":{"x":1,"z":2},"b":{"x":3,"z":2}}`,
		"\ufeff---\r\nsource: s\r\nonly: [a]\r\n#": `{"only":["a"],"source":"s"}`,
	} {
		if got, err := toJSON(text); err != nil || string(got) != want {
			t.Errorf("%q gave %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestABadDocumentIsRefusedByItsPlaceAndNeverQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"# nothing":                             "tfout.yml is empty",
		"a: 1\n---\nb: hunter2":                 "tfout.yml:2: a second YAML document",
		"a: 1\nb: hunter2: c":                   "tfout.yml:2: invalid YAML",
		"a: *hunter2":                           "put it in quotes",
		"a: 1\na: hunter2":                      `tfout.yml:2: "a" appears twice`,
		"a: {b: !hunter2 c}":                    "tfout.yml:1: a.b: a YAML tag",
		"a: {{ hunter2 }}":                      "tfout.yml:1: Jinja is not evaluated",
		"a: hunter2${NONE}":                     "NONE",
		"a: &a [*a]":                            "once its aliases are expanded",
		strings.Repeat("- \n", maxSeparators+1): "tfout.yml is too large",
	} {
		_, err := toJSON(text)
		if !errors.Is(err, fault.ErrUsage) || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40q gave %v; want %s", text, err, want)
		}
	}
}

func TestAFileAndAModulesArgumentsAreReadAlike(t *testing.T) {
	type settings struct {
		verify bool
		only   []string
	}
	read := func(node Node) (found settings, err error) {
		err = node.Each([]string{"verify", "only"}, func(member Member) (err error) {
			if member.Key == "verify" {
				found.verify, err = member.Bool()
			} else {
				found.only, err = member.Unpacked().Texts()
			}
			return err
		})
		return found, err
	}

	file, err := parse("verify: Yes\nonly: [a, 010]")
	if err != nil {
		t.Fatal(err)
	}
	for name, node := range map[string]Node{
		"a file":    file,
		"arguments": FromJSON(map[string]any{"verify": true, "only": []any{"a", "010"}}),
		"k=v":       FromJSON(map[string]any{"verify": "1", "only": `["a", "010"]`}),
	} {
		if got, err := read(node); err != nil || !reflect.DeepEqual(got, settings{true, []string{"a", "010"}}) {
			t.Errorf("%s gave %v, %v", name, got, err)
		}
	}

	for want, arguments := range map[string]any{
		"verify: expected true or false":    map[string]any{"verify": "maybe"},
		"expected a single value":           map[string]any{"only": []any{[]string{"a"}}},
		`"verfy"`:                           map[string]any{"verfy": true},
		"expected a map of keys and values": "text",
	} {
		if _, err := read(FromJSON(arguments)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v gave %v; want %s", arguments, err, want)
		}
	}
}
