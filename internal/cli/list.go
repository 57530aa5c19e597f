package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/load"
)

func listCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "list [SOURCE...]",
		Short: "Show each state's outputs as a table, with secrets masked",
		Long: `Show where each state was read, and its outputs' names, types and values.
The layout is for people and may change. Only --sensitive unmasks secrets.`,
		Example: "  tfout list\n  tfout list infra --workspace prod\n  tfout list s3://acme-state/network.tfstate",
	}
	r := newReader(command, 0)
	command.RunE = func(command *cobra.Command, sources []string) error {
		result, err := r.read(command, sources, false)
		if err != nil {
			return err
		}
		chosen, err := result.Chosen()
		if err != nil {
			return err
		}
		// A config file that releases secrets to playbooks must not put them on a screen.
		unmask, _ := command.Flags().GetBool("sensitive")
		byState := map[*load.Loaded][]load.Output{}
		marked := markedValues(result.States)
		for _, output := range chosen {
			if !output.Sensitive && marked[string(output.Value)][strings.TrimPrefix(output.Name, output.From.Prefix)] {
				output.Sensitive = true
			}
			byState[output.From] = append(byState[output.From], output)
		}
		sections := make([]string, len(result.States))
		for i := range result.States {
			sections[i] = listState(&result.States[i], byState[&result.States[i]], r.args.Prefix, unmask)
		}
		return emit([]byte(strings.Join(sections, "\n")))
	}
	return command
}

// markedValues holds the names of the sensitive outputs by value, since what one state calls sensitive stays so in
// another that passes it on unmarked.
func markedValues(states []load.Loaded) map[string]map[string]bool {
	marked := map[string]map[string]bool{}
	for _, state := range states {
		for _, output := range state.Outputs {
			if !output.Sensitive {
				continue
			}
			if marked[string(output.Value)] == nil {
				marked[string(output.Value)] = map[string]bool{}
			}
			marked[string(output.Value)][output.Name] = true
		}
	}
	return marked
}

func listState(state *load.Loaded, chosen []load.Output, prefix string, unmask bool) string {
	heading := state.Location
	if state.Name != "" {
		heading = state.Name + " = " + heading
	}
	var details []string
	if state.Serial != nil {
		details = append(details, fmt.Sprintf("serial %d", *state.Serial))
	}
	if state.Lineage != "" {
		details = append(details, "lineage "+escapeControls(state.Lineage, ""))
	}
	heading = strings.TrimSuffix(escapeControls(heading, "")+"\n"+strings.Join(details, ", "), "\n") + "\n\n"
	rows := [][]string{{"NAME", "TYPE", "VALUE"}}
	for _, output := range chosen {
		value := "<sensitive>"
		if !output.Sensitive || unmask && !output.Withheld {
			value = shownValue(output.Value)
		}
		rows = append(rows, []string{prefix + output.FullName(), shortType(output.Type), value})
	}
	if len(rows) == 1 {
		return heading + "(no outputs)\n"
	}
	return heading + renderTable(rows, terminalWidth(os.Stdout))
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
