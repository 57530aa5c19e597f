package hostrule

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/ref"
)

// The keys of a rule, and of a join.
var (
	RuleKeys = []string{
		"output", "resources", "state", "group", "optional", "vars", "joins", "shape", "zip", "where", "set", "jump",
		"via", Name, Address, PublicIP, PrivateIP, IPv6, Tags, Zone, User, ID, HostKey,
	}
	JoinKeys = []string{
		"resources", "key", "equals", "each", "where", "prefer", "any_state", "joins", PublicIP, PrivateIP, IPv6, Tags,
	}
)

// ParseShort reads a rule that is written OUTPUT or OUTPUT=GROUP.
func ParseShort(node document.Node) (*Rule, error) {
	text, err := node.RequiredText()
	if err != nil {
		return nil, err
	}

	output, group, hasGroup := strings.Cut(text, "=")
	if output == "" || hasGroup && group == "" {
		return nil, fault.Usage("%s takes OUTPUT or OUTPUT=GROUP", node.Position())
	}
	rule := &Rule{Position: node.Position(), Output: output}
	if hasGroup {
		rule.Groups = []string{group}
	}
	return rule, nil
}

// ParseRules reads a list of rules. The result is never nil.
func ParseRules(list document.Node) ([]*Rule, error) {
	if !list.IsList() {
		return nil, fault.Hint(list.Errorf("expected a list of rules"),
			"write [] for no hosts, or leave the key out for the defaults")
	}

	rules := []*Rule{}
	for _, item := range list.Items() {
		rule, err := parseRule(item)
		if err != nil {
			return nil, err
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func parseRule(node document.Node) (*Rule, error) {
	rule := &Rule{Position: node.Position(), Fields: Fields{}}
	if err := node.Each(RuleKeys, rule.set); err != nil {
		return nil, err
	}

	switch {
	case !ref.IsValidGlob(rule.Resources) && !rule.ByAddress():
		return nil, node.Errorf("resources is not a valid type or glob")
	case (rule.Output == "") == (rule.Resources == ""):
		return nil, node.Errorf("a rule needs either output or resources")
	case rule.Output != "" && (rule.Joins != nil || rule.State != ""):
		return nil, node.Errorf("joins and state go with resources; a named state's output is written STATE.OUTPUT")
	case rule.Resources != "" && (rule.Shape != "" || rule.Zip != nil):
		return nil, node.Errorf("shape and zip go with output")
	}

	for name := range rule.Set {
		if rule.Vars[name] != nil {
			return nil, node.Errorf("%s is under both set and vars", name)
		}
	}

	// For resources, `address: private` is a preference and not a path.
	address := rule.Fields[Address]
	if rule.Resources != "" && len(address) == 1 && slices.Contains(Preferences(), address[0].String()) {
		rule.Prefer = address[0].String()
		delete(rule.Fields, Address)
	}
	return rule, nil
}

func (r *Rule) set(member document.Member) (err error) {
	switch member.Key {
	case "output":
		r.Output, err = member.RequiredText()
	case "resources":
		r.Resources, err = member.RequiredText()
	case "state":
		r.State, err = member.RequiredText()
	case "group":
		if member.IsBlank() {
			return member.Errorf("cannot be empty")
		}
		r.Groups, err = member.Texts()
	case "optional":
		r.Optional, err = member.Bool()
	case "joins":
		r.Joins, err = parseJoins(member.Node)
	case "shape":
		r.Shape, err = member.Text()
		if err == nil && r.Shape != ShapeHost && r.Shape != ShapeTable {
			err = member.Errorf("expected %s or %s", ShapeHost, ShapeTable)
		}
	case "zip":
		r.Zip, err = document.MapOf(member.Node, document.Node.RequiredText)
	case "vars":
		r.Vars, err = parseVars(member.Node)
	case "set":
		r.Set, err = parseSet(member.Node)
	case "where":
		r.Where, err = parseConditions(member.Node)
	case "jump":
		r.Jump = new("")
		*r.Jump, err = ParseJump(member.Node)
	case "via":
		r.Via = &estate.Via{}
		*r.Via, err = ParseVia(member.Node)
	default:
		r.Fields[member.Key], err = parsePaths(member.Node)
	}
	return err
}

func parseSet(node document.Node) (map[string]Constant, error) {
	set := map[string]Constant{}
	err := node.Each(nil, func(member document.Member) error {
		if !member.HoldsJinja() {
			value, err := member.JSON()
			set[member.Key] = Constant{JSON: value, Position: member.Position()}
			return err
		}

		template, texts, err := member.Template()
		set[member.Key] = Constant{JSON: template, IsTemplate: true, Position: member.Position()}
		for name, text := range texts {
			set[name] = Constant{JSON: jsonvalue.Quote(text), Position: member.Position()}
		}
		return err
	})
	return set, err
}

// ParseJump reads a host's name, or null for none.
func ParseJump(node document.Node) (string, error) {
	if node.IsNull() {
		return "", nil
	}
	return node.RequiredText()
}

// parseConditions reads a map of paths, each with a value, a list of them, or {not: either}.
func parseConditions(node document.Node) (conditions []Condition, err error) {
	err = node.Each(nil, func(member document.Member) error {
		parsed, err := jsonvalue.ParsePath(member.Key)
		if err != nil {
			return member.Errorf("%w", err)
		}

		condition, wanted := Condition{Path: parsed, IsNegated: member.IsMap()}, member.Node
		if condition.IsNegated {
			members, err := member.Members([]string{"not"})
			if err != nil || len(members) == 0 {
				return cmp.Or(err, member.Errorf("expected a value, a list, or {not: VALUE}"))
			}
			wanted = members[0].Node
		}

		err = condition.addChoices(wanted)
		conditions = append(conditions, condition)
		return err
	})
	return conditions, err
}

func (c *Condition) addChoices(node document.Node) error {
	choices := []document.Node{node}
	if node.IsList() {
		choices = node.Items()
	}

	for _, choice := range choices {
		if choice.IsNull() {
			c.AcceptsNull = true
			continue
		}

		text, err := choice.RequiredText()
		if err != nil {
			return err
		}
		// A bare yes or True is also the boolean. A glob is also itself, since a module's key has brackets.
		typed, _ := choice.JSON()
		c.Values = append(c.Values, text, jsonvalue.Text(typed))
		if ref.IsGlob(text) && ref.IsValidGlob(text) {
			c.Globs = append(c.Globs, text)
		}
	}
	return nil
}

// GroupByKeys are those of an entry of group_by that is a map.
var GroupByKeys = []string{"path", "prefix", "split"}

// ParseGroupBy reads such an entry.
func ParseGroupBy(node document.Node) (by GroupBy, err error) {
	err = node.Each(GroupByKeys, func(member document.Member) (err error) {
		switch member.Key {
		case "path":
			by.Path, err = ParsePath(member.Node)
		case "prefix":
			by.Prefix = new("")
			*by.Prefix, err = member.Text()
		case "split":
			by.Split, err = member.Text()
			if err == nil && by.Split == "" {
				err = member.Errorf("cannot be empty")
			}
		}
		return err
	})

	if err == nil && by.Path == nil {
		err = node.Errorf("an entry needs a path")
	}
	return by, err
}

func parseJoins(list document.Node) (joins []*Join, err error) {
	for _, item := range list.Items() {
		join := &Join{Fields: Fields{}}
		if err := item.Each(JoinKeys, join.set); err != nil {
			return nil, err
		}
		if join.Resources == "" || join.Key == nil || join.Equals == nil {
			return nil, item.Errorf("a join needs resources, key and equals")
		}
		joins = append(joins, join)
	}
	return joins, nil
}

func (j *Join) set(member document.Member) (err error) {
	switch member.Key {
	case "resources":
		j.Resources, err = member.RequiredText()
	case "key":
		j.Key, err = parsePaths(member.Node)
	case "equals":
		j.Equals, err = parsePaths(member.Node)
	case "each":
		j.Each, err = member.RequiredText()
	case "where":
		j.Where, err = parseConditions(member.Node)
	case "prefer":
		j.Prefer, err = member.Bool()
	case "any_state":
		j.AnyState, err = member.Bool()
	case "joins":
		j.Joins, err = parseJoins(member.Node)
	default:
		j.Fields[member.Key], err = parsePaths(member.Node)
	}
	return err
}

// parseVars reads variable: path pairs, or a list of paths that each name their own variable.
func parseVars(node document.Node) (map[string]jsonvalue.Path, error) {
	if node.IsMap() {
		return document.MapOf(node, ParsePath)
	}

	paths, err := parsePaths(node)
	vars := map[string]jsonvalue.Path{}
	for _, each := range paths {
		vars[ref.GroupName(each.String())] = each
	}
	return vars, err
}

// parsePaths reads one path or a list of them.
func parsePaths(node document.Node) (paths []jsonvalue.Path, err error) {
	if node.IsBlank() {
		return nil, node.Errorf("cannot be empty")
	}

	for _, item := range node.Items() {
		parsed, err := ParsePath(item)
		if err != nil {
			return nil, err
		}
		paths = append(paths, parsed)
	}
	return paths, nil
}

// ParsePath reads one path.
func ParsePath(node document.Node) (jsonvalue.Path, error) {
	text, err := node.RequiredText()
	if err != nil {
		return nil, err
	}

	parsed, err := jsonvalue.ParsePath(text)
	if err != nil {
		return nil, node.Errorf("%w", err)
	}
	return parsed, nil
}
