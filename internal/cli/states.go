package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/load"
)

func statesCommand(env environ.Env) *cobra.Command {
	command := &cobra.Command{
		Use:   "states [SOURCE...]",
		Short: "List the states in a repository or a bucket",
		Long: `List each state's name, location, serial, time of writing, number of outputs and
lock. A folder, a bucket or a prefix means all the states below it, with a row for
each file of backend settings and each workspace. A state that cannot be read is a
row that says why, and the exit status is then not zero.`,
		Example: "  tfout states live\n  tfout states s3://acme-state/prod --json\n  tfout states 'live/*/db' --offline",
	}

	asJSON := command.Flags().Bool("json", false, "print a list of objects, and not a table")
	offline := command.Flags().Bool("offline", false, "give names and locations without contacting any store")
	r := newReader(command, env, config.Flag, "attributes", "only", "exclude", "release", "prefix", "sensitive",
		"if_locked", "expect", "at")
	command.RunE = func(command *cobra.Command, sources []string) error {
		a, c, err := r.configure(sources, withholding)
		if err != nil {
			return err
		}

		purpose := load.Survey
		if *offline {
			purpose = load.SurveyOffline
		}
		states, err := a.Survey(command.Context(), c, purpose)
		if err != nil {
			return err
		}

		if !*offline {
			warnOfUnlisted(states)
		}

		rows := make([]stateRow, len(states))
		for i, state := range states {
			rows[i] = newStateRow(state, purpose)
		}
		text := []byte(statesTable(rows, purpose))
		if *asJSON {
			text, err = jsonvalue.Indent(jsonvalue.Encode(rows))
		}
		return cmp.Or(err, emit(text), surveyFailure(states))
	}
	return command
}

// stateRow is the shape of --json. What is not known is null.
type stateRow struct {
	Name          *string  `json:"name"`
	Group         *string  `json:"group"`
	Location      *string  `json:"location"`
	Source        *string  `json:"source"`
	BackendConfig []string `json:"backend_config"`
	VarFile       *string  `json:"var_file"`
	Workspace     *string  `json:"workspace"`
	Serial        *uint64  `json:"serial"`
	Written       *string  `json:"written"`
	Outputs       *int     `json:"outputs"`
	Lock          string   `json:"lock"`
	LockedBy      *string  `json:"locked_by"`
	LockedSince   *string  `json:"locked_since"`
	Error         *string  `json:"error"`
}

func newStateRow(state *estate.State, purpose load.Purpose) stateRow {
	row := stateRow{
		Name: textOrNull(state.Name), Group: textOrNull(state.Group), Location: textOrNull(state.Location),
		Written: timeOrNull(state.Written), Lock: lockWord(state.Lock),
	}
	if stack := state.Stack; stack != nil {
		row.Source, row.BackendConfig = &stack.Dir, stack.SettingsFiles
		row.VarFile, row.Workspace = textOrNull(stack.VariableFile), textOrNull(stack.Workspace)
	}
	if state.Lock != nil {
		row.LockedBy, row.LockedSince = textOrNull(state.Lock.Who), timeOrNull(state.Lock.Since)
	}

	switch {
	case state.Err != nil:
		row.Error = textOrNull(state.Err.Error())
	case purpose == load.Survey:
		row.Serial, row.Outputs = state.Serial, new(len(state.Values))
	}
	return row
}

func lockWord(lock *backends.Lock) string {
	switch {
	case lock == nil:
		return "unknown"
	case lock.Blocks():
		return "held"
	case lock.Held:
		return "plan"
	}
	return "free"
}

func (r stateRow) lockCell() string {
	text := r.Lock
	if r.LockedBy != nil {
		text += " by " + *r.LockedBy
	}
	if r.LockedSince != nil {
		text += " since " + *r.LockedSince
	}
	return text
}

func (r stateRow) filesCell() string {
	if r.VarFile != nil {
		return *r.VarFile
	}
	return cmp.Or(strings.Join(r.BackendConfig, " "), "-")
}

func textOrNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func timeOrNull(when time.Time) *string {
	if when.IsZero() {
		return nil
	}
	return new(when.UTC().Format(time.RFC3339))
}

func cell[T any](value *T) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprint(*value)
}

// statesTable is never shortened, since locations and errors are for copying.
func statesTable(rows []stateRow, purpose load.Purpose) string {
	columns := []struct {
		title   string
		isShown bool
		of      func(stateRow) string
	}{
		{"GROUP", slices.ContainsFunc(rows, func(r stateRow) bool { return r.Group != nil }),
			func(r stateRow) string { return cell(r.Group) }},
		{"NAME", true, func(r stateRow) string { return cell(r.Name) }},
		{"LOCATION", true, func(r stateRow) string { return cell(r.Location) }},
		{"WORKSPACE", slices.ContainsFunc(rows, func(r stateRow) bool { return r.Workspace != nil }),
			func(r stateRow) string { return cell(r.Workspace) }},
		{"SETTINGS", slices.ContainsFunc(rows, func(r stateRow) bool { return r.filesCell() != "-" }), stateRow.filesCell},
		{"SERIAL", purpose == load.Survey, func(r stateRow) string { return cell(r.Serial) }},
		{"WRITTEN", purpose == load.Survey, func(r stateRow) string { return cell(r.Written) }},
		{"OUTPUTS", purpose == load.Survey, func(r stateRow) string { return cell(r.Outputs) }},
		{"LOCK", purpose == load.Survey, stateRow.lockCell},
		{"ERROR", slices.ContainsFunc(rows, func(r stateRow) bool { return r.Error != nil }),
			func(r stateRow) string { return *cmp.Or(r.Error, new("")) }},
	}

	table := make([][]string, len(rows)+1)
	for _, column := range columns {
		if !column.isShown {
			continue
		}
		table[0] = append(table[0], column.title)
		for i, row := range rows {
			table[i+1] = append(table[i+1], column.of(row))
		}
	}
	return renderTable(table, 0)
}

// surveyFailure has the kind and the hint of the first state that is not merely absent.
func surveyFailure(states []*estate.State) error {
	failures := load.Failed(states)
	if len(failures) == 0 {
		return nil
	}

	err := fault.Reword(failures[0].Err, fmt.Sprintf("%d of %d states cannot be read", len(failures), len(states)))
	if load.IsAbsent(err) {
		return fault.HintWith(err, "they do not exist; %s accepts that", fault.TurnOn("optional"))
	}
	return err
}

// warnOfUnlisted passes over a state that could not be read either, since its row has the reason.
func warnOfUnlisted(states []*estate.State) {
	unlisted := slices.DeleteFunc(slices.Clone(states), func(state *estate.State) bool {
		return state.Stack == nil || state.Stack.Unlisted == nil || state.Err != nil && !load.IsAbsent(state.Err)
	})
	if len(unlisted) > 0 {
		notify(fmt.Sprintf("the workspaces of %d of %d states could not be listed, as for %s: %v",
			len(unlisted), len(states), unlisted[0].Location, unlisted[0].Stack.Unlisted))
	}
}
