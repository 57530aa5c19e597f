package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/inventory"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/plugin"
	"github.com/tfout/tfout/outputs"
)

// reader is what every command that reads state shares: the flags, and the way from them to the outputs.
type reader struct {
	args    config.Args
	flags   []*optionFlag
	verbose bool
}

// optionFlag gathers a flag's text. It is checked later, by the code that checks the same option in a file.
type optionFlag struct {
	config.Option
	values []any
}

func (f *optionFlag) String() string { return "" }

// Type is shown in --help as the name of the value.
func (f *optionFlag) Type() string { return f.Value }

func (f *optionFlag) Set(text string) error {
	f.values = append(f.values, text)
	return nil
}

// newReader adds the flags of a scope, after the command's own.
func newReader(command *cobra.Command, scope config.Scope) *reader {
	r := &reader{}
	flags := command.Flags()
	flags.SortFlags = false
	for _, declared := range slices.Concat(config.In(scope), config.In(config.Flag)) {
		flag := &optionFlag{Option: declared}
		r.flags = append(r.flags, flag)
		help := strings.TrimSuffix(declared.Help, ".")
		help = strings.ToLower(help[:1]) + help[1:]
		if declared.Kind == config.Bool {
			flags.Bool(declared.Flag(), false, help)
		} else {
			flags.Var(flag, declared.Flag(), help)
		}
	}
	flags.BoolVar(&r.verbose, "verbose", false, "say on stderr what chose each state, and which credential read it")
	complete(command, "address", inventory.Preferences)
	complete(command, "backend", func() (names []string) {
		for _, driver := range newLoader().Drivers {
			names = append(names, driver.Name)
		}
		return names
	})
	return r
}

// complete does nothing for a flag that the command lacks.
func complete(command *cobra.Command, flag string, choices func() []string) {
	_ = command.RegisterFlagCompletionFunc(flag, func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return choices(), cobra.ShellCompDirectiveNoFileComp
	})
}

// request turns the flags and the sources into work. Release says whether the command delivers secrets unasked.
func (r *reader) request(command *cobra.Command, sources []string, release bool) (load.Request, error) {
	for _, flag := range r.flags {
		if !command.Flags().Changed(flag.Flag()) {
			continue
		}
		var value any = flag.values
		switch flag.Kind {
		case config.Bool:
			value = command.Flags().Lookup(flag.Flag()).Value.String()
		case config.Text:
			value = flag.values[len(flag.values)-1]
		}
		if err := r.args.Set(flag.Option, document.FromFlag("--"+flag.Flag(), value)); err != nil {
			return load.Request{}, err
		}
	}
	for _, source := range sources {
		if err := r.args.AddState(document.FromFlag("the command line", source)); err != nil {
			return load.Request{}, err
		}
	}
	defaults := config.Defaults{Ambient: true, Release: release, Warn: notify}
	if r.verbose {
		defaults.Trace = notify
	}
	request, err := r.args.Request(defaults)
	if err == nil && request.ReadsStdin() && isTerminal(os.Stdin) {
		err = fault.Hint(fault.Usage("standard input is a terminal"), "pipe a state in, as in `terraform state pull | tfout list -`")
	}
	return request, err
}

func (r *reader) load(ctx context.Context, request load.Request) (*load.Result, error) {
	what := "state"
	if len(request.States) > 1 {
		what = strconv.Itoa(len(request.States)) + " states"
	}
	stop := func() {}
	if !r.verbose {
		stop = showProgress(what)
	}
	result, err := newLoader().Read(ctx, request)
	stop()
	if err == nil && r.verbose {
		for _, state := range result.States {
			notify(fmt.Sprintf("read %s (credential: %s)", state.Location, cmp.Or(state.Credential, "none")))
		}
	}
	return result, err
}

// read is the whole way for a command that needs outputs alone.
func (r *reader) read(command *cobra.Command, sources []string, release bool) (*load.Result, error) {
	request, err := r.request(command, sources, release)
	if err != nil {
		return nil, err
	}
	result, err := r.load(command.Context(), request)
	if err != nil {
		return nil, err
	}
	return result, result.RequireOutputs(nil)
}

func notifyWithheld(withheld []outputs.Output) {
	if len(withheld) > 0 {
		notify(plugin.WithheldWarning(withheld, "--sensitive or --only NAME releases them"))
	}
}
