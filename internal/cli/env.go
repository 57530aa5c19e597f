package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/internal/format"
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
	name := command.Flags().String("format", format.FormatNames()[0], "the `DIALECT`: "+strings.Join(format.FormatNames(), ", "))
	complete(command, "format", format.FormatNames)
	r := newReader(command, 0)
	command.RunE = func(command *cobra.Command, sources []string) error {
		dialect, err := format.FindFormat(*name)
		if err != nil {
			return err
		}
		variables, withheld, err := r.variables(command, sources, false)
		if err != nil {
			return err
		}
		// A dotenv file has other readers than a process's environment.
		if dialect.Name != "dotenv" && !fitsInEnvironment(variables) {
			return tooLarge(variables)
		}
		script, err := dialect.Render(variables)
		if err != nil {
			return err
		}
		// Outside Actions nothing reads these commands, and they would show the secrets.
		if dialect.Name == format.GitHub && os.Getenv("GITHUB_ACTIONS") == "true" {
			fmt.Fprint(os.Stderr, format.GitHubMasks(variables))
		}
		notifyWithheld(withheld)
		return emit(script)
	}
	return command
}

func (r *reader) variables(command *cobra.Command, sources []string, release bool) ([]format.Variable, []outputs.Output, error) {
	result, err := r.read(command, sources, release)
	if err != nil {
		return nil, nil, err
	}
	delivered, withheld, err := result.Merged(false)
	if err != nil {
		return nil, nil, err
	}
	prefix := format.DefaultPrefix
	if r.args.Given("prefix") {
		prefix = r.args.Prefix
	}
	variables, err := format.Variables(delivered, withheld, prefix)
	return variables, withheld, err
}

// failEvaluation finds the format in the raw arguments, since the failure may be that they could not be parsed.
func failEvaluation(args []string, status int) {
	dialect := format.Formats()[0]
	for i, arg := range args {
		name, joined := strings.CutPrefix(arg, "--format=")
		if arg == "--format" && i+1 < len(args) {
			name, joined = args[i+1], true
		}
		if found, err := format.FindFormat(name); joined && err == nil {
			dialect = found
		}
	}
	if !isTerminal(os.Stdout) {
		fmt.Fprint(os.Stdout, dialect.Failure(status))
	}
}
