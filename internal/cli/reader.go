package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/internal/secrets"
)

// reader is what every command that reads state shares: the flags, and the way from them to a Config.
type reader struct {
	command *cobra.Command
	env     environ.Env
	flags   []*optionFlag
	verbose bool
	notes   *note.Log
}

// optionFlag gathers a flag's text. It is checked later, by the code that checks the same option in a file.
type optionFlag struct {
	*config.Option
	values []any
}

func (f *optionFlag) String() string { return "" }

// Type is shown in --help as the name of the value.
func (f *optionFlag) Type() string { return f.Value }

func (f *optionFlag) Set(text string) error {
	f.values = append(f.values, text)
	return nil
}

// newReader adds the flags of a scope, after the command's own, and without those that mean nothing to it.
func newReader(command *cobra.Command, env environ.Env, scope config.Scope, without ...string) *reader {
	r := &reader{command: command, env: env}
	flags := command.Flags()
	flags.SortFlags = false
	for _, declared := range slices.Concat(config.In(scope&^config.Flag), config.In(config.Flag)) {
		if slices.Contains(without, declared.Name) {
			continue
		}

		flag := &optionFlag{Option: declared}
		r.flags = append(r.flags, flag)
		help := strings.TrimSuffix(declared.Help, ".")
		help = strings.ToLower(help[:1]) + help[1:]
		if declared.Kind == config.Bool {
			flags.Bool(declared.Flag(), false, help)
		} else {
			flags.Var(flag, declared.Flag(), help)
		}
		_ = flags.SetAnnotation(declared.Flag(), topicKey, []string{declared.Topic})
		if declared.Choices != nil {
			complete(command, declared.Flag(), func() []string { return declared.Choices })
		}
	}

	flags.BoolVar(&r.verbose, "verbose", false, "say on stderr what chose each state, and which credential read it")
	complete(command, "backend", func() (names []string) {
		for _, driver := range app.New(env).Drivers {
			names = append(names, driver.Name)
		}
		return names
	})
	return r
}

// complete does nothing for a flag that the command lacks.
func complete(command *cobra.Command, flag string, choices func() []string) {
	_ = command.RegisterFlagCompletionFunc(flag,
		func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return choices(), cobra.ShellCompDirectiveNoFileComp
		})
}

// What each command does with secrets unless it is told otherwise.
var (
	withholding = config.Defaults{Ambient: true, Use: secrets.Shown}
	comparing   = config.Defaults{Ambient: true, Compares: true, Use: secrets.Shown}
	delivering  = config.Defaults{Ambient: true, Use: secrets.Used}
)

// configure returns the app, set up to report on stderr, and what the flags and sources ask of it.
func (r *reader) configure(sources []string, defaults config.Defaults) (app.App, config.Config, error) {
	a := app.New(r.env)
	r.notes = &note.Log{Spell: fault.AsFlag, OnNew: r.showAtOnce}
	a.Notes = r.notes.Add
	if !r.verbose && isTerminal(os.Stderr) && r.env.Get("TERM") != "dumb" {
		a.OnRead = showProgress
	}

	call, err := config.FromFlags(r.flagValues(), sources)
	if err != nil {
		return a, config.Config{}, err
	}
	c, err := a.Configure(r.command.Context(), call, defaults)
	if err == nil && c.ReadsStdin() && isTerminal(os.Stdin) {
		err = fault.Hint(fault.Usage("standard input is a terminal"),
			"pipe a state in, as in `terraform state pull | tfout list -`")
	}
	return a, c, err
}

// flagValues returns the flags that were given. Of one that takes a single value, the last counts.
func (r *reader) flagValues() (values []config.FlagValue) {
	for _, flag := range r.flags {
		parsed := r.command.Flags().Lookup(flag.Flag())
		if !parsed.Changed {
			continue
		}

		var value any = flag.values
		switch flag.Kind {
		case config.Bool:
			value = parsed.Value.String()
		case config.Text:
			value = flag.values[len(flag.values)-1]
		}
		values = append(values, config.FlagValue{Option: *flag.Option, Value: value})
	}
	return values
}

func (r *reader) showAtOnce(kind note.Kind, text string) {
	if kind == note.Warning || kind == note.Waiting || kind == note.Trace && r.verbose {
		notify(text)
	}
}

// showRemarks is for when there is an answer for them to be about.
func (r *reader) showRemarks() {
	for _, remark := range r.notes.Texts(note.Remark) {
		notify(remark)
	}
}
