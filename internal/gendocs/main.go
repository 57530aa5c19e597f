// Command gendocs rewrites the files that come from tfout's declarations. Run it from the root with `make generate`.
// With -man, it writes the man pages instead.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/backends/all"
	"github.com/tfout/tfout/internal/cli"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/jsonvalue"
)

const notice = "Written by `make generate`; edit the declarations instead."

func main() {
	manFolder := flag.String("man", "", "write the man pages into this folder")
	flag.Parse()
	if *manFolder != "" {
		if err := writeManPages(*manFolder); err != nil {
			log.Fatal(err)
		}
		return
	}

	for path, content := range files() {
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil { //nolint:gosec // Source files.
			log.Fatal(err)
		}
	}
}

func files() map[string]string {
	return map[string]string{
		"docs/reference.md":      reference(),
		"docs/settings.md":       settings(),
		"docs/tfout.schema.json": schema(),
		"ansible/collection/plugins/doc_fragments/options.py": docFragments(),
	}
}

func reference() string {
	return "<!-- " + notice + " -->\n# Reference\n" + commandsSection() + optionsSection() +
		"\n## Reserved names\n\nAn output with one of these names, or one that starts with `ansible_` or " +
		"`_ansible_`, arrives in Ansible as `tf_NAME`:\n\n" +
		code(slices.Sorted(slices.Values(ansible.ReservedNames()))) + "\n"
}

// commandsSection has each command's own flags. Its examples are left to --help and the man pages.
func commandsSection() string {
	var page strings.Builder
	page.WriteString("\n## Commands\n\n`tfout COMMAND --help` adds examples, and the [options](#options) that it takes. " +
		"`tfout completion SHELL` prints a\ncompletion script.\n")
	for _, command := range cli.NewRoot(nil).Commands() {
		if !command.IsAvailableCommand() {
			continue
		}

		fmt.Fprintf(&page, "\n### `tfout %s`\n\n%s.\n\n", command.Use, command.Short)
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			_, isShared := flag.Annotations["topic"]
			if value, help := pflag.UnquoteUsage(flag); !isShared && flag.Name != "verbose" {
				fmt.Fprintf(&page, "- `%s`: %s\n", strings.TrimSpace("--"+flag.Name+" "+value), help)
			}
		})
	}
	return page.String()
}

func optionsSection() string {
	var page strings.Builder
	page.WriteString("\n## Options\n\nAs a flag, an option has dashes, as in `--backend-config`. " +
		"`--verbose` says what chose each state, and which kind of\ncredential read it. " +
		"*State* is one entry under `states`, and *all* is every place.\n\n| Option | Where | Meaning |\n|---|---|---|\n")

	options := config.In(^0)
	for i := 0; i < len(options); {
		declared := options[i]
		var names []string
		for ; i < len(options) && options[i].Help == declared.Help; i++ {
			names = append(names, strings.Fields(options[i].Name+" "+options[i].Alias)...)
		}
		fmt.Fprintf(&page, "| %s | %s | %s |\n", code(names), placesOf(declared.Scope), declared.Help)
	}
	return page.String()
}

func placesOf(scope config.Scope) string {
	const task = config.Module | config.Action
	places := []struct {
		scope config.Scope
		name  string
	}{
		{config.Flag | task | config.Lookup | config.File | config.Entry, "all"},
		{config.Flag, "flag"}, {config.VarsFlag, "`vars` and `inventory` flag"}, {config.InventoryFlag, "`inventory` flag"},
		{task, "task"}, {config.Action, "action plugin"}, {config.Lookup, "lookup"},
		{config.File, "config"}, {config.Entry, "state"},
	}

	var names []string
	for _, place := range places {
		if scope&place.scope == place.scope {
			names, scope = append(names, place.name), scope&^place.scope
		}
	}
	return strings.Join(names, ", ")
}

func code(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "`" + strings.Join(names, "`, `") + "`"
}

func settings() string {
	var page strings.Builder
	page.WriteString("<!-- " + notice +
		" -->\n# Backend settings\n\nEach is a string unless it says otherwise. " +
		"An object's fields stand below it.\n" +
		"A setting beats its variables, of which the first that is set wins.\n" +
		"[Backends](backends.md) explains the credentials.\n")
	for _, driver := range all.Drivers() {
		fmt.Fprintf(&page, "\n## %s\n\n", driver.Name)
		if ignored := settingRows(&page, "", driver.Settings); len(ignored) > 0 {
			fmt.Fprintf(&page, "\nAccepted and ignored: %s.\n", code(ignored))
		}
	}
	return page.String()
}

func settingRows(page *strings.Builder, parent string, declared []backends.Setting) (ignored []string) {
	for _, setting := range declared {
		if setting.Ignored {
			ignored = append(ignored, parent+setting.Name)
			continue
		}

		var notes []string
		if kind := setting.Type.String(); kind != "string" {
			notes = append(notes, kind)
		}
		if setting.Required {
			notes = append(notes, "required")
		}
		if len(setting.Env) > 0 {
			notes = append(notes, code(setting.Env))
		}

		name := "`" + setting.Name + "`"
		if len(notes) > 0 {
			name += " (" + strings.Join(notes, "; ") + ")"
		}
		indent := strings.Repeat("  ", strings.Count(parent, "."))
		fmt.Fprintf(page, "%s- %s: %s\n", indent, name, setting.Help)
		ignored = append(ignored, settingRows(page, parent+setting.Name+".", setting.Fields)...)
	}
	return ignored
}

func docFragments() string {
	var source strings.Builder
	source.WriteString(`"""` + notice + `"""` + "\n\nfrom __future__ import annotations\n\n\nclass ModuleDocFragment:")
	for i, scope := range []config.Scope{config.Action, config.Lookup, config.File} {
		fmt.Fprintf(&source, "\n    %s = r\"\"\"\noptions:\n", []string{"ACTION", "LOOKUP", "INVENTORY"}[i])
		for _, declared := range slices.DeleteFunc(config.In(scope), (*config.Option).BelongsToAnsible) {
			// A line for each sentence keeps within ansible-test's limit. YAML joins them again.
			description := strings.ReplaceAll(string(jsonvalue.Quote(declared.Help)), ". ", ".\n      ")
			fmt.Fprintf(&source, "  %s:\n    description: %s\n    type: %s\n", declared.Name, description, declared.Kind)
			if declared.Kind == config.List {
				source.WriteString("    elements: str\n")
			}
			if declared.Choices != nil {
				fmt.Fprintf(&source, "    choices: [%s]\n", strings.Join(declared.Choices, ", "))
			}
			if declared.Alias != "" {
				fmt.Fprintf(&source, "    aliases: [%s]\n", declared.Alias)
			}
		}
		source.WriteString("\"\"\"\n")
	}
	return source.String()
}
