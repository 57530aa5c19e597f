package config

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tfout/tfout/backends/all"
	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/inventory"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

func TestConfigAndBackendFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	for form, save := range map[string]func(string) string{
		"clean": strings.Clone, "CRLF": crlf,
		"BOM":        func(text string) string { return "\ufeff" + text },
		"PowerShell": func(text string) string { return utf16(crlf(text)) },
		"gzip": func(text string) string {
			var packed bytes.Buffer
			writer := gzip.NewWriter(&packed)
			_, _ = writer.Write([]byte(text))
			_ = writer.Close()
			return packed.String()
		},
	} {
		dir := filepath.Join(t.TempDir(), "ö [1] 'a' $b")
		err := errors.Join(os.Mkdir(dir, 0o700),
			os.WriteFile(dir+"/tfout.yml", []byte(save("backend: s3\nbackend_config:\n  - é 1.tfbackend\n  - {profile: 0123, key: 'a$${b}'}\n")), 0o600),
			os.WriteFile(dir+"/é 1.tfbackend", []byte(save("bucket = \"bücket\"\ntoken = <<EOT\nline\nEOT\n")), 0o600))
		if err != nil {
			t.Fatal(err)
		}
		request, err := (&Args{config: dir + "/tfout.yml"}).Request(Defaults{})
		if err != nil {
			t.Fatalf("%s: %v", form, err)
		}
		driver, _ := all.Drivers().Find(request.States[0].Backend)
		settings, err := workdir.Settings(request.States[0].Shared, driver)
		if err != nil || settings["bucket"] != "bücket" || settings["token"] != "line\n" || settings["profile"] != "0123" || settings["key"] != "a${b}" {
			t.Errorf("%s: got %v, %v", form, settings, err)
		}
	}
}

func FuzzConfig(f *testing.F) {
	for _, seed := range []string{
		"plugin: tfout.state.inventory\nworkspace: ${STAGE}\nstates:\n  - s3://b/k\n  - {name: app, source: ., backend_config: {profile: p}, only: [a]}\n",
		"source: a=b\nhosts:\n  - {output: a.b, zip: {x: y}, group: [g]}\n  - resources: '*'\n    vars: [a]\n    joins: [{resources: r, key: k, equals: 'e[?f]'}]\n",
		"states: [&a {object: k, s3_bucket: b}, {<<: *a, name: n}]\ngroup_by: 'tags[\"a\"], zone'\ntimeout: 1e3",
		"a: &a [*a]", "---\n---\n", "? [a]\n: b",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var args Args
		root, err := document.Parse(data, "tfout.yml")
		if err == nil {
			err = args.Read(root, File)
		}
		if err != nil && !strings.HasPrefix(err.Error(), "tfout.yml") {
			t.Fatalf("no position in: %v", err)
		}
		if err == nil {
			_, err = inventory.NewBuilder(args.Hosts)
		}
		if err == nil {
			_, err = args.Request(Defaults{})
		}
		if err != nil && !errors.Is(err, fault.ErrUsage) {
			t.Fatalf("not a usage error: %v", err)
		}
	})
}

// FuzzSource takes a source as far as its location, which is shown to people and so must hold no password.
func FuzzSource(f *testing.F) {
	for _, seed := range []string{
		"net=s3://bucket/a b", "azurerm://a/c/k", "https://a.blob.core.windows.net/c/k?sig=x", "gs://b/o", "remote://h/o/w", "http://u:p@h/p?q", "./a=b", "-",
	} {
		f.Add(seed)
	}
	drivers := all.Drivers()
	f.Fuzz(func(t *testing.T, text string) {
		var args Args
		if args.AddState(document.FromFlag("the source", text)) != nil {
			return
		}
		entry := args.states[0]
		if strings.TrimPrefix(entry.name+"="+entry.source, "=") != text && entry.source != text {
			t.Fatalf("split into %q and %q", entry.name, entry.source)
		}
		const password = "pass-7f3a"
		source, err := drivers.ParseURL(strings.Replace(entry.source, "://", "://user:"+password+"@", 1))
		shown := ""
		if err == nil {
			shown, err = drivers.Locate(source)
		}
		if !strings.Contains(text, password) && (strings.Contains(shown, password) || err != nil && strings.Contains(err.Error(), password)) {
			t.Fatalf("the password is in %q, %v", shown, err)
		}
		if source, err = drivers.ParseURL(entry.source); err == nil {
			if _, err := drivers.Locate(source); err != nil {
				t.Fatalf("a URL gave settings that its driver refuses: %v", err)
			}
		}
	})
}
