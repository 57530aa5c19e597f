package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tfout/tfout/internal/fault"
)

// flagError does not repeat what follows an unknown flag's name, which may be a credential.
func flagError(command *cobra.Command, err error) error {
	hint := fmt.Sprintf("see `%s --help`", command.CommandPath())
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		// Only a boolean can be invalid here, since the other values are checked later.
		return fault.Hint(fault.Usage("--%s: expected true or false", invalid.GetFlag().Name), hint)
	}
	if _, ok := errors.AsType[*pflag.InvalidSyntaxError](err); ok {
		return fault.Hint(fault.Usage("bad flag syntax"), hint)
	}
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return fault.Hint(fault.Mark(fault.ErrUsage, err), hint)
	}

	dashes, name := "--", unknown.GetSpecifiedName()
	if letters := unknown.GetSpecifiedShortnames(); letters != "" {
		// Terraform's own flags have one dash.
		dashes = "-"
		name, _, _ = strings.Cut(letters, "=")
	}
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if nearest := fault.Nearest(name, names); nearest != "" {
		hint = "did you mean --" + nearest + "?"
	}
	return fault.Hint(fault.Usage("unknown flag %s%s", dashes, name), hint)
}

// printUsage wraps the flags' help to the terminal, which cobra's own does not.
func printUsage(command *cobra.Command) error {
	const plainWidth = 100
	width := terminalWidth(os.Stdout)
	if width == 0 {
		width = plainWidth
	}
	_, err := fmt.Fprint(command.OutOrStderr(), Usage(command, min(width, plainWidth)))
	return err
}

// Usage returns a command's synopsis, examples, subcommands and flags.
func Usage(command *cobra.Command, width int) string {
	var text strings.Builder
	synopsis := strings.TrimSuffix(command.UseLine(), " [flags]")
	if command.HasAvailableSubCommands() {
		synopsis += " COMMAND"
	}

	text.WriteString("Usage:\n  " + synopsis + "\n")
	if command.Example != "" {
		text.WriteString("\nExamples:\n" + command.Example + "\n")
	}

	if command.HasAvailableSubCommands() {
		text.WriteString("\nCommands:\n")
		for _, sub := range command.Commands() {
			if sub.IsAvailableCommand() {
				fmt.Fprintf(&text, "  %-11s %s\n", sub.Name(), sub.Short)
			}
		}
	}

	if flags := command.Flags().FlagUsagesWrapped(width); flags != "" {
		text.WriteString("\nFlags:\n" + flags)
	}
	return text.String()
}
