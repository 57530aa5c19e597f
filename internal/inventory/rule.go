// Package inventory builds an inventory from states: hosts from outputs, from the Ansible providers' resources, and from
// machines.
package inventory

import (
	"path"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/config/document"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// The fields that a rule can point at.
const (
	fieldName      = "name"
	fieldAddress   = "address"
	fieldPublicIP  = "public_ip"
	fieldPrivateIP = "private_ip"
	fieldIPv6      = "ipv6"
	fieldTags      = "tags"
	fieldZone      = "zone"
	fieldUser      = "user"
	fieldID        = "id"
)

var fieldNames = []string{fieldName, fieldAddress, fieldPublicIP, fieldPrivateIP, fieldIPv6, fieldTags, fieldZone, fieldUser, fieldID}

// The ways to read a map of strings.
const (
	shapeHost  = "host"
	shapeTable = "table"
)

// Preferences lists the kinds of address that can be preferred; the first is the default.
func Preferences() []string { return []string{"public", "private", "ipv6"} }

// Plan says which hosts an inventory has.
type Plan struct {
	// Rules is nil for the defaults, and empty for no hosts.
	Rules []Rule
	// Prefer is one of Preferences, or empty.
	Prefer  string
	GroupBy []jsonvalue.Path
}

// fields gives each field its paths, of which the first with a value wins.
type fields map[string][]jsonvalue.Path

// Rule is one entry under `hosts`, or one row of the table of machine types.
type Rule struct {
	// position is where the user wrote it.
	position          string
	output, resources string
	state             string
	groups            []string
	optional          bool
	fields            fields
	prefer            string
	vars              map[string]jsonvalue.Path
	joins             []*join
	shape             string
	zip               map[string]string
}

// join takes fields from other resources whose key equals one of the machine's own values.
type join struct {
	resources   string
	key, equals []jsonvalue.Path
	// prefer puts the joined values ahead of the machine's own. anyState is for IDs that are unique everywhere.
	prefer, anyState bool
	fields           fields
	joins            []*join
}

// OutputRule reads the flag --hosts-from OUTPUT[=GROUP].
func OutputRule(text string) (Rule, error) {
	output, group, hasGroup := strings.Cut(text, "=")
	if output == "" || hasGroup && group == "" {
		return Rule{}, fault.Usage("--hosts-from takes OUTPUT or OUTPUT=GROUP")
	}
	rule := Rule{position: "--hosts-from", output: output}
	if hasGroup {
		rule.groups = []string{group}
	}
	return rule, nil
}

// ParseRules reads a list of rules. The result is never nil.
func ParseRules(list document.Node) ([]Rule, error) {
	if !list.IsList() {
		return nil, fault.Hint(list.Errorf("expected a list of rules"), "write [] for no hosts, or leave the key out for the defaults")
	}
	rules := []Rule{}
	for _, item := range list.Items() {
		rule, err := parseRule(item)
		if err != nil {
			return nil, err
		}
		rules = append(rules, rule)
	}
	return rules, nil
}

func parseRule(node document.Node) (Rule, error) {
	rule := Rule{position: node.Position(), fields: fields{}}
	members, err := node.Members(append([]string{"output", "resources", "state", "group", "optional", "vars", "joins", "shape", "zip"}, fieldNames...))
	for _, member := range members {
		if err == nil {
			err = rule.set(member)
		}
	}
	if err != nil {
		return rule, err
	}
	if _, err := path.Match(rule.resources, ""); err != nil {
		return rule, node.Errorf("resources is not a valid type or glob")
	}
	switch {
	case (rule.output == "") == (rule.resources == ""):
		return rule, node.Errorf("a rule needs either output or resources")
	case rule.output != "" && (rule.joins != nil || rule.state != ""):
		return rule, node.Errorf("joins and state go with resources; a named state's output is written STATE.OUTPUT")
	case rule.resources != "" && (rule.shape != "" || rule.zip != nil):
		return rule, node.Errorf("shape and zip go with output")
	}
	if paths := rule.fields[fieldAddress]; len(paths) == 1 && rule.resources != "" && slices.Contains(Preferences(), paths[0].String()) {
		rule.prefer = paths[0].String()
		delete(rule.fields, fieldAddress)
	}
	return rule, nil
}

func (r *Rule) set(member document.Member) (err error) {
	switch member.Key {
	case "output":
		r.output, err = member.RequiredText()
	case "resources":
		r.resources, err = member.RequiredText()
	case "state":
		r.state, err = member.RequiredText()
	case "group":
		if r.groups, err = member.Texts(); member.IsBlank() {
			err = member.Errorf("cannot be empty")
		}
	case "optional":
		r.optional, err = member.Bool()
	case "joins":
		r.joins, err = parseJoins(member.Node)
	case "shape":
		if r.shape, err = member.Text(); err == nil && r.shape != shapeHost && r.shape != shapeTable {
			err = member.Errorf("expected %s or %s", shapeHost, shapeTable)
		}
	case "zip":
		r.zip, err = parseMap(member.Node, document.Node.RequiredText)
	case "vars":
		r.vars, err = parseVars(member.Node)
	default:
		r.fields[member.Key], err = ParsePaths(member.Node)
	}
	return err
}

func parseJoins(list document.Node) (joins []*join, err error) {
	for _, item := range list.Items() {
		parsed := &join{fields: fields{}}
		members, err := item.Members([]string{"resources", "key", "equals", "prefer", "any_state", "joins", fieldPublicIP, fieldPrivateIP, fieldIPv6, fieldTags})
		for _, member := range members {
			if err == nil {
				err = parsed.set(member)
			}
		}
		if err != nil {
			return nil, err
		}
		if parsed.resources == "" || parsed.key == nil || parsed.equals == nil {
			return nil, item.Errorf("a join needs resources, key and equals")
		}
		joins = append(joins, parsed)
	}
	return joins, nil
}

func (j *join) set(member document.Member) (err error) {
	switch member.Key {
	case "resources":
		j.resources, err = member.RequiredText()
	case "key":
		j.key, err = ParsePaths(member.Node)
	case "equals":
		j.equals, err = ParsePaths(member.Node)
	case "prefer":
		j.prefer, err = member.Bool()
	case "any_state":
		j.anyState, err = member.Bool()
	case "joins":
		j.joins, err = parseJoins(member.Node)
	default:
		j.fields[member.Key], err = ParsePaths(member.Node)
	}
	return err
}

// parseVars reads variable: path pairs, or a list of paths that each name their own variable.
func parseVars(node document.Node) (map[string]jsonvalue.Path, error) {
	if node.IsMap() {
		return parseMap(node, parsePath)
	}
	paths, err := ParsePaths(node)
	vars := map[string]jsonvalue.Path{}
	for _, path := range paths {
		vars[safeName(path.String())] = path
	}
	return vars, err
}

func parseMap[T any](node document.Node, parse func(document.Node) (T, error)) (map[string]T, error) {
	members, err := node.Members(nil)
	parsed := map[string]T{}
	for _, member := range members {
		if err == nil {
			parsed[member.Key], err = parse(member.Node)
		}
	}
	return parsed, err
}

// ParsePaths reads one path or a list of them.
func ParsePaths(node document.Node) (paths []jsonvalue.Path, err error) {
	if node.IsBlank() {
		return nil, node.Errorf("cannot be empty")
	}
	for _, item := range node.Items() {
		path, err := parsePath(item)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func parsePath(node document.Node) (jsonvalue.Path, error) {
	text, err := node.RequiredText()
	if err != nil {
		return nil, err
	}
	path, err := jsonvalue.ParsePath(text)
	if err != nil {
		return nil, node.Errorf("%w", err)
	}
	return path, nil
}
