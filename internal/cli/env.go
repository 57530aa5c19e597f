package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/format"
)

func envCommand(env environ.Env) *cobra.Command {
	command := &cobra.Command{
		Use:   "env [SOURCE...]",
		Short: "Print the outputs as environment variables for a shell",
		Long: `Print statements that export each output, as in TF_OUT_VPC_ID. Lists and maps are
compact JSON. Sensitive outputs are withheld, and unset, unless released.
On failure a shell format prints one failing statement, so that eval fails too.`,
		Example: `  eval "$(tfout env)"
  tfout env --format fish | source
  tfout env --format powershell | Out-String | Invoke-Expression
  tfout env --format github >> "$GITHUB_ENV"
  tfout env --format docker -o app.env`,
	}
	names := format.DialectNames()
	name := command.Flags().String("format", names[0], "the `DIALECT`: "+strings.Join(names, ", "))
	complete(command, "format", format.DialectNames)
	stepOutputs := command.Flags().Bool("step-outputs", false,
		"with --format azure, make the variables outputs of the step, which later jobs can see")
	out := newDestination(command)
	r := newReader(command, env, config.Flag)

	command.RunE = func(command *cobra.Command, sources []string) error {
		dialect, err := format.FindDialect(*name)
		if err != nil {
			return err
		}
		if *stepOutputs {
			if dialect.Name != format.AzureStepOutputs().Name {
				return fault.Usage("--step-outputs goes with --format azure")
			}
			dialect = format.AzureStepOutputs()
		}
		if out.hasSuffix(".tfvars") {
			return out.notTfvars("in the " + dialect.Name + " format")
		}
		a, c, err := r.configure(sources, withholding)
		if err != nil {
			return err
		}
		exported, err := a.Environment(command.Context(), c)
		if err != nil {
			return err
		}

		variables := exported.Variables
		if dialect.IsShell() && out.isStdout() {
			variables = a.AfterEarlierLoads(exported, c, maxRecordSize())
		}
		if len(variables) > 0 && !dialect.HasOtherReaders && !canStartPrograms(format.Apply(variables, env)) {
			return tooLarge(variables)
		}
		script, err := dialect.Render(variables)
		if err != nil {
			return err
		}

		// Outside Actions nothing reads these commands, and they would show the secrets.
		if dialect.Name == format.GitHub && env.Get("GITHUB_ACTIONS") == "true" {
			fmt.Fprint(os.Stderr, format.GitHubMasks(variables))
		}
		if dialect.PastUsualLimit != nil {
			if excess := dialect.PastUsualLimit(script); excess != "" {
				notify(excess + " unless its limit was raised; --only selects fewer")
			}
		}
		r.showRemarks()
		return out.write(script, c, exported.States)
	}
	return command
}

// canStartPrograms is false for an environment that is too large for the system to pass on.
func canStartPrograms(env environ.Env) bool {
	// Each entry ends in a NUL and has a pointer. Some room is left for a command's own arguments.
	const pointerSize, argumentRoom = 8, 4 << 10
	maxEntry, maxTotal := environmentLimits()

	total := argumentRoom
	for name, value := range env {
		size := len(name) + len("=") + len(value) + 1
		if size > maxEntry {
			return false
		}
		total += size + pointerSize
	}
	return total <= maxTotal
}

// failEvaluation finds the format in the raw arguments, since the failure may be that they could not be parsed.
func failEvaluation(args []string, status int) {
	dialect := format.Dialects()[0]
	for i, arg := range args {
		name, isFormat := strings.CutPrefix(arg, "--format=")
		if arg == "--format" && i+1 < len(args) {
			name, isFormat = args[i+1], true
		}
		if found, err := format.FindDialect(name); isFormat && err == nil {
			dialect = found
		}
	}

	if !isTerminal(os.Stdout) {
		fmt.Fprint(os.Stdout, dialect.Failure(status))
	}
}

// maxRecordSize is the room that one variable has for its value.
func maxRecordSize() int {
	maxEntry, maxTotal := environmentLimits()
	return min(maxEntry, maxTotal/8) - len(format.LoadsVariable+"=\x00")
}
