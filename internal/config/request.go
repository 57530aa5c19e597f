package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/deadline"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/load"
)

const (
	stateVariable  = "TFOUT_STATE"
	configVariable = "TFOUT_CONFIG"
	defaultConfig  = "tfout.yml"
)

// Defaults say what a caller does about what the options leave open.
type Defaults struct {
	// Ambient looks for a source in TFOUT_STATE, TFOUT_CONFIG, ./tfout.yml and the working directory.
	Ambient bool
	// Release delivers sensitive outputs unless an option says otherwise.
	Release bool
	// Warn and Trace, if set, receive the request's messages.
	Warn, Trace func(string)
}

// Request reads the config file, if there is one, and returns the work to do. The file's options fill in a's.
func (a *Args) Request(defaults Defaults) (load.Request, error) {
	started := time.Now()
	for _, receiver := range []*func(string){&defaults.Warn, &defaults.Trace} {
		if *receiver == nil {
			*receiver = func(string) {}
		}
	}
	configOrigin := "the config option"
	if a.config == "" {
		configOrigin = "the working directory"
		if os.Getenv(configVariable) != "" {
			configOrigin = configVariable
		}
	}
	namedState := a.namesState()
	if defaults.Ambient {
		if err := a.readEnvironment(); err != nil {
			return load.Request{}, err
		}
	}
	refusesSecrets := a.given["sensitive"] && !a.sensitive
	if a.config != "" {
		defaults.Trace(fault.Scrub(fmt.Sprintf("config file %s (from %s)", a.config, configOrigin)))
	}
	file, err := a.readConfig(started, !namedState && a.namesState())
	if err != nil {
		return load.Request{}, err
	}
	if a.displaced {
		defaults.Warn(fmt.Sprintf("%s is set, so the states that %s names are not read; unset it to read them", stateVariable, a.ConfigPath))
	}
	from := a
	if !a.namesState() {
		from = file
	}
	if !from.namesState() {
		if !defaults.Ambient {
			return load.Request{}, fault.Hint(fault.Usage("no state is named"), "give source, states, config, backend or object")
		}
		from.source, from.origin = ".", "the working directory, since none is named"
		if a.config != "" {
			from.origin = "the folder of " + a.ConfigPath + ", which names none"
		}
	}
	entries, err := from.entries()
	if err != nil {
		return load.Request{}, fault.Mark(fault.ErrUsage, err)
	}
	fallback, _ := time.ParseDuration(defaultTimeout)
	request := load.Request{Only: a.only, Exclude: a.exclude, Timeout: cmp.Or(a.timeout, fallback), Started: started, Warn: defaults.Warn, Trace: defaults.Trace}
	for _, entry := range entries {
		state, err := a.state(entry, file, defaults)
		if err != nil && entry.position != "" && entry.dir != "" {
			err = fmt.Errorf("%s: %w", entry.position, err)
		}
		if err != nil {
			return request, fault.Mark(fault.ErrUsage, err)
		}
		// What the call itself refuses, a config file's entry cannot release.
		state.Sensitive = state.Sensitive && (!refusesSecrets || from == a)
		request.States = append(request.States, state)
	}
	if err := a.checkTogether(request.States); err != nil {
		return request, fault.Mark(fault.ErrUsage, err)
	}
	return request, nil
}

func (a *Args) namesState() bool {
	return a.source != "" || a.states != nil || a.backend != "" || a.given["object"] || a.plugin != nil
}

func (a *Args) readEnvironment() (err error) {
	state, hasState := os.LookupEnv(stateVariable)
	config, hasConfig := os.LookupEnv(configVariable)
	switch {
	case hasState && hasConfig:
		return fault.Hint(fault.Usage("%s and %s are both set", stateVariable, configVariable), "unset one")
	case hasConfig && a.config == "":
		a.config, err = document.FromFlag(configVariable, config).RequiredText()
	case hasState && !a.namesState():
		err = a.AddState(document.FromFlag(stateVariable, state))
	case a.config == "" && !a.namesState():
		if _, err := os.Lstat(defaultConfig); err == nil {
			a.config = defaultConfig
		} else if _, err := os.Lstat("tfout.yaml"); err == nil {
			return fault.Hint(fault.Usage("tfout.yaml is not read by default"), "rename it to "+defaultConfig+", or pass --config")
		}
	}
	return err
}

// readConfig returns the options that depend on being the file's, and gives the rest to a. What a overrides is not
// read at all, so its variables need not be set.
func (a *Args) readConfig(started time.Time, fromVariable bool) (*Args, error) {
	if a.config == "" {
		return &Args{}, nil
	}
	path := fileio.Resolve("", a.config)
	a.ConfigPath = path
	fallback, _ := time.ParseDuration(defaultTimeout)
	data, err := deadline.Run(context.Background(), deadline.From(started, cmp.Or(a.timeout, fallback)),
		func(context.Context) ([]byte, error) { return fileio.ReadText(path) })
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fault.Hint(fmt.Errorf("config file %s: %w", path, err), "it may be a pipe that nothing writes to")
	}
	if err != nil {
		return nil, fault.Usage("config file %w", err)
	}
	root, err := document.Parse(data, path)
	if err != nil {
		return nil, err
	}
	file := &Args{dir: filepath.Dir(path)}
	replaced := a.namesState()
	return file, eachOption(root, File, func(option Option, value document.Node) error {
		switch name := option.Name; {
		case name == "backend_config":
			return file.Set(option, value)
		case fromVariable && (name == "states" || name == "source" || name == "backend"):
			a.displaced = true
			return a.readPins(value)
		case a.given[name], replaced && (name == "states" || name == "source" || name == "backend"):
			return nil
		case name == "states" || name == "source" || name == "backend" || name == "workspace":
			return file.Set(option, value)
		}
		return a.Set(option, value)
	})
}

// readPins keeps the lineages of states that are not read, and nothing else of them.
func (a *Args) readPins(states document.Node) error {
	for _, entry := range states.Items() {
		members, _ := entry.Members(nil)
		for _, member := range members {
			if member.Key != "lineage" {
				continue
			}
			lineage, err := member.RequiredText()
			if err != nil {
				return err
			}
			a.pins = append(a.pins, load.Pin{Lineage: lineage, Origin: entry.Position()})
		}
	}
	return nil
}

// entries returns one set of options for each state.
func (a *Args) entries() ([]*Args, error) {
	if a.states == nil {
		named := map[string]bool{"object": a.given["object"], "s3_bucket": a.given["s3_bucket"], "storage_account_name": a.given["storage_account_name"]}
		return []*Args{{origin: a.origin, dir: a.dir, name: a.name, source: a.source, backend: a.backend, plugin: a.plugin, given: named}}, nil
	}
	if a.source != "" || a.given["object"] || a.plugin != nil {
		return nil, errors.New("states names every state, so source and object go inside its entries")
	}
	inherited := false
	for _, entry := range a.states {
		if !entry.namesState() {
			entry.backend, inherited = a.backend, true
		}
	}
	if a.backend != "" && !inherited {
		return nil, errBackendAndSource
	}
	return a.states, nil
}

var errBackendAndSource = fault.Hint(errors.New("a backend type and a source each name a state; give one"), "backend settings work with either")

// state applies the call's options, a, and the config file's to one entry.
func (a *Args) state(entry, file *Args, defaults Defaults) (load.State, error) {
	state := load.State{
		Name: entry.name, Prefix: entry.Prefix, Source: entry.source, Backend: entry.backend, Dir: entry.dir,
		Shared: slices.Concat(file.overrides, a.overrides), Overrides: entry.overrides,
		AmbientWorkspace: os.Getenv("TF_WORKSPACE"), Lineage: cmp.Or(entry.lineage, a.lineage),
		InitArgs: strings.TrimSpace(os.Getenv("TF_CLI_ARGS_init") + " " + os.Getenv("TF_CLI_ARGS")), DataDir: os.Getenv("TF_DATA_DIR"),
		Origin: cmp.Or(entry.origin, entry.position, "the backend or object option"), DisplacedPins: a.pins, OwnOverrides: entry.overrides, OwnWorkspace: entry.workspace,
		Only: entry.only, Exclude: entry.exclude, Timeout: entry.timeout, Sensitive: defaults.Release,
	}
	if entry.dir != "" && len(entry.overrides) > 0 {
		// The call's own settings beat everything in the file.
		state.Overrides = slices.Concat(entry.overrides, a.overrides)
	}
	for _, level := range []*Args{a, entry} {
		for name, pair := range map[string][2]*bool{
			"sensitive": {&state.Sensitive, &level.sensitive}, "allow_empty": {&state.AllowEmpty, &level.allowEmpty}, "verify": {&state.Verify, &level.verify},
		} {
			if level.given[name] {
				*pair[0] = *pair[1]
			}
		}
	}
	if err := entry.applyPluginArguments(&state); err != nil {
		return state, err
	}
	switch {
	case state.Source != "" && state.Backend != "":
		return state, errBackendAndSource
	case state.Source == "" && state.Backend == "":
		return state, errors.New("an entry under states needs source, backend or object")
	case entry.lineage != "" && a.lineage != "" && entry.lineage != a.lineage:
		return state, errors.New("the state's lineage differs from the one given for the call")
	}
	var err error
	state.Workspace, state.WorkspaceOrigin, err = chooseWorkspace(state.AmbientWorkspace, entry, a, file)
	return state, err
}

// chooseWorkspace takes the call's word over the file's, and within each the most specific level.
func chooseWorkspace(ambient string, levels ...*Args) (name, origin string, err error) {
	for _, level := range levels {
		if level.workspace != "" && level.fileWorkspace == "" {
			return level.workspace, level.workspaceOrigin, nil
		}
	}
	for _, level := range levels {
		if level.workspace == "" {
			continue
		}
		if ambient != "" && ambient != level.workspace {
			return "", "", fault.Hint(fmt.Errorf("TF_WORKSPACE is %q, and %s is %q", ambient, level.fileWorkspace, level.workspace),
				"unset TF_WORKSPACE, or pass --workspace")
		}
		return level.workspace, level.workspaceOrigin, nil
	}
	return "", "TF_WORKSPACE", nil
}

func (a *Args) checkTogether(states []load.State) error {
	if a.lineage != "" && len(states) > 1 {
		return fault.Hint(errors.New("a lineage is one state's, and there are several"), "in a config file, give each entry under states its own")
	}
	named, piped := map[string]bool{}, false
	for _, state := range states {
		switch {
		case state.Name != "" && named[state.Name]:
			return fmt.Errorf("two states are named %q", state.Name)
		case state.Source == load.Stdin && piped:
			return errors.New("standard input can be read only once")
		}
		named[state.Name], piped = true, piped || state.Source == load.Stdin
	}
	return nil
}
