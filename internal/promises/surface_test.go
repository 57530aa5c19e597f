package promises

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/backends/all"
	"github.com/tfout/tfout/internal/cli"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/format"
)

const modulePath = "github.com/tfout/tfout"

// surface lists, a line each, all that a program, a playbook or a config file can name.
func surface(t *testing.T) []string {
	lines := slices.Concat(goAPI(t), commandLine(cli.NewRoot(nil)), options())
	for _, driver := range all.Drivers() {
		lines = append(lines, settings("backend "+driver.Name+": ", driver.Settings)...)
	}
	for _, dialect := range format.Dialects() {
		lines = append(lines, "env format "+dialect.Name)
	}
	return lines
}

func commandLine(command *cobra.Command) []string {
	lines := []string{"command " + command.CommandPath()}
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		lines = append(lines,
			fmt.Sprintf("flag %s --%s, takes a value: %t", command.CommandPath(), flag.Name, flag.NoOptDefVal == ""))
		if flag.Shorthand != "" {
			lines = append(lines, fmt.Sprintf("flag %s -%s is --%s", command.CommandPath(), flag.Shorthand, flag.Name))
		}
	})

	for _, child := range command.Commands() {
		lines = append(lines, commandLine(child)...)
	}
	return lines
}

func options() (lines []string) {
	places := map[string]config.Scope{
		"module argument": config.Module, "action argument": config.Action, "lookup argument": config.Lookup,
		"config key": config.File, "states key": config.Entry,
	}

	for _, place := range slices.Sorted(maps.Keys(places)) {
		for _, declared := range config.In(places[place]) {
			for name := range strings.FieldsSeq(declared.Name + " " + declared.Alias) {
				lines = append(lines, fmt.Sprintf("%s %s %s", place, name, declared.Kind))
			}
		}
	}
	return lines
}

func settings(prefix string, declared []backends.Setting) (lines []string) {
	for _, setting := range declared {
		lines = append(lines, prefix+setting.Name)
		for _, variable := range setting.Env {
			lines = append(lines, prefix+setting.Name+" from "+variable)
		}
		lines = append(lines, settings(prefix+setting.Name+".", setting.Fields)...)
	}
	return lines
}

func goAPI(t *testing.T) (lines []string) {
	list := exec.Command("go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}",
		".", "./ansible/...", "./backends/...", "./outputs")
	list.Dir, list.Stderr = "../..", os.Stderr
	listed, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}

	exportFiles := map[string]string{}
	for line := range strings.Lines(string(listed)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exportFiles[path] = file
	}
	loader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exportFiles[path])
	})

	for _, path := range slices.Sorted(maps.Keys(exportFiles)) {
		if !strings.HasPrefix(path, modulePath) || strings.Contains(path, "/internal/") {
			continue
		}
		loaded, err := loader.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, exportedNames(t, loaded)...)
	}
	return lines
}

func exportedNames(t *testing.T, pkg *types.Package) (lines []string) {
	// A type from a dependency would make that dependency's API part of the promise.
	qualify := func(other *types.Package) string {
		host, _, _ := strings.Cut(other.Path(), "/")
		isForeign := strings.Contains(host, ".") && !strings.HasPrefix(other.Path(), modulePath)
		if isForeign || strings.Contains(other.Path(), "/internal/") {
			t.Errorf("%s exports a type from %s", pkg.Path(), other.Path())
		}
		return other.Name()
	}

	lines = append(lines, "package "+pkg.Path())
	for _, name := range pkg.Scope().Names() {
		if declared := pkg.Scope().Lookup(name); declared.Exported() {
			lines = append(lines, describe(declared, qualify)...)
		}
	}
	return lines
}

// describe gives each field and method a line of its own, so that one can be added.
func describe(declared types.Object, qualify types.Qualifier) (lines []string) {
	if constant, isConstant := declared.(*types.Const); isConstant {
		return []string{types.ObjectString(declared, qualify) + " = " + constant.Val().ExactString()}
	}
	if _, isType := declared.(*types.TypeName); !isType {
		return []string{types.ObjectString(declared, qualify)}
	}

	name := types.TypeString(declared.Type(), qualify)
	if fields, isStruct := declared.Type().Underlying().(*types.Struct); isStruct {
		lines = append(lines, "type "+name+" struct")
		for field := range fields.Fields() {
			if field.Exported() {
				lines = append(lines, "type "+name+" "+types.ObjectString(field, qualify))
			}
		}
	} else {
		lines = append(lines, types.ObjectString(declared, qualify))
	}

	for method := range declared.Type().(*types.Named).Methods() {
		if method.Exported() {
			lines = append(lines, types.ObjectString(method, qualify))
		}
	}
	return lines
}
