package config

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tfout/tfout/backends/all"
	"github.com/tfout/tfout/backends/s3"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/inventory"
	"github.com/tfout/tfout/internal/terraform/workdir"
	"github.com/tfout/tfout/internal/testkit"
)

func TestConfigAndBackendFilesAsPeopleSaveThem(t *testing.T) {
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	for form, save := range map[string]func(string) string{
		"clean":      strings.Clone,
		"CRLF":       crlf,
		"BOM":        func(text string) string { return "\ufeff" + text },
		"PowerShell": func(text string) string { return testkit.Must(utf16.NewEncoder().String(crlf(text))) },
		"gzip":       testkit.Gzipped,
	} {
		t.Run(form, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "ö [1] 'a' $b")
			testkit.Write(dir+"/é 1.tfbackend", save("bucket = \"bücket\"\ntoken = <<EOT\nline\nEOT\n"))
			path := testkit.Write(dir+"/tfout.yml",
				save("backend: s3\nbackend_config:\n  - é 1.tfbackend\n  - {profile: 0123, key: 'a$${b}'}\n"))

			file := testkit.Must(FromFile(testkit.Must(fileio.ReadText(path)), path, nil, nil))
			resolved := testkit.Must(Resolve(Layers{File: file}, Defaults{}))
			settings := testkit.Must(workdir.Settings(resolved.States[0].Overrides, s3.Driver(), nil))
			testkit.Equal(t, settings, testkit.Object{"bucket": "bücket", "token": "line\n", "profile": "0123", "key": "a${b}"})
		})
	}
}

func FuzzConfig(f *testing.F) {
	for _, seed := range []string{
		"plugin: tfout.state.inventory\nworkspace: ${STAGE}\nstates:\n  - s3://b/k\n" +
			"  - {name: app, source: ., backend_config: {profile: p}, only: [a]}\n",
		"source: a=b\nhosts:\n  - {output: a.b, zip: {x: y}, group: [g]}\n  - resources: '*'\n    vars: [a]\n" +
			"    joins: [{resources: r, key: k, equals: 'e[?f]'}]\n",
		"states: [&a {object: k, s3_bucket: b}, {<<: *a, name: n}]\ngroup_by: 'tags[\"a\"], zone'\ntimeout: 1e3",
		"source: a\nif_locked: wait\nexpect: {a.b: 'list(any)'}\nattributes: [c=t.n.id]\nbackend_config: {k: !vault x}",
		"states: [{source: '*', group: g, optional: yes, jump: b}]\nmachines: all\nrelease: a\nworkspace: {{ w }}",
		"hosts: [{resources: 'module.a.*', where: {tags.A: [b, null]}, set: {c: [1]}}]",
		"source: ${A:-a}\nvar: {a: b}\nvar_file: [c]\ngroup_by: [{path: a, prefix: '', split: ','}, resource]\n" +
			"hosts: [{resources: t, where: {a: {not: 'b*'}}}]",
		"source: a\ncompose: {a: \"b.c | default('d')\"}\ngroups: {g: e}\nkeyed_groups: [{key: 'f[0]'}]\n" +
			"hosts: [{resources: t, set: {a: '{{ b }}${C:-c}'}}]",
		"a: &a [*a]", "---\n---\n", "? [a]\n: b",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := FromFile(data, "tfout.yml", nil, nil)
		err = cmp.Or(err, file.firstMistake(func(Option) bool { return true }))
		if err != nil && !strings.HasPrefix(err.Error(), "tfout.yml") {
			t.Fatalf("no position in: %v", err)
		}

		resolved, resolveErr := Resolve(Layers{File: file}, Defaults{})
		_, planErr := inventory.NewPlan(resolved.Hosts)
		err = cmp.Or(err, resolveErr, planErr)
		if err != nil && !errors.Is(err, fault.ErrUsage) {
			t.Fatalf("not a usage error: %v", err)
		}
	})
}

// FuzzSource takes a source as far as its location, which is shown to people and so must hold no password.
func FuzzSource(f *testing.F) {
	for _, seed := range []string{
		"net=s3://bucket/a b", "azurerm://a/c/k", "https://a.blob.core.windows.net/c/k?sig=x", "gs://b/o", "remote://h/o/w",
		"http://u:p@h/p?q", "./a=b", "-",
	} {
		f.Add(seed)
	}

	drivers := all.Drivers()
	f.Fuzz(func(t *testing.T, text string) {
		call, err := FromFlags(nil, []string{text})
		if err != nil {
			return
		}

		entry := call.states[0]
		if strings.TrimPrefix(entry.name+"="+entry.source.value, "=") != text && entry.source.value != text {
			t.Fatalf("split into %q and %q", entry.name, entry.source.value)
		}

		const password = "pass-7f3a"
		source, err := drivers.ParseURL(strings.Replace(entry.source.value, "://", "://user:"+password+"@", 1))
		shown := ""
		if err == nil {
			shown, err = drivers.Locate(source)
		}

		if !strings.Contains(text, password) &&
			(strings.Contains(shown, password) || err != nil && strings.Contains(err.Error(), password)) {
			t.Fatalf("the password is in %q, %v", shown, err)
		}
		source, err = drivers.ParseURL(entry.source.value)
		if err == nil {
			if _, err := drivers.Locate(source); err != nil {
				t.Fatalf("a URL gave settings that its driver refuses: %v", err)
			}
		}
	})
}
