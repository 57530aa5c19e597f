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
	var page strings.Builder
	page.WriteString("<!-- " + notice + " -->\n# Reference\n\n## Commands\n")
	root := cli.NewRoot(nil)
	shared := map[string]bool{"verbose": true}
	for _, declared := range config.In(config.Flag) {
		shared[declared.Flag()] = true
	}

	for _, command := range root.Commands() {
		if !command.IsAvailableCommand() {
			continue
		}
		for name := range shared {
			_ = command.Flags().MarkHidden(name)
		}
		fmt.Fprintf(&page, "\n### %s\n\n```text\n%s\n\n%s```\n", command.Name(), command.Long, cli.Usage(command, 100))
	}

	page.WriteString(
		"\n`tfout completion bash|zsh|fish|powershell` prints a completion script, and `tfout --version` the version.\n" +
			"\n## Options\n\nA flag is written with dashes, as in `--backend-config`. Every command that reads state also " +
			"takes `--verbose`, which\n" +
			"says what chose each state, and which kind of credential read it. *State* is one entry under `states`.\n\n" +
			"| Option | Where | Meaning |\n|---|---|---|\n")
	places := []struct {
		scope config.Scope
		name  string
	}{
		{config.Flag, "flag"}, {config.VarsFlag, "`vars` and `inventory` flag"}, {config.InventoryFlag, "`inventory` flag"},
		{config.Module, "module"},
		{config.Action, "action"}, {config.Lookup, "lookup"}, {config.File, "config"}, {config.Entry, "state"},
	}

	for _, declared := range config.In(^0) {
		var where []string
		for _, place := range places {
			if declared.Scope&place.scope != 0 {
				where = append(where, place.name)
			}
		}
		fmt.Fprintf(&page, "| %s | %s | %s |\n", code(strings.Fields(declared.Name+" "+declared.Alias)),
			strings.Join(where, ", "), declared.Help)
	}
	page.WriteString("\n## Reserved names\n\nAn output with one of these names, or one that starts with `ansible_` or " +
		"`_ansible_`, arrives in Ansible as `tf_NAME`:\n\n")
	return page.String() + code(slices.Sorted(slices.Values(ansible.ReservedNames()))) + "\n"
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
		" -->\n# Backend settings\n\nA setting beats its variables, and the first variable that is set wins. " +
		"[Backends](backends.md) explains the credentials.\n")
	for _, driver := range all.Drivers() {
		fmt.Fprintf(&page, "\n## %s\n\n| Setting | Type | Variables | Meaning |\n|---|---|---|---|\n", driver.Name)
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
		kind := setting.Type.String()
		if setting.Required {
			kind += ", required"
		}
		fmt.Fprintf(page, "| `%s%s` | %s | %s | %s |\n", parent, setting.Name, kind, code(setting.Env), setting.Help)
		ignored = append(ignored, settingRows(page, parent+setting.Name+".", setting.Fields)...)
	}
	return ignored
}

func docFragments() string {
	var source strings.Builder
	source.WriteString(`"""` + notice + `"""` + "\n\nfrom __future__ import annotations\n\n\nclass ModuleDocFragment:")
	for i, scope := range []config.Scope{config.Action, config.Lookup, config.File} {
		fmt.Fprintf(&source, "\n    %s = r\"\"\"\noptions:\n", []string{"ACTION", "LOOKUP", "INVENTORY"}[i])
		for _, declared := range slices.DeleteFunc(config.In(scope), config.Option.BelongsToAnsible) {
			fmt.Fprintf(&source, "  %s:\n    description: %s\n    type: %s\n", declared.Name, jsonvalue.Quote(declared.Help),
				declared.Kind)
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
