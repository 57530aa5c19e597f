package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/format"
)

func diffCommand(env environ.Env) *cobra.Command {
	command := &cobra.Command{
		Use:   "diff [SOURCE...]",
		Short: "Show which outputs and hosts have changed, or which a plan would change",
		Long: `Compare the outputs and hosts with an earlier moment, or with what a plan would
leave. With several states, write NAME=BASE or NAME=FILE; the others count as
unchanged. A value that is secret on either side is never shown.`,
		Example: `  tfout diff infra --since previous
  tfout diff --since app=41 --format json
  tofu show -json plan.out | tfout diff infra --plan - --format markdown`,
	}

	chosen := newFormatFlag(command, "text", "json", "markdown")
	exitsNonZero := command.Flags().Bool("exit-code", false, "exit with status 7 if there is a difference")
	r := newReader(command, env, config.InventoryFlag, "sensitive", "prefix", "expect", "jump", "via", "host_keys")
	command.RunE = func(command *cobra.Command, sources []string) error {
		if err := chosen.check(); err != nil {
			return err
		}
		a, c, err := r.configure(sources, comparing)
		if err != nil {
			return err
		}

		// A flag beats a variable or a file that asks for the other kind of comparison.
		switch hasSince, hasPlan := command.Flags().Changed("since"), command.Flags().Changed("plan"); {
		case hasSince && !hasPlan:
			c.Plans = nil
		case hasPlan && !hasSince:
			c.Since = nil
		}

		diff, err := a.Diff(command.Context(), c)
		if err != nil {
			return err
		}
		if err := emitDiff(diff, chosen.name); err != nil {
			return err
		}

		if *exitsNonZero && !diff.IsEmpty() {
			return exitError{status: statusDifferent}
		}
		return nil
	}
	return command
}

func emitDiff(diff app.Diff, formatName string) error {
	switch {
	case formatName == "json":
		text, err := format.DiffJSON(diff.Difference)
		return cmp.Or(err, emit(text))
	case diff.IsEmpty():
		return emit([]byte("No output or host differs.\n"))
	}

	var sections []string
	for _, table := range format.DiffTables(diff.Difference) {
		if formatName == "markdown" {
			sections = append(sections, format.MarkdownTable(table, harmless))
		} else {
			sections = append(sections, harmlessLines(renderTable(format.PlainTable(table), 0)))
		}
	}
	return emit([]byte(strings.Join(sections, "\n")))
}

// harmlessLines is for a report that CI prints.
func harmlessLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = harmless(line)
	}
	return strings.Join(lines, "\n")
}
