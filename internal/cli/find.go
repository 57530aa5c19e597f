package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/outputs"
)

func findCommand(env environ.Env) *cobra.Command {
	command := &cobra.Command{
		Use:   "find TEXT [SOURCE...]",
		Short: "Find the outputs and attributes that hold a text",
		Long: `List each output and attribute whose value holds TEXT, by its state and reference.
An IP address must match whole. Secrets are not searched. No match is exit status 3.`,
		Example: "  tfout find 10.0.1.20 'live/**'\n  tfout find sg-0a1b2c3d 's3://acme-state/**' --json",
	}

	asJSON := command.Flags().Bool("json", false, "print a list of objects, and not a table")
	kept := slices.Concat(locatingFlags, []string{"at", "optional", "if_locked"})
	r := newReader(command, env, config.Flag, flagsOtherThan(kept...)...)
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 0 || args[0] == "" {
			return fault.Usage("find needs a text to look for")
		}
		a, c, err := r.configure(args[1:], withholding)
		if err != nil {
			return err
		}
		found, err := a.Find(command.Context(), c, args[0])
		if err != nil {
			return err
		}

		if len(found.Hits) == 0 {
			// The text is not repeated, since someone may look for a password.
			return cmp.Or(found.Failure, fault.Hint(
				fault.New(outputs.ErrNoOutput, "nothing in %s holds that text", count(found.Searched, "state")),
				"secrets are not searched"))
		}

		text := []byte(hitsTable(found.Hits))
		if *asJSON {
			text, err = jsonvalue.Indent(jsonvalue.Encode(hitRows(found.Hits)))
		}
		return cmp.Or(err, emit(text), found.Failure)
	}
	return command
}

// hitRow is the shape of --json.
type hitRow struct {
	State     *string `json:"state"`
	Location  string  `json:"location"`
	Kind      string  `json:"kind"`
	Reference string  `json:"reference"`
	Value     any     `json:"value"`
}

func hitRows(hits []query.Hit) []hitRow {
	rows := make([]hitRow, len(hits))
	for i, hit := range hits {
		rows[i] = hitRow{textOrNull(hit.State.Ref().String()), hit.State.Location, "attribute", hit.Reference, hit.Value}
		if hit.IsOutput {
			rows[i].Kind = "output"
		}
	}
	return rows
}

func hitsTable(hits []query.Hit) string {
	const maxValueWidth = 60

	table := [][]string{{"STATE", "KIND", "REFERENCE", "VALUE"}}
	for _, row := range hitRows(hits) {
		value := shorten(escapeControls(fmt.Sprint(row.Value), ""), maxValueWidth)
		table = append(table, []string{*cmp.Or(row.State, &row.Location), row.Kind, row.Reference, value})
	}
	return renderTable(table, 0)
}
