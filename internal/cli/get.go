package cli

import (
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
)

func getCommand(env environ.Env) *cobra.Command {
	command := &cobra.Command{
		Use:   "get NAME [SOURCE...]",
		Short: "Print one output or one value of a resource, sensitive or not",
		Long: `Print one output, sensitive or not: a string exactly as it is, with no newline
added unless on a terminal, and any other value as JSON. NAME may be a path.
With --resource, NAME is a reference to a resource, and may end in a path.`,
		Example: `  tfout get vpc_id
  tfout get 'db.hosts[0]' infra
  tfout get --resource 'module.app["eu"].aws_instance.web[0].private_ip'
  tfout get ssh_key -o id_ed25519`,
	}

	isAddress := command.Flags().Bool("resource", false, "take NAME for a reference to a resource, as Terraform writes it")
	asJSON := command.Flags().Bool("json", false, "print a string as JSON too")
	out := newDestination(command)
	r := newReader(command, env, config.Flag)

	command.RunE = func(command *cobra.Command, args []string) error {
		if err := checkGetArguments(args); err != nil {
			return err
		}
		a, c, err := r.configure(args[1:], delivering)
		if err != nil {
			return err
		}

		lookUp := a.Lookup
		if *isAddress {
			lookUp = a.LookupResources
		}
		found, err := lookUp(command.Context(), c, app.Terms{Texts: args[:1]})
		if err != nil {
			return explainGetFailure(err, args)
		}

		value := found.Values[0].JSON
		text, isString := jsonvalue.String(value)
		switch {
		case !isString || *asJSON:
			text = string(value) + "\n"
		case out.isStdout() && isTerminal(os.Stdout) && !strings.HasSuffix(text, "\n"):
			text += "\n"
		}
		return out.write([]byte(text), c, found.States)
	}
	return command
}

func checkGetArguments(args []string) error {
	switch {
	case len(args) == 0 || args[0] == "":
		return fault.Hint(fault.Usage("get needs an output's name"), "`tfout list` shows the names")
	case isURL(args[0]):
		return fault.Hint(fault.Usage("get needs an output's name before the source"), "`tfout list SOURCE` shows the names")
	}
	return nil
}

// isURL is false for an address that has a URL as a key.
func isURL(text string) bool {
	scheme, _, found := strings.Cut(text, "://")
	return found && !strings.Contains(scheme, "[")
}

func explainGetFailure(err error, args []string) error {
	isSource := func(arg string) bool {
		_, source, _ := strings.Cut(arg, "=")
		isPattern := strings.Contains(arg, "/") && strings.Contains(arg, "*") && !strings.Contains(arg, "[")
		return arg == "-" || isURL(arg) || isPattern || fileio.Exists(arg) || fileio.Exists(source)
	}

	switch last := args[len(args)-1]; {
	case len(args) > 1 && isSource(args[0]) && !isSource(last):
		return fault.Hint(err, "the arguments look reversed: the name comes first, as in `tfout get NAME SOURCE`")
	case errors.Is(err, app.ErrLooksLikeAddress):
		return fault.HintFirst(err, "for a value in a resource, add --resource")
	}
	return err
}
