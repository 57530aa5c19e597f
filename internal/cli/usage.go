package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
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

// topicKey is the annotation that has a flag's heading.
const topicKey = "topic"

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

	heading := ""
	for _, sub := range command.Commands() {
		if !sub.IsAvailableCommand() {
			continue
		}
		if job := cmp.Or(sub.Annotations[topicKey], "Other commands"); job != heading {
			heading = job
			text.WriteString("\n" + heading + ":\n")
		}
		fmt.Fprintf(&text, "  %-11s %s\n", sub.Name(), sub.Short)
	}
	return text.String() + flagsByTopic(command, width)
}

// flagsByTopic puts the common flags first. A command with few has no other heading.
func flagsByTopic(command *cobra.Command, width int) (text string) {
	const few = 10

	var all []*pflag.Flag
	command.Flags().VisitAll(func(flag *pflag.Flag) { all = append(all, flag) })

	topics, sets := []string{"Flags"}, map[string]*pflag.FlagSet{}
	for _, flag := range all {
		topic := strings.Join(flag.Annotations[topicKey], "")
		if topic == "" || len(all) <= few {
			topic = topics[0]
		}
		if !slices.Contains(topics, topic) {
			topics = append(topics, topic)
		}

		if sets[topic] == nil {
			sets[topic] = &pflag.FlagSet{SortFlags: false}
		}
		sets[topic].AddFlag(flag)
	}

	for _, topic := range topics {
		if sets[topic] != nil && sets[topic].HasAvailableFlags() {
			text += "\n" + topic + ":\n" + sets[topic].FlagUsagesWrapped(width)
		}
	}
	return text
}
