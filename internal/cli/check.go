package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/contract"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/load"
)

func checkCommand(env environ.Env) *cobra.Command {
	command := &cobra.Command{
		Use:   "check [SOURCE...]",
		Short: "Check that the outputs, or a plan's, are what a playbook expects",
		Long: `Hold the outputs to the types under expect, in the config file or in --expect,
and name every breach. A breach is exit status 5. With --plan, check the outputs
that the plan would leave.`,
		Example: "  tfout check --print >> tfout.yml\n  tfout check\n  tofu show -json plan.out | tfout check --plan -",
	}

	plan := command.Flags().String("plan", "",
		"check this `FILE` from show -json, or - for standard input; NAME=FILE says which state it is for")
	prints := command.Flags().Bool("print", false, "write an expect block for today's outputs")
	r := newReader(command, env, config.Flag, "prefix", "sensitive")
	command.RunE = func(command *cobra.Command, sources []string) error {
		defaults := withholding
		defaults.AddsToFile = *prints
		a, c, err := r.configure(sources, defaults)

		var file config.PlanFile
		file.State, file.Path = config.SplitForState(*plan)
		switch {
		case err != nil:
			return err
		case command.Flags().Changed("plan") && file.Path == "":
			return fault.Hint(fault.Usage("--plan: cannot be empty"), fault.UnsetVariable)
		case *prints && file.Path != "":
			return fault.Usage("give only one of --print and --plan")
		case file.Path == load.Stdin && c.ReadsStdin():
			return fault.Usage("standard input can be read only once")
		case *prints:
			block, err := a.Contract(command.Context(), c)
			if err != nil {
				return err
			}
			return emit([]byte(block))
		}

		verdict, err := a.Check(command.Context(), c, file)
		if err != nil {
			return err
		}
		return report(verdict)
	}
	return command
}

func report(verdict contract.Verdict) error {
	for _, line := range verdict.Breaches {
		notify(line)
	}

	if len(verdict.Breaches) > 0 {
		return fault.Reword(verdict.Err(), fmt.Sprintf("not as expected (breaches: %d)", len(verdict.Breaches)))
	}
	return emit(fmt.Appendf(nil, "as expected (checked: %d)\n", verdict.Checked))
}
