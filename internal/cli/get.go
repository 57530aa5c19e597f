package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/outputs"
)

func getCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "get NAME [SOURCE...]",
		Short: "Print one output, sensitive or not",
		Long: `Print one output, sensitive or not: a string exactly as it is, with no newline
added unless on a terminal, and any other value as JSON. NAME may be a path.`,
		Example: "  tfout get vpc_id\n  tfout get 'db.hosts[0]' infra\n  tfout get ssh_key > id_ed25519",
	}
	asJSON := command.Flags().Bool("json", false, "print a string as JSON too")
	r := newReader(command, 0)
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 0 || args[0] == "" {
			return fault.Hint(fault.Usage("get needs an output's name"), "`tfout list` shows the names")
		}
		if strings.Contains(args[0], "://") {
			return fault.Hint(fault.Usage("get needs an output's name before the source"), "`tfout list SOURCE` shows the names")
		}
		result, err := r.read(command, args[1:], true)
		if err != nil {
			return err
		}
		found, err := result.Get(args[0])
		// 0.1.0 took a prefixed name that no output has, and scripts may rely on that.
		if unprefixed := strings.TrimPrefix(args[0], r.args.Prefix); errors.Is(err, outputs.ErrNoOutput) && !result.Has(args[0]) && unprefixed != args[0] {
			found, err = result.Get(unprefixed)
		}
		if err != nil {
			return err
		}
		if r.args.Prefix != "" {
			notify(fmt.Sprintf("get takes Terraform's own names and ignores the prefix %s: this is the output %s", r.args.Prefix, found.FullName()))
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
