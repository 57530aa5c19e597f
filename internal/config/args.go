package config

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/inventory"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

const defaultTimeout = "60s"

// Args holds the options of a call, of a config file, or of one entry under `states`. The zero value has none.
type Args struct {
	// Prefix, Namespace, Wrapped, Cacheable and Hosts are for what renders the outputs.
	Prefix, Namespace  string
	Wrapped, Cacheable bool
	Hosts              inventory.Plan
	// NeedsPlugin is the error for an inventory script whose config file has keys that it cannot apply.
	NeedsPlugin error

	// ConfigPath is the config file that was read, if any.
	ConfigPath string

	// origin says what named the state, where position does not.
	origin string
	// displaced is set when TFOUT_STATE took the place of the config file's states.
	displaced       bool
	pins            []load.Pin
	workspaceOrigin string
	// dir is where relative paths start, and position where these options were written.
	dir, position string
	given         map[string]bool

	name, source, config, backend string
	states                        []*Args
	overrides                     []workdir.Override
	plugin                        map[string]string
	workspace, lineage            string
	// fileWorkspace is where a config file set the workspace.
	fileWorkspace                 string
	only, exclude                 []string
	sensitive, allowEmpty, verify bool
	timeout                       time.Duration
}

// Given reports whether an option was written.
func (a *Args) Given(name string) bool { return a.given[name] }

// Set reads one option's value.
func (a *Args) Set(option Option, value document.Node) error {
	if a.given == nil {
		a.given = map[string]bool{}
	}
	a.given[option.Name] = true
	if option.Kind == List || option.Kind == Repeated {
		value = value.Unpacked()
	}
	return option.read(a, value)
}

// Read reads a map of the options that scope allows.
func (a *Args) Read(node document.Node, scope Scope) error {
	return eachOption(node, scope, a.Set)
}

func eachOption(node document.Node, scope Scope, visit func(Option, document.Node) error) error {
	byKey := map[string]Option{}
	var keys []string
	for _, option := range In(scope) {
		for _, key := range strings.Fields(option.Name + " " + option.Alias) {
			byKey[key], keys = option, append(keys, key)
		}
	}
	members, err := node.Members(keys)
	for _, member := range members {
		if err == nil {
			err = visit(byKey[member.Key], member.Node)
		}
	}
	return err
}

func required(field func(*Args) *string) func(*Args, document.Node) error {
	return func(a *Args, node document.Node) (err error) {
		*field(a), err = node.RequiredText()
		return err
	}
}

func flag(field func(*Args) *bool) func(*Args, document.Node) error {
	return func(a *Args, node document.Node) (err error) {
		*field(a), err = node.Bool()
		return err
	}
}

var identifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_][\w-]*$`) })

func (a *Args) readSource(node document.Node) (err error) {
	if a.source, err = node.RequiredText(); err != nil {
		return err
	}
	a.origin = node.Position()
	name, source, named := strings.Cut(a.source, "=")
	switch {
	case !named || !identifier().MatchString(name):
	case source == "":
		return fault.Hint(node.Errorf("the source for %s is empty", name), "this is usually an unset variable")
	case a.name != "":
		return node.Errorf("the state already has a name")
	default:
		a.name, a.source = name, source
	}
	return nil
}

func (a *Args) readName(node document.Node) error {
	name, err := node.RequiredText()
	switch {
	case err != nil:
		return err
	case a.name != "":
		return node.Errorf("the state already has a name")
	case !identifier().MatchString(name):
		return node.Errorf("a name has only letters, digits, _ and -, and does not start with a digit")
	}
	a.name = name
	return nil
}

func (a *Args) readStates(node document.Node) error {
	if len(node.Items()) == 0 {
		return node.Errorf("cannot be empty")
	}
	for _, item := range node.Items() {
		if err := a.AddState(item); err != nil {
			return err
		}
	}
	return nil
}

// AddState adds a source, or a map of options for one state.
func (a *Args) AddState(node document.Node) error {
	entry := &Args{dir: a.dir, position: node.Position()}
	a.states = append(a.states, entry)
	if node.IsMap() {
		return entry.Read(node, Entry)
	}
	return entry.readSource(node)
}

func (a *Args) readOverrides(node document.Node) error {
	if node.IsBlank() {
		return fault.Hint(node.Errorf("cannot be empty"), "this is usually an unset variable")
	}
	if err := a.addOverrides(node); err != nil {
		return err
	}
	for _, override := range a.overrides {
		// To a backend, empty means its default. This is the one setting for which it means something else.
		if override.Value == "" && override.Name != "workspace_key_prefix" {
			return fault.Hint(node.Errorf("%s is empty", override.Name), "this is usually an unset variable; to clear a setting, make it null in a file or a map")
		}
	}
	return nil
}

func (a *Args) addOverrides(node document.Node) error {
	for _, item := range node.Items() {
		if item.IsMap() {
			members, err := item.Members(nil)
			for _, member := range members {
				if err == nil {
					if err := workdir.CheckName(member.Key); err != nil {
						return item.Errorf("%w", err)
					}
					override := workdir.Override{Name: member.Key, Origin: node.Position()}
					override.Value, err = member.Value()
					a.overrides = append(a.overrides, override)
				}
			}
			if err != nil {
				return err
			}
			continue
		}
		text, err := item.RequiredText()
		if err != nil {
			return err
		}
		override, err := workdir.ParseOverride(text, a.dir, node.Position())
		if err != nil {
			return item.Errorf("%w", err)
		}
		a.overrides = append(a.overrides, override)
	}
	return nil
}

func (a *Args) readWorkspace(node document.Node) (err error) {
	if a.dir != "" {
		a.fileWorkspace = node.Position()
	}
	a.workspaceOrigin = node.Position()
	a.workspace, err = node.RequiredText()
	return err
}

func (a *Args) readTimeout(node document.Node) error {
	text, err := node.RequiredText()
	if err != nil {
		return err
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	if a.timeout, err = time.ParseDuration(text); err != nil || a.timeout <= 0 {
		return node.Errorf("expected a duration above zero, such as 30s or 2m")
	}
	return nil
}

// names also splits on commas, which is how a flag and a task's k=v form write a list.
func names(node document.Node) ([]string, error) {
	texts, err := node.Texts()
	var list []string
	for _, text := range texts {
		for name := range strings.SplitSeq(text, ",") {
			list = append(list, strings.TrimSpace(name))
		}
	}
	if slices.Contains(list, "") {
		err = fault.Hint(node.Errorf("has an empty name"), "this is usually an unset variable")
	}
	return list, err
}

func (a *Args) readOnly(node document.Node) (err error) {
	if a.only, err = names(node); err == nil && len(a.only) == 0 {
		err = fault.Hint(node.Errorf("cannot be empty"), "this is usually an unset variable; leave it out to take every output")
	}
	return err
}

func (a *Args) readExclude(node document.Node) (err error) {
	a.exclude, err = names(node)
	return err
}

func (a *Args) readPrefix(node document.Node) (err error) {
	if a.Prefix, err = node.Text(); err == nil && a.Prefix != "" && !identifier().MatchString(a.Prefix) {
		err = node.Errorf("a prefix has only letters, digits, _ and -, and does not start with a digit")
	}
	return err
}

func checkPlugin(_ *Args, node document.Node) error {
	name, err := node.Text()
	if err == nil && name != InventoryPlugin {
		err = node.Errorf("must be %s", InventoryPlugin)
	}
	return err
}

func (a *Args) readHosts(node document.Node) (err error) {
	a.Hosts.Rules, err = inventory.ParseRules(node)
	return err
}

func (a *Args) readHostsFrom(node document.Node) error {
	a.given["hosts"] = true
	texts, err := node.Texts()
	for _, text := range texts {
		if err == nil {
			var rule inventory.Rule
			rule, err = inventory.OutputRule(text)
			a.Hosts.Rules = append(a.Hosts.Rules, rule)
		}
	}
	return err
}

func (a *Args) readAddress(node document.Node) (err error) {
	if a.Hosts.Prefer, err = node.Text(); err == nil && !slices.Contains(inventory.Preferences(), a.Hosts.Prefer) {
		err = node.Errorf("expected one of %s", strings.Join(inventory.Preferences(), ", "))
	}
	return err
}

func (a *Args) readGroupBy(node document.Node) error {
	texts, err := names(node)
	for _, text := range texts {
		if err != nil {
			break
		}
		paths, pathErr := inventory.ParsePaths(document.FromFlag(node.Position(), text))
		a.Hosts.GroupBy, err = append(a.Hosts.GroupBy, paths...), pathErr
	}
	return err
}
