package config

import (
	"cmp"
	"time"

	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/secrets"
	"github.com/tfout/tfout/internal/terraform/terragrunt"
)

const (
	stateVariable     = "TFOUT_STATE"
	configVariable    = "TFOUT_CONFIG"
	ifLockedVariable  = "TFOUT_IF_LOCKED"
	workspaceVariable = "TF_WORKSPACE"
	defaultFile       = "tfout.yml"
)

// Defaults say what a front end does about what the options leave open.
type Defaults struct {
	// Ambient looks for a source in TFOUT_STATE, TFOUT_CONFIG, ./tfout.yml and the working directory.
	Ambient bool
	// Use is what it does with the outputs, which decides whether a secret must be released.
	Use secrets.Use
	// Compares is for an inventory or a diff, which heed TFOUT_SINCE and TFOUT_PLAN.
	Compares bool
	// AddsToFile is for a command whose output is appended to ./tfout.yml, which the shell may just have made.
	AddsToFile bool
	// ForGroup is for a config file that gives one group its variables, and no hosts.
	ForGroup bool
}

// FromEnvironment parses the variables that stand in for options.
func FromEnvironment(env environ.Env, defaults Defaults) (Layer, error) {
	layer := Layer{workspace: ifSet(env.Get(workspaceVariable), workspaceVariable)}
	if allowed := env.Get(terragrunt.AllowCommandsVariable); allowed != "" {
		node := document.FromFlag(terragrunt.AllowCommandsVariable, allowed)
		read := into(func(l *Layer) *given[bool] { return &l.allowCommands }, document.Node.Bool)
		if err := read(&layer, node); err != nil {
			return Layer{}, err
		}
	}

	if action := env.Get(ifLockedVariable); action != "" {
		if err := readIfLocked(&layer, document.FromFlag(ifLockedVariable, action)); err != nil {
			return Layer{}, err
		}
	}

	if defaults.Compares {
		layer.readChangeVariables(env)
	}

	state, hasState := env.Lookup(stateVariable)
	file, hasFile := env.Lookup(configVariable)

	// A mistake in either is kept with the option, since the call may override it.
	switch {
	case !defaults.Ambient:
	case hasState && hasFile:
		return Layer{}, fault.Hint(fault.Usage("%s and %s are both set", stateVariable, configVariable), "unset one")
	case hasState:
		_ = layer.set(Option{namesState: true, read: (*Layer).readSource}, document.FromFlag(stateVariable, state))
	case hasFile:
		_ = layer.set(Option{read: readConfigPath}, document.FromFlag(configVariable, file))
	}
	return layer, nil
}

var readConfigPath = into(func(l *Layer) *given[string] { return &l.config }, document.Node.NameText)

// PassedOverAdvice is for a user who may think that ./tfout.yml applies.
func PassedOverAdvice(spell fault.Speller) string {
	return "./" + defaultFile + " does not apply in full when a source is given; add " +
		spell(fault.Option{Name: "config", Value: defaultFile})
}

// FileChoice is the config file to read, and what chose it. Path is empty if there is none.
type FileChoice struct {
	Path, Origin string
	// PassedOver is true if that is ./tfout.yml, and something else names the states. It then speaks only of those that it
	// names too.
	PassedOver bool
	// Timeout limits the reading of the file, which cannot have its own say in that.
	Timeout time.Duration
}

// ChooseFile returns the call's config file, else the environment's, else ./tfout.yml if nothing names a state.
// exists says whether the working directory has a file.
func ChooseFile(call, env Layer, defaults Defaults, exists func(name string) bool) (FileChoice, error) {
	choice := FileChoice{Timeout: cmp.Or(call.timeout.value, defaultTimeout)}
	switch {
	case call.config.isGiven:
		choice.Path, choice.Origin = call.config.value, call.config.origin
	case env.config.isGiven:
		choice.Path, choice.Origin = env.config.value, configVariable
		return choice, env.firstMistake(func(Option) bool { return true })
	case !defaults.Ambient:
	case call.namesState() || env.source.isGiven:
		if exists(defaultFile) {
			choice.Path, choice.Origin, choice.PassedOver = defaultFile, "the working directory", true
		}
	case exists(defaultFile):
		choice.Path, choice.Origin = defaultFile, "the working directory"
	case exists("tfout.yaml"):
		return choice, fault.HintWith(fault.Usage("tfout.yaml is not read by default"),
			"rename it to "+defaultFile+", or pass %s", fault.Named("config"))
	}
	return choice, nil
}
