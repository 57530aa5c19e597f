package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

func getCommand(env environ.Env) *cobra.Command {
	command := &cobra.Command{
		Use:   "get NAME [SOURCE...]",
		Short: "Print one output, sensitive or not",
		Long: `Print one output, sensitive or not: a string exactly as it is, with no newline
added unless on a terminal, and any other value as JSON. NAME may be a path.`,
		Example: "  tfout get vpc_id\n  tfout get 'db.hosts[0]' infra\n  tfout get ssh_key > id_ed25519",
	}

	asJSON := command.Flags().Bool("json", false, "print a string as JSON too")
	r := newReader(command, env, config.Flag)
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 0 || args[0] == "" {
			return fault.Hint(fault.Usage("get needs an output's name"), "`tfout list` shows the names")
		}
		if strings.Contains(args[0], "://") {
			return fault.Hint(fault.Usage("get needs an output's name before the source"), "`tfout list SOURCE` shows the names")
		}

		a, c, err := r.configure(args[1:], delivering)
		if err != nil {
			return err
		}
		found, err := a.Get(command.Context(), c, args[0])
		if err != nil {
			return err
		}

		text, isString := jsonvalue.String(found.Value)
		if !isString || *asJSON {
			return emit(append(found.Value, '\n'))
		}
		if isTerminal(os.Stdout) && !strings.HasSuffix(text, "\n") {
			text += "\n"
		}
		return emit([]byte(text))
	}
	return command
}
