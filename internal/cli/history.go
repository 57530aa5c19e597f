package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

func historyCommand(env environ.Env) *cobra.Command {
	command := &cobra.Command{
		Use:   "history [SOURCE]",
		Short: "List the versions of a state, newest first",
		Long: `List each version's serial, time and ID, and where the store shows them, the run
that wrote it and who held the lock. A long apply writes several. Any command reads
one of them with --at.`,
		Example: `  tfout history infra
  tfout history s3://acme/app.tfstate --limit 10 --json
  tfout get web_ip infra --at 41`,
	}

	asJSON := command.Flags().Bool("json", false, "print a list of objects, and not a table")
	limit := command.Flags().Uint16("limit", 0, "list only the newest `N`")
	r := newReader(command, env, config.Flag, flagsOtherThan(locatingFlags...)...)
	command.RunE = func(command *cobra.Command, sources []string) error {
		a, c, err := r.configure(sources, withholding)
		if err != nil {
			return err
		}
		state, err := a.History(command.Context(), c, int(*limit))
		if err != nil {
			return err
		}

		rows := make([]versionRow, len(state.History))
		for i, version := range state.History {
			rows[i] = newVersionRow(version)
		}
		text := []byte(historyTable(rows))
		if *asJSON {
			text, err = jsonvalue.Indent(jsonvalue.Encode(rows))
		}
		return cmp.Or(err, emit(text), historyFailure(state))
	}
	return command
}

// locatingFlags are those that say where a state is.
var locatingFlags = []string{
	"config", "backend", "backend_config", "var_file", "var", "workspace", "allow_commands", "timeout",
}

// versionRow is the shape of --json. What is not known is null.
type versionRow struct {
	Serial    *uint64 `json:"serial"`
	Written   *string `json:"written"`
	ID        string  `json:"id"`
	Run       *string `json:"run"`
	Operation *string `json:"operation"`
	Holder    *string `json:"holder"`
	Error     *string `json:"error"`
}

func newVersionRow(version estate.Version) versionRow {
	row := versionRow{
		Serial: version.Serial, Written: timeOrNull(version.Written), ID: version.ID,
		Run: textOrNull(version.Run), Operation: textOrNull(version.Operation), Holder: textOrNull(version.Holder),
	}
	if version.Err != nil {
		row.Error = textOrNull(version.Err.Error())
	}
	return row
}

func historyTable(rows []versionRow) string {
	table := [][]string{{"SERIAL", "WRITTEN", "ID", "RUN", "OPERATION", "HOLDER", "ERROR"}}
	for _, row := range rows {
		table = append(table, []string{
			cell(row.Serial), cell(row.Written), row.ID, cell(row.Run), cell(row.Operation), cell(row.Holder), cell(row.Error),
		})
	}
	return renderTable(withoutEmptyColumns(table), 0)
}

// withoutEmptyColumns drops those that have only - under their heading.
func withoutEmptyColumns(table [][]string) [][]string {
	for column := len(table[0]) - 1; column >= 0; column-- {
		if slices.ContainsFunc(table[1:], func(row []string) bool { return row[column] != "-" }) {
			continue
		}
		for i := range table {
			table[i] = slices.Delete(table[i], column, column+1)
		}
	}
	return table
}

func historyFailure(state *estate.State) error {
	failed := slices.DeleteFunc(slices.Clone(state.History), func(version estate.Version) bool {
		return version.Err == nil
	})
	if len(failed) == 0 {
		return nil
	}
	return fault.Reword(failed[0].Err, fmt.Sprintf("%d of %d versions cannot be read", len(failed), len(state.History)))
}
