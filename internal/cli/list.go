package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/query"
)

func listCommand(env environ.Env) *cobra.Command {
	command := &cobra.Command{
		Use:   "list [SOURCE...]",
		Short: "Show each state's outputs as a table, with secrets masked",
		Long: `Show where each state was read, and its outputs' names, types and values.
The layout is for people and may change. Only --sensitive unmasks secrets.`,
		Example: "  tfout list\n  tfout list infra --workspace prod\n  tfout list s3://acme-state/app --resources",
	}

	resources := command.Flags().Bool("resources", false, "print a reference to each resource instance, one a line")
	r := newReader(command, env, config.Flag)
	command.RunE = func(command *cobra.Command, sources []string) error {
		a, c, err := r.configure(sources, withholding)
		if err != nil {
			return err
		}
		if *resources {
			return listResources(command.Context(), a, c)
		}
		states, err := a.Read(command.Context(), c)
		if err != nil {
			return err
		}

		// Only the flag, since a config file that releases secrets to playbooks must not put them on a screen.
		unmask, _ := command.Flags().GetBool("sensitive")
		layout := listing{prefix: c.PrefixOr(""), unmask: unmask, width: terminalWidth(os.Stdout)}
		byState := states.Selection.ByState()

		var sections []string
		for i, state := range states.Selection.States {
			sections = append(sections, heading(state.Name, states.Loaded[i])+layout.table(byState[state]))
		}
		return emit([]byte(strings.Join(sections, "\n")))
	}
	return command
}

func listResources(ctx context.Context, a app.App, c config.Config) error {
	addresses, err := a.Addresses(ctx, c)
	if err != nil {
		return err
	}

	var text strings.Builder
	for _, address := range addresses {
		text.WriteString(escapeControls(address, "") + "\n")
	}
	return emit([]byte(text.String()))
}

func heading(name string, state load.Loaded) string {
	title := state.Location
	if name != "" {
		title = name + " = " + title
	}

	var details []string
	if state.Serial != nil {
		details = append(details, fmt.Sprintf("serial %d", *state.Serial))
	}
	if state.Lineage != "" {
		details = append(details, "lineage "+escapeControls(state.Lineage, ""))
	}
	return strings.TrimSuffix(escapeControls(title, "")+"\n"+strings.Join(details, ", "), "\n") + "\n\n"
}

// listing is how outputs are shown.
type listing struct {
	prefix string
	unmask bool
	width  int
}

func (l listing) table(chosen []query.Output) string {
	if len(chosen) == 0 {
		return "(no outputs)\n"
	}

	rows := [][]string{{"NAME", "TYPE", "VALUE"}}
	for _, output := range chosen {
		value := "<sensitive>"
		if !output.Sensitive || l.unmask && !output.Withheld {
			value = shownValue(output.Value)
		}
		rows = append(rows, []string{l.prefix + output.FullName(), shortType(output.Type), value})
	}
	return renderTable(rows, l.width)
}

// shownValue keeps a string's quotes only where its ends would be invisible.
func shownValue(raw json.RawMessage) string {
	if text, isString := jsonvalue.String(raw); isString && text != "" && text == strings.TrimSpace(text) {
		return text
	}
	return string(raw)
}

// shortType writes a type as Terraform does, without the members of objects and tuples.
func shortType(raw json.RawMessage) string {
	var parts []json.RawMessage
	if json.Unmarshal(raw, &parts) != nil || len(parts) < 2 {
		return strings.Replace(jsonvalue.Text(raw), "dynamic", "any", 1)
	}
	kind := jsonvalue.Text(parts[0])
	if kind == "object" || kind == "tuple" {
		return kind
	}
	return kind + "(" + shortType(parts[1]) + ")"
}
