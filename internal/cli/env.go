package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/internal/shell"
	"github.com/tfout/tfout/outputs"
)

func envCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "env [SOURCE...]",
		Short: "Print the outputs as environment variables for a shell",
		Long: `Print statements that export each output, as in TF_OUT_VPC_ID. Lists and maps are
compact JSON. Sensitive outputs are withheld, and unset, unless released.
On failure a shell format prints one failing statement, so that eval fails too.`,
		Example: `  eval "$(tfout env)"
  tfout env --format fish | source
  tfout env --format powershell | Out-String | Invoke-Expression
  tfout env --format github >> "$GITHUB_ENV"`,
	}
	name := command.Flags().String("format", shell.FormatNames()[0], "the `DIALECT`: "+strings.Join(shell.FormatNames(), ", "))
	complete(command, "format", shell.FormatNames)
	r := newReader(command, 0)
	command.RunE = func(command *cobra.Command, sources []string) error {
		format, err := shell.FindFormat(*name)
		if err != nil {
			return err
		}
		variables, withheld, err := r.variables(command, sources, false)
		if err != nil {
			return err
		}
		// A dotenv file has other readers than a process's environment.
		if format.Name != "dotenv" && !fitsInEnvironment(variables) {
			return tooLarge(variables)
		}
		script, err := format.Render(variables)
		if err != nil {
			return err
		}
		// Outside Actions nothing reads these commands, and they would show the secrets.
		if format.Name == shell.GitHub && os.Getenv("GITHUB_ACTIONS") == "true" {
			fmt.Fprint(os.Stderr, shell.GitHubMasks(variables))
		}
		notifyWithheld(withheld)
		return emit(script)
	}
	return command
}

func (r *reader) variables(command *cobra.Command, sources []string, release bool) ([]shell.Variable, []outputs.Output, error) {
	result, err := r.read(command, sources, release)
	if err != nil {
		return nil, nil, err
	}
	delivered, withheld, err := result.Merged(false)
	if err != nil {
		return nil, nil, err
	}
	prefix := shell.DefaultPrefix
	if r.args.Given("prefix") {
		prefix = r.args.Prefix
	}
	variables, err := shell.Variables(delivered, withheld, prefix)
	return variables, withheld, err
}

// failEvaluation finds the format in the raw arguments, since the failure may be that they could not be parsed.
func failEvaluation(args []string, status int) {
	format := shell.Formats()[0]
	for i, arg := range args {
		name, joined := strings.CutPrefix(arg, "--format=")
		if arg == "--format" && i+1 < len(args) {
			name, joined = args[i+1], true
		}
		if found, err := shell.FindFormat(name); joined && err == nil {
			format = found
		}
	}
	if !isTerminal(os.Stdout) {
		fmt.Fprint(os.Stdout, format.Failure(status))
	}
}
