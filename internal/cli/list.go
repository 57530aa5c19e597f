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
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/internal/secrets"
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
		selection, err := a.Read(command.Context(), c)
		if err != nil {
			return err
		}

		layout := listing{prefix: c.PrefixOr(""), use: secrets.Masked, width: terminalWidth(os.Stdout)}
		// Only the flag, since a config file that releases secrets to playbooks must not put them on a screen.
		if unmask, _ := command.Flags().GetBool("sensitive"); unmask {
			layout.use = secrets.Shown
		}

		var sections []string
		for _, alone := range selection.ByState() {
			sections = append(sections, heading(alone.States[0])+layout.table(alone))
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

func heading(state *estate.State) string {
	title := state.Location
	if state.Name != "" {
		title = state.Name + " = " + title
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
	use    secrets.Use
	width  int
}

func (l listing) table(selection query.Selection) string {
	if len(selection.Chosen) == 0 {
		return "(no outputs)\n"
	}

	rows := [][]string{{"NAME", "TYPE", "VALUE"}}
	for _, output := range selection.Chosen {
		value := "<sensitive>"
		if selection.Gate.Allows(output, l.use) {
			value = shownValue(output.JSON)
		}
		rows = append(rows, []string{l.prefix + output.InGroup(), shortType(output.Type), value})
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
