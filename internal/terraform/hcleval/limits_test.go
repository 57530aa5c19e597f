package hcleval

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/tfout/tfout/internal/testkit"
)

// backendPath evaluates the path of the local backend in a directory with these files.
func backendPath(t *testing.T, files map[string]string) (any, error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	module, _, err := Load(dir, nil)
	if err != nil {
		return nil, err
	}
	block, err := module.Backend()
	if err != nil {
		return nil, err
	}
	return module.Evaluate(block.Fields["path"])
}

func withPath(expression string) string {
	return "terraform {\n  backend \"local\" {\n    path = " + expression + "\n  }\n}\n"
}

// chain declares l0 as first, and each later local as next, in which X is the local before it.
func chain(count int, first, next string) string {
	locals := "locals {\nl0 = " + first + "\n"
	for i := 1; i <= count; i++ {
		locals += fmt.Sprintf("l%d = %s\n", i, strings.ReplaceAll(next, "X", fmt.Sprintf("local.l%d", i-1)))
	}
	return locals + "}\n"
}

func TestLargeOrdinaryFilesAreRead(t *testing.T) {
	resource := "# Generated.\nresource \"aws_cloudwatch_log_group\" \"a\" {\n  tags = { By = \"terraform }\" }\n" +
		"  policy = <<-EOT\n  { \"${var.a}\" \"\n  EOT\n}\n"
	uuids := strings.Repeat(`"6f1c2a34-5b6d-4e7f-8a9b-0c1d2e3f4a5b",`, 5001)
	const jsonBackend = `"terraform":{"backend":{"local":{"path":"${local.l}"}}}}`

	for name, files := range map[string]map[string]string{
		"2 MB of resources": {"main.tf": strings.Repeat(resource, 15_000) + withPath(`"found"`) + resource},
		"one line of UUIDs": {"main.tf.json": `{"locals":{"l":"found","ids":[` + uuids + `""]},` + jsonBackend},
		"2 MB of JSON": {
			"cdk.tf.json": `{"resource":[` + strings.Repeat(uuids, 10) + `""],"locals":{"l":"found"},` + jsonBackend,
		},
		"a long list": {"main.tf": "locals {\nl = [" + strings.Repeat("-1,\n", 9000) + "]\n}\n" + withPath(`"found"`)},
	} {
		t.Run(name, func(t *testing.T) {
			if got, err := backendPath(t, files); got != "found" {
				t.Errorf("got %v, %v", got, err)
			}
		})
	}
}

func TestErrorsInALargeFileKeepTheirLine(t *testing.T) {
	for name, c := range map[string]struct{ file, code, want string }{
		"native":   {"main.tf", "data \"a\" \"b\" {\n}\n\n" + withPath("var.absent"), "main.tf:6: var.absent"},
		"unclosed": {"main.tf", "data \"a\" \"b\" {\n" + withPath(`"a"`), "main.tf:1: unclosed"},
		"conflict": {"main.tf", "<<<<<<< HEAD\ndata \"a\" \"b\" {\n}\n" + withPath(`"a"`), "main.tf:1: argument or block"},
		"JSON": {
			"main.tf.json", "{\"data\": {\n},\n\"terraform\": {\"backend\": {\"local\": {\n\"path\": \"${var.absent}\"}}}}",
			"main.tf.json:4: var.absent",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := backendPath(t, map[string]string{c.file: c.code}); !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("got %v, want %s", err, c.want)
			}
		})
	}
}

func TestRunawayCodeIsRefusedQuickly(t *testing.T) {
	const deep, large = "nested too deeply", "the values that HCL expressions build"
	nots := strings.Repeat("!\n", 100_000)
	list := "[" + strings.Repeat("0,", 500) + "]"
	long := chain(10, `"`+strings.Repeat("x", 1000)+`"`, `"${X}${X}"`)
	jsonPath := `{"terraform":{"backend":{"local":{"path":"${%s}"}}},"variable":{"v":{"default":1,"type":"%s"}}}`

	for name, c := range map[string]struct{ code, want string }{
		"lines of !":           {withPath("(" + nots + "true)"), deep},
		"lines of ! in a for":  {withPath("{for a in [] : a => " + nots + "true}"), deep},
		"lines of ! in a text": {withPath(`"${` + nots + `true}"`), deep},
		"a long sum":           {withPath(strings.Repeat("1+", 100_000) + "1"), deep},
		"directives":           {withPath(`"` + strings.Repeat("%{if true}", 50_000) + `"`), deep},
		"a template in JSON":   {fmt.Sprintf(jsonPath, strings.Repeat("!", 100_000), "any"), deep},
		"a type in JSON":       {fmt.Sprintf(jsonPath, "var.v", strings.Repeat("list(", 100_000)), deep},
		"JSON after an error":  {`{"terraform": backend ` + strings.Repeat("[", 100_000), deep},
		"a large block":        {withPath("[" + strings.Repeat("1,", 600_000) + "]"), "must be parsed is 1 MiB"},
		"a chain of locals":    {chain(200, `"a"`, "X") + withPath("local.l200"), "over 200 others"},
		"doubled text":         {chain(32, `"ab"`, `"${X}${X}"`) + withPath("local.l32"), large},
		"doubled lists":        {chain(64, "1", "[X, X]") + withPath("local.l64"), large},
		"hidden by try":        {chain(32, `"ab"`, `try("${X}${X}", "a")`) + withPath("local.l32"), large},
		"nested loops": {
			chain(0, list, "") + withPath("[for a in local.l0: [for b in local.l0: [for c in local.l0: 1 if false]]]"), large,
		},
		"padding":       {withPath(`format("%999999999s", "")`), large},
		"replace":       {long + withPath(`replace(local.l10, "x", local.l10)`), large},
		"join":          {long + withPath(`join(local.l10, `+list+`)`), large},
		"split":         {long + withPath(`split("", local.l10)`), large},
		"a huge number": {withPath("1e99999999"), large},
		"deep JSON":     {chain(20, `"["`, `"${X}${X}"`) + withPath("jsondecode(local.l20)"), "jsondecode(): not valid JSON"},
	} {
		t.Run(name, func(t *testing.T) {
			started := time.Now()
			_, err := backendPath(t, map[string]string{"main.tf": c.code})
			if !strings.Contains(fmt.Sprint(err), c.want) || len(err.Error()) > 1000 {
				t.Errorf("got %.1000v, want %s", err, c.want)
			}
			// The margin is for the race detector on a busy machine.
			if took := time.Since(started); took > 20*time.Second {
				t.Errorf("took %s", took)
			}
		})
	}
}

// FuzzExcerpts holds the outline to HCL's own parser: both find the same blocks, on the same lines.
func FuzzExcerpts(f *testing.F) {
	for _, seed := range []string{
		"a {}\nterraform {\n x = \"}${ {a = \"}\"}.a }$${\"\n}\nb \"c\" d { # }\n}\n",
		"a {\n x = <<-EOT\n  ${\"\\\"\"} }\n  %{ if a }\"%{ endif }\n  EOT\n}\n/* {\n*/ terraform {} // {\n",
		"x = {for a in b : a => 1}\n/*\nb {\n*/\nterraform \"a\" {\n}\n",
	} {
		f.Add([]byte(seed))
	}
	linesOf := func(body hcl.Body) (lines []int) {
		for _, block := range body.(*hclsyntax.Body).Blocks {
			if block.Type == "terraform" {
				lines = append(lines, block.TypeRange.Start.Line)
			}
		}
		return lines
	}

	f.Fuzz(func(t *testing.T, source []byte) {
		whole, err := Parse(source, "main.tf")
		// HCL takes some broken UTF-8 for letters, along with the byte after it.
		if err != nil || isJSON(source, "") || !utf8.Valid(source) {
			return
		}

		var lines []int
		for _, part := range excerptsFor("terraform", source, "main.tf") {
			body, err := part.parse("main.tf")
			if err != nil {
				t.Fatalf("%q: %v", part.source, err)
			}
			lines = append(lines, linesOf(body)...)
		}
		if !slices.Equal(lines, linesOf(whole)) {
			t.Fatalf("got blocks on lines %v, want %v", lines, linesOf(whole))
		}
	})
}

func BenchmarkParseOneBlockType(b *testing.B) {
	const resource = "resource \"vm\" \"a\" {\n  name = \"a-${count.index}\"\n}\n"
	source := []byte("terraform {\n}\n" + strings.Repeat(resource, 20))
	b.Run("excerpts", func(b *testing.B) {
		for b.Loop() {
			for _, part := range excerptsFor("terraform", source, "main.tf") {
				testkit.Must(part.parse("main.tf"))
			}
		}
	})
	b.Run("the whole file", func(b *testing.B) {
		for b.Loop() {
			testkit.Must(Parse(source, "main.tf"))
		}
	})
}
