package outputs_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/tfout/tfout/outputs"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fixture(name string) []byte { return must(os.ReadFile("../testdata/states/" + name)) }

func decode(data []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	must(0, decoder.Decode(&value))
	return value
}

// asPrinted gives a state in the shape of `output -json`.
func asPrinted(state *outputs.State) any {
	printed := map[string]any{}
	for _, output := range state.Outputs {
		printed[output.Name] = map[string]any{"sensitive": output.Sensitive, "type": decode(output.Type),
			"value": decode(output.Value)}
	}
	return printed
}

func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	must(writer.Write(data))
	return must(&packed, writer.Close()).Bytes()
}

func TestEveryFormatAsPeopleSaveIt(t *testing.T) {
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) func([]byte) []byte {
		return func(data []byte) []byte { return must(unicode.UTF16(order, mark).NewEncoder().Bytes(data)) }
	}
	forms := map[string]func([]byte) []byte{
		"clean": bytes.Clone, "gzip": gzipped,
		"BOM":      func(data []byte) []byte { return append([]byte("\xef\xbb\xbf"), data...) },
		"CRLF":     func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")) },
		"sorted":   func(data []byte) []byte { return must(json.MarshalIndent(decode(data), "", "\t")) },
		"UTF-16LE": utf16(unicode.LittleEndian, unicode.UseBOM), "UTF-16BE": utf16(unicode.BigEndian, unicode.UseBOM),
	}

	for _, pattern := range []string{"t*all-types.*", "synthetic-*", "*destroyed.*", "*deposed.*"} {
		paths := must(filepath.Glob("../testdata/states/" + pattern))
		if len(paths) == 0 {
			t.Errorf("no file matches %s", pattern)
		}

		for _, path := range paths {
			name := filepath.Base(path)
			stem, _, _ := strings.Cut(name, ".")
			for form, save := range forms {
				t.Run(name+" "+form, func(t *testing.T) {
					saved := iotest.OneByteReader(bytes.NewReader(save(fixture(name))))
					state, err := outputs.Read(saved, outputs.Options{})
					if err != nil || !reflect.DeepEqual(asPrinted(state), decode(fixture(stem+".output.json"))) {
						t.Errorf("got %v, %v", state, err)
					}
				})
			}
		}
	}
}

func TestOutputsNamedLikeTheHeader(t *testing.T) {
	entry := `{"sensitive":false,"type":"number","value":4}`
	input := "{"
	for _, name := range []string{"version", "outputs", "format_version", "values", "resources", "backend",
		"encryption_version", "sops"} {
		input += `"` + name + `":` + entry + ","
	}
	input = strings.TrimSuffix(input, ",") + "}"
	if got := asPrinted(must(outputs.Read(strings.NewReader(input), outputs.Options{}))); !reflect.DeepEqual(got,
		decode([]byte(input))) {
		t.Errorf("got %v", got)
	}
}

const header = `{"version":4,"serial":1,"lineage":"l",`

var refused = map[string]string{
	"":    "zero bytes",
	" \n": "only white space",
	header + `"outputs":{"a":{"value":"SECRET`:             "cut off",
	string(gzipped([]byte(header + `"outputs":{}}`))[:30]): "cut off",
	"<<<<<<< HEAD\n{}": "merge conflict",
	header + "\n<<<<<<< HEAD\n\"outputs\":{}\n=======\n":                             "merge conflict",
	header + "\"outputs\":{\"a\":{\r\n<<<<<<< HEAD\r\n\"value\":\"SECRET\"":          "merge conflict",
	"version https://git-lfs.github.com/spec/v1\noid sha256:0\n":                     "Git LFS pointer",
	"$ANSIBLE_VAULT;1.1;AES256\n6231":                                                "Ansible Vault",
	`{"version":"ENC[AES256_GCM,data:x]","sops":{}}`:                                 "SOPS",
	"version: ENC[AES256_GCM,data:x]\nsops:\n":                                       "SOPS",
	"<!DOCTYPE html><p>SECRET":                                                       "HTML page",
	`<?xml version="1.0"?><Error>`:                                                   "XML document",
	"PK\x03\x04\x14\x00":                                                             "binary plan",
	`{"format_version":"1.2","planned_values":{},"prior_state":{}}`:                  "a plan in JSON",
	`{"ID":"1","Operation":"OperationTypeApply","Who":"me","Version":"1.9"}`:         "state lock file",
	"# This file is maintained automatically by \"terraform init\".\n":               "dependency lock file",
	`{"version":5,"outputs":{}}`:                                                     "version 5 is newer",
	`{"format_version":"2.0"}`:                                                       "format version",
	`{"outputs":{"a":{"value":"SECRET"}}}`:                                           `no "version"`,
	"{\x00\"\x00v\x00":                                                               "UTF-16 without a byte-order mark",
	`["SECRET"]`:                                                                     "not a JSON object",
	header + `"outputs":{"a":{"value":1},"\u0061":{"value":2}}}`:                     `output "a" appears twice`,
	header + `"outputs":{},"outputs":{}}`:                                            "appears twice",
	`{"a":{"sensitive":true,"value":1},"a":{"sensitive":true,"value":2}}`:            "appears twice",
	header + `"outputs":{"a":{"value":1,"sensitive":true,"sensitive":false}}}`:       "twice",
	header + `"outputs":{"a":{"value":{"SECRET":1,"SECRET":2}}}}`:                    "same key twice",
	header + `"outputs":{"a":{"value":"SECRET","sensitive":"true"}}}`:                "neither true nor false",
	header + `"outputs":{"a":"SECRET"}}`:                                             "has no value",
	header + `"outputs":["SECRET"]}`:                                                 "not an object",
	header + `"outputs":{"a":{"value":SECRET}}}`:                                     "invalid JSON at byte",
	header + "\"outputs\":{\"a\":{\"value\":\"\xff\"}}}":                             "invalid JSON at byte",
	header + `"outputs":{}}{}`:                                                       "more data follows",
	`{"version":4,"serial":"SECRET"}`:                                                "wrong type",
	`{"version":3,"state_store":{"type":"x"}}`:                                       "state_store",
	`{"version":4,"modules":[{"path":["root"],"outputs":{"a":{"value":"SECRET"}}}]}`: "does not fit",
	`{"version":3,"outputs":{"a":{"value":"SECRET"}}}`:                               "does not fit",
}

func TestRefusalsNameTheCauseAndQuoteNothing(t *testing.T) {
	for input, want := range refused {
		state, err := outputs.Read(strings.NewReader(input), outputs.Options{})
		if state != nil || err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q: got %v, want %q", input, err, want)
		}
	}
}

func TestOtherCommandsJSONIsNoEmptyState(t *testing.T) {
	for _, input := range []string{
		`{"format_version":"1.0","valid":true,"error_count":0,"warning_count":0,"diagnostics":[]}`,
		`{"format_version":"1.0","resource":{"address":"terraform_data.x","values":{"id":"1"}},"diagnostics":[]}`,
		`{"format_version":"1.0","provider_schemas":{}}`,
	} {
		if _, err := outputs.Read(strings.NewReader(input), outputs.Options{}); !errors.Is(err, outputs.ErrNotState) {
			t.Errorf("%s: got %v", input, err)
		}
	}

	for _, input := range []string{`{"format_version":"1.0"}`, `{"format_version":"1.0","values":{},"later":1}`} {
		if state, err := outputs.Read(strings.NewReader(input), outputs.Options{}); err != nil || len(state.Outputs) > 0 {
			t.Errorf("%s: got %v, %v", input, state, err)
		}
	}
}

func TestEveryCutIsNoticed(t *testing.T) {
	whole := bytes.TrimSpace(fixture("terraform-tainted-deposed.tfstate"))
	failure := errors.New("the disk failed")
	for length := 1; length < len(whole); length++ {
		if _, err := outputs.Read(bytes.NewReader(whole[:length]), outputs.Options{}); !errors.Is(err, outputs.ErrTruncated) {
			t.Fatalf("cut at %d: %v", length, err)
		}
		if _, err := outputs.Read(io.MultiReader(bytes.NewReader(whole[:length]), iotest.ErrReader(failure)),
			outputs.Options{}); !errors.Is(err, failure) {
			t.Fatalf("failure at %d: %v", length, err)
		}
	}
}

func TestEarlyStop(t *testing.T) {
	const entry = `"outputs":{"a":{"value":"b"}}`
	padding := strings.Repeat(`{"instances":[{"attributes":{"id":"0123456789"}}]},`, 100_000)
	for name, c := range map[string]struct {
		input string
		stops bool
	}{
		"version 4":         {header + entry + `,"resources":[` + padding, true},
		"one huge resource": {header + entry + `,"resources":[{"instances":[` + padding, true},
		"version 3": {
			`{"version":3,"serial":1,"lineage":"l","modules":[{"path":["root"],` + entry + `,"resources":{` +
				strings.Repeat(`"a.b":{"primary":{}},`, 200_000), true,
		},
		"lineage to come": {`{"version":4,"serial":1,` + entry + `,"resources":[` + padding, false},
		"SOPS":            {header + `"outputs":{"a":{"value":"ENC[AES256_GCM,data:x]"}},"resources":[` + padding, false},
		"small":           {header + entry + `,"resources":[` + padding[:500<<10], false},
	} {
		input := strings.NewReader(c.input)
		state, err := outputs.Read(input, outputs.Options{})
		if read := len(c.input) - input.Len(); c.stops &&
			(err != nil || string(state.Outputs[0].Value) != `"b"` || read > 600<<10) || !c.stops && err == nil {
			t.Errorf("%s: read %d bytes: %v", name, read, err)
		}
		if _, err := outputs.Read(strings.NewReader(c.input), outputs.Options{Verify: true}); !errors.Is(err,
			outputs.ErrTruncated) {
			t.Errorf("%s, verified: %v", name, err)
		}
	}
}

func visited(data []byte) (seen map[string]outputs.Resource, err error) {
	seen = map[string]outputs.Resource{}
	_, err = outputs.Read(bytes.NewReader(data), outputs.Options{Visit: func(resource outputs.Resource) error {
		seen[resource.Address] = outputs.Resource{
			Type: resource.Type, Name: resource.Name, Module: resource.Module, Key: resource.Key,
			Attributes: must(json.Marshal(decode(resource.Values()))), Sensitive: resource.Sensitive,
		}
		return nil
	}})
	return seen, err
}

func TestResourcesAreTheSameInEveryForm(t *testing.T) {
	raw := must(visited(fixture("tofu-all-types.tfstate")))
	if sorted := must(visited(must(json.Marshal(decode(fixture("tofu-all-types.tfstate")))))); !reflect.DeepEqual(sorted,
		raw) {
		t.Errorf("sorted keys gave %v", sorted)
	}

	shown := must(visited(fixture("tofu-all-types.show.json")))
	for _, address := range []string{`terraform_data.counted[1]`, `terraform_data.keyed["a\"b"]`,
		`module.child["x.y"].terraform_data.in`, `terraform_data.one`} {
		if raw[address].Type != "terraform_data" || !reflect.DeepEqual(raw[address], shown[address]) {
			t.Errorf("%s: %v and %v", address, raw[address], shown[address])
		}
	}

	want := [][]string{{"input", "l", "1"}, {"input", "m", "k"}, {"input", "o"}}
	for _, seen := range []map[string]outputs.Resource{raw, shown} {
		if got := seen["terraform_data.sens"].Sensitive; !reflect.DeepEqual(got, want) || len(seen) != 7 {
			t.Errorf("%d resources, with marks %v", len(seen), got)
		}
	}
}

func TestModuleAfterItsInstances(t *testing.T) {
	state := func(count int) []byte {
		instances := strings.Repeat(`{"attributes":{"padding":"`+strings.Repeat("x", 1000)+`"}},`, count)
		return []byte(header + `"resources":[{"mode":"managed","type":"t","name":"n","instances":[` + instances +
			`{"index_key":1}],"module":"module.m"}]}`)
	}
	if seen, err := visited(state(10)); err != nil || seen["module.m.t.n[1]"].Type != "t" {
		t.Errorf("got %d resources, %v", len(seen), err)
	}

	// Too many to hold back: their address would be wrong, so it is an error.
	if _, err := visited(state(5000)); err == nil || !strings.Contains(err.Error(), "jq -S") {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	for input := range refused {
		f.Add([]byte(input))
	}
	for _, name := range []string{"synthetic-v1.tfstate", "synthetic-v3.tfstate", "terraform-tainted-deposed.tfstate",
		"tofu-all-types.show.json", "synthetic-v3.output.json"} {
		f.Add(fixture(name))
	}

	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = visited(data)
		state, err := outputs.Read(bytes.NewReader(data), outputs.Options{})
		_, slowErr := outputs.Read(iotest.OneByteReader(bytes.NewReader(data)), outputs.Options{})
		if (slowErr == nil) != (err == nil) {
			t.Fatalf("whole it gives %v, and a byte at a time %v", err, slowErr)
		}
		if err != nil {
			return
		}
		if data[0] == '{' && !json.Valid(data) {
			t.Fatal("invalid JSON was accepted")
		}

		// What was read can be printed as `output -json` and read back the same.
		again, err := outputs.Read(bytes.NewReader(must(json.Marshal(asPrinted(state)))), outputs.Options{})
		if err != nil || !reflect.DeepEqual(asPrinted(again), asPrinted(state)) {
			t.Fatalf("read back as %v: %v", again, err)
		}
	})
}

func TestShownModules(t *testing.T) {
	const (
		version = `"format_version": "1.0"`
		// The second is as Terraform 0.12 wrote it.
		values = `"values": {"root_module": {"child_modules": [
			{"resources": [{"address": "module.a[\"x].y\"].module.b[0].t.n", "type": "t", "name": "n", "values": {"v": 1}}],
				"address": "module.a[\"x].y\"].module.b[0]"},
			{"resources": [{"address": "t.n", "type": "t", "name": "n", "index": 0, "values": {"v": 2}},
				{"address": "t.n", "type": "t", "name": "n", "index": 1, "values": {"v": 3}}], "address": "module.old"}]}}`
	)

	for _, input := range []string{"{" + version + "," + values + "}", "{" + values + "," + version + "}"} {
		var events []string
		_, err := outputs.Read(strings.NewReader(input), outputs.Options{
			Visit: func(r outputs.Resource) error {
				events = append(events, r.Address+string(r.Attributes))
				return nil
			},
			Passed: func(address string) bool {
				events = append(events, "passed "+address)
				return false
			},
		})

		const nested = `module.a["x].y"].module.b[0].t.n`
		want := []string{
			nested + `{"v": 1}`, "passed " + nested,
			`module.old.t.n[0]{"v": 2}`, `module.old.t.n[1]{"v": 3}`, "passed module.old.t.n",
		}
		if err != nil || !slices.Equal(events, want) {
			t.Errorf("got %q, %v", events, err)
		}
	}
}
