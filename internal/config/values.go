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
	"github.com/tfout/tfout/internal/contract"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// This file reads each option's value into a layer.

var identifier = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_][\w-]*$`) })

// readSource takes SOURCE or NAME=SOURCE.
func (l *Layer) readSource(node document.Node) error {
	l.source = given[string]{origin: node.Position(), file: l.file, isGiven: true}
	text, err := node.NameText()
	if err != nil {
		return err
	}

	name, source, hasEquals := strings.Cut(text, "=")
	switch {
	case !hasEquals || !identifier().MatchString(name):
		l.source.value = text
	case source == "":
		return fault.Hint(node.Errorf("the source for %s is empty", name), fault.UnsetVariable)
	case l.name != "":
		return node.Errorf("the state already has a name")
	default:
		l.name, l.source.value = name, source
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

func parseGroup(node document.Node) (string, error) {
	name, err := node.RequiredText()
	switch {
	case err != nil:
		return "", err
	case !identifier().MatchString(name) || strings.Contains(name, "-"):
		return "", node.Errorf("a group's name has only letters, digits and _, and does not start with a digit")
	case slices.Contains([]string{"all", "ungrouped", "tfout", "_meta"}, name):
		return "", node.Errorf("%s has a meaning of its own in every inventory", name)
	}
	return name, nil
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

	return checkNoneIsEmpty(l.overrides, node.Position())
}

func checkNoneIsEmpty(overrides []workdir.Override, origin string) error {
	for _, override := range overrides {
		// To a backend, empty means its default. This is the one setting for which it means something else.
		if override.Value == "" && override.Name != "workspace_key_prefix" {
			return fault.Hint(fault.Usage("%s: %s is empty", origin, override.Name),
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

func parseTimeout(node document.Node) (time.Duration, error) {
	text, err := node.RequiredText()
	if err != nil {
		return 0, err
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}

	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		return 0, node.Errorf("expected a duration above zero, such as 30s or 2m")
	}
	return timeout, nil
}

// lockActions are the values of if_locked, in the order of load's constants.
var lockActions = []string{"ignore", "auto", "warn", "fail", "wait"}

var readIfLocked = into(func(l *Layer) *given[load.IfLocked] { return &l.ifLocked }, oneOf[load.IfLocked](lockActions))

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

func parseOnly(node document.Node) ([]string, error) {
	names, err := parseNames(node)
	if err == nil && len(names) == 0 {
		return nil, fault.Hint(node.Errorf("cannot be empty"), fault.UnsetVariable+"; leave it out to take every output")
	}
	return names, err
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

func parseAttributes(node document.Node) (attributes []estate.Attribute, err error) {
	const example = "NAME=REFERENCE, as in cidr=aws_vpc.main.cidr_block"
	isTaken := map[string]bool{}
	err = eachPair(node, example, func(at document.Node, name, address string) error {
		switch err := ref.CheckAddress(address); {
		case !identifier().MatchString(name):
			return at.Errorf("a name has only letters, digits, _ and -, and does not start with a digit")
		case isTaken[name]:
			return at.Errorf("%s is given twice", name)
		case err != nil:
			return at.Errorf("%w", err)
		}

		isTaken[name] = true
		attributes = append(attributes, estate.Attribute{Name: name, Address: strings.TrimSpace(address)})
		return nil
	})
	return attributes, err
}

func parsePrefix(node document.Node) (string, error) {
	prefix, err := node.Text()
	if err == nil && prefix != "" && !identifier().MatchString(prefix) {
		return "", node.Errorf("a prefix has only letters, digits, _ and -, and does not start with a digit")
	}
	return prefix, err
}
