package config

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/contract"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// This file reads each option's value into a layer.

func readText(field func(*Layer) *string) func(*Layer, document.Node) error {
	return func(l *Layer, node document.Node) (err error) {
		*field(l), err = node.NameText()
		return err
	}
}

func readBool(field func(*Layer) *bool) func(*Layer, document.Node) error {
	return func(l *Layer, node document.Node) (err error) {
		*field(l), err = node.Bool()
		return err
	}
}

var identifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_][\w-]*$`) })

// readSource takes SOURCE or NAME=SOURCE.
func (l *Layer) readSource(node document.Node) error {
	text, err := node.NameText()
	if err != nil {
		return err
	}

	name, source, hasEquals := strings.Cut(text, "=")
	switch {
	case !hasEquals || !identifier().MatchString(name):
		l.source = text
	case source == "":
		return fault.Hint(node.Errorf("the source for %s is empty", name), fault.UnsetVariable)
	case l.name != "":
		return node.Errorf("the state already has a name")
	default:
		l.name, l.source = name, source
	}
	return nil
}

func (l *Layer) readName(node document.Node) error {
	name, err := node.RequiredText()
	switch {
	case err != nil:
		return err
	case l.name != "":
		return node.Errorf("the state already has a name")
	case !identifier().MatchString(name):
		return node.Errorf("a name has only letters, digits, _ and -, and does not start with a digit")
	}

	l.name = name
	return nil
}

func (l *Layer) readGroup(node document.Node) error {
	name, err := node.RequiredText()
	switch {
	case err != nil:
		return err
	case !identifier().MatchString(name) || strings.Contains(name, "-"):
		return node.Errorf("a group's name has only letters, digits and _, and does not start with a digit")
	case slices.Contains([]string{"all", "ungrouped", "tfout", "_meta"}, name):
		return node.Errorf("%s has a meaning of its own in every inventory", name)
	}

	l.group = name
	return nil
}

func (l *Layer) readStates(node document.Node) error {
	if len(node.Items()) == 0 {
		return node.Errorf("cannot be empty")
	}

	for _, item := range node.Items() {
		entry, err := l.parseEntry(item)
		if err != nil {
			return err
		}
		l.states = append(l.states, entry)
	}
	return nil
}

// readPins takes the lineages under `states`, whatever else is wrong there.
func (l *Layer) readPins(states document.Node) error {
	for _, entry := range states.Items() {
		members, _ := entry.Members(nil)
		at := slices.IndexFunc(members, func(member document.Member) bool { return member.Key == "lineage" })
		if at < 0 {
			continue
		}

		lineage, err := members[at].RequiredText()
		if err != nil {
			return err
		}
		l.pins = append(l.pins, load.Pin{Lineage: lineage, Origin: entry.Position()})
	}
	return nil
}

func (l *Layer) readOverrides(node document.Node) error {
	if node.IsBlank() {
		return fault.Hint(node.Errorf("cannot be empty"), fault.UnsetVariable)
	}

	for _, item := range node.Items() {
		overrides, err := l.parseOverrides(item, node.Position())
		if err != nil {
			return err
		}
		l.overrides = append(l.overrides, overrides...)
	}

	for _, override := range l.overrides {
		// To a backend, empty means its default. This is the one setting for which it means something else.
		if override.Value == "" && override.Name != "workspace_key_prefix" {
			return fault.Hint(node.Errorf("%s is empty", override.Name),
				fault.UnsetVariable+"; to clear a setting, make it null in a file or a map")
		}
	}
	return nil
}

// parseOverrides reads KEY=VALUE, a file's name, or a map of settings.
func (l *Layer) parseOverrides(item document.Node, origin string) (overrides []workdir.Override, err error) {
	if item.IsMap() {
		err = item.Each(nil, func(member document.Member) error {
			if err := workdir.CheckName(member.Key); err != nil {
				return item.Errorf("%w", err)
			}
			l.noteJinja(member.Node)
			value, err := member.Value()
			overrides = append(overrides, workdir.Override{Name: member.Key, Value: value, Origin: origin})
			return err
		})
		return overrides, err
	}

	text, err := item.RequiredText()
	if err != nil {
		return nil, err
	}
	override, err := workdir.ParseOverride(text, l.dir(), origin)
	if err != nil {
		return nil, item.Errorf("%w", err)
	}

	if override.File != "" {
		_, err = item.NameText()
	}
	l.noteJinja(item)
	return []workdir.Override{override}, err
}

// noteJinja only warns, since a password may look like a template.
func (l *Layer) noteJinja(setting document.Node) {
	if setting.HasJinja() {
		l.notes = append(l.notes,
			note.New(note.Warning, "%s: this is used as it is written; %s", setting.Position(), document.JinjaHint))
	}
}

func (l *Layer) readTimeout(node document.Node) error {
	text, err := node.RequiredText()
	if err != nil {
		return err
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}

	l.timeout, err = time.ParseDuration(text)
	if err != nil || l.timeout <= 0 {
		return node.Errorf("expected a duration above zero, such as 30s or 2m")
	}
	return nil
}

// lockActions are the values of if_locked, in the order of load's constants.
var lockActions = []string{"ignore", "warn", "fail", "wait"}

func (l *Layer) readIfLocked(node document.Node) error {
	text, err := node.Text()
	if err == nil && !slices.Contains(lockActions, text) {
		return node.Errorf("expected one of %s", strings.Join(lockActions, ", "))
	}

	l.ifLocked = load.IfLocked(slices.Index(lockActions, text))
	return err
}

// parseNames also splits on commas, which is how a flag and a task's k=v form write a list.
func parseNames(node document.Node) (names []string, err error) {
	texts, err := node.Texts()
	for _, text := range texts {
		for name := range strings.SplitSeq(text, ",") {
			names = append(names, strings.TrimSpace(name))
		}
	}

	if slices.Contains(names, "") {
		return nil, fault.Hint(node.Errorf("has an empty name"), fault.UnsetVariable)
	}
	return names, err
}

func (l *Layer) readOnly(node document.Node) (err error) {
	l.only, err = parseNames(node)
	if err == nil && len(l.only) == 0 {
		return fault.Hint(node.Errorf("cannot be empty"), fault.UnsetVariable+"; leave it out to take every output")
	}
	return err
}

func (l *Layer) readExclude(node document.Node) (err error) {
	l.exclude, err = parseNames(node)
	return err
}

func (l *Layer) readRelease(node document.Node) (err error) {
	l.release, err = parseNames(node)
	return err
}

// eachPair takes a map of names and texts, or NAME=TEXT as in the example, or a list of either.
func eachPair(node document.Node, example string, add func(at document.Node, name, text string) error) error {
	if node.IsBlank() {
		return fault.Hint(node.Errorf("cannot be empty"), fault.UnsetVariable)
	}

	for _, item := range node.Items() {
		if err := eachPairInItem(item, example, add); err != nil {
			return err
		}
	}
	return nil
}

func eachPairInItem(item document.Node, example string, add func(at document.Node, name, text string) error) error {
	if item.IsMap() {
		return item.Each(nil, func(member document.Member) error {
			text, err := member.RequiredText()
			return cmp.Or(err, add(member.Node, member.Key, text))
		})
	}

	pair, err := item.RequiredText()
	name, text, hasEquals := strings.Cut(pair, "=")
	if err == nil && !hasEquals {
		return item.Errorf("expected %s", example)
	}
	return cmp.Or(err, add(item, name, text))
}

func (l *Layer) readExpect(node document.Node) error {
	return eachPair(node, "NAME=TYPE, as in ports=list(number)", func(at document.Node, name, constraint string) error {
		expected, err := contract.ParseExpectation(strings.TrimSpace(name), constraint)
		if err != nil {
			return at.Errorf("%w", err)
		}

		l.expect = append(l.expect, expected)
		return nil
	})
}

func (l *Layer) readAttributes(node document.Node) error {
	return eachPair(node, "NAME=REFERENCE, as in cidr=aws_vpc.main.cidr_block", l.addAttribute)
}

func (l *Layer) addAttribute(node document.Node, name, address string) error {
	switch err := ref.CheckAddress(address); {
	case !identifier().MatchString(name):
		return node.Errorf("a name has only letters, digits, _ and -, and does not start with a digit")
	case slices.ContainsFunc(l.attributes, func(earlier estate.Attribute) bool { return earlier.Name == name }):
		return node.Errorf("%s is given twice", name)
	case err != nil:
		return node.Errorf("%w", err)
	}

	l.attributes = append(l.attributes, estate.Attribute{Name: name, Address: strings.TrimSpace(address)})
	return nil
}

func (l *Layer) readPrefix(node document.Node) (err error) {
	l.prefix, err = node.Text()
	if err == nil && l.prefix != "" && !identifier().MatchString(l.prefix) {
		return node.Errorf("a prefix has only letters, digits, _ and -, and does not start with a digit")
	}
	return err
}

func checkPluginName(_ *Layer, node document.Node) error {
	name, err := node.Text()
	if err == nil && name != InventoryPlugin {
		return node.Errorf("must be %s", InventoryPlugin)
	}
	return err
}

func (l *Layer) readHosts(node document.Node) (err error) {
	l.rules, err = hostrule.ParseRules(node)
	return err
}

func (l *Layer) readHostsFrom(node document.Node) error {
	l.noteOrigin("hosts", node)
	for _, item := range node.Items() {
		rule, err := hostrule.ParseShort(item)
		if err != nil {
			return err
		}
		l.rules = append(l.rules, rule)
	}
	return nil
}

func (l *Layer) readAddress(node document.Node) (err error) {
	l.address, err = node.Text()
	if err == nil && !slices.Contains(hostrule.Preferences(), l.address) {
		return node.Errorf("expected one of %s", strings.Join(hostrule.Preferences(), ", "))
	}
	return err
}

func (l *Layer) readMachines(node document.Node) error {
	text, err := node.Text()
	if err == nil && text != "all" && text != "default" {
		return node.Errorf("expected all or default")
	}

	l.allMachines = text == "all"
	return err
}

func (l *Layer) readGroupBy(node document.Node) error {
	texts, err := parseNames(node)
	if err != nil {
		return err
	}

	for _, text := range texts {
		parsed, err := hostrule.ParsePath(document.FromFlag(node.Position(), text))
		if err != nil {
			return err
		}
		l.groupBy = append(l.groupBy, parsed)
	}
	return nil
}
