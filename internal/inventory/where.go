package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file applies a rule's `where`. Its paths mean what they do in group_by.

// condition is one entry of a rule's `where`.
type condition struct {
	hostrule.Condition
	// use is shared by the rules that look at one path of the same hosts, so that it is looked up once for them all.
	use    *pathUse
	reason string
}

func newConditions(rules []*hostrule.Rule) map[*hostrule.Rule][]condition {
	type lookedAt struct{ hosts, state, path string }
	uses, conditions := map[lookedAt]*pathUse{}, map[*hostrule.Rule][]condition{}

	for _, rule := range rules {
		for _, written := range rule.Where {
			path := written.Path.String()
			key := lookedAt{rule.Output + " " + rule.Resources, rule.State, path}
			mayBeAbsent := rule.Optional || written.AcceptsNull && !written.IsNegated
			if uses[key] == nil {
				uses[key] = &pathUse{rule: rule, field: "where." + path, mayBeAbsent: true}
			}
			if uses[key].mayBeAbsent && !mayBeAbsent {
				uses[key].rule, uses[key].mayBeAbsent = rule, false
			}

			reason := "its " + path + " is not what `where` asks for"
			conditions[rule] = append(conditions[rule], condition{written, uses[key], reason})
		}
	}
	return conditions
}

// testedHost is a host, and what each path that has been tested leads to.
type testedHost struct {
	host     *host
	searched searchedIn
	texts    map[*pathUse][]string
}

// unmet returns why the host is not one of a rule's, or "" if it is.
func (t *testedHost) unmet(conditions []condition, lookups pathLookups) (reason string) {
	for _, c := range conditions {
		// The rest are still looked up, so that a misspelt one is noticed.
		if texts := t.find(c, lookups); reason == "" && !c.Holds(texts) {
			reason = c.reason
		}
	}
	return reason
}

// find counts marked values too, since leaving them out would select other hosts than were meant.
func (t *testedHost) find(c condition, lookups pathLookups) []string {
	if texts, isKnown := t.texts[c.use]; isKnown {
		return texts
	}

	found, marks := commonValues(t.host, c.Path, *c.use, lookups)
	if len(found) == 0 || t.host.hasOtherTags(c.Path) {
		own, ownMarks := t.searched.find(c.Path, *c.use, lookups)
		found, marks = append(found, own...), cmp.Or(marks, ownMarks)
	}

	texts := jsonvalue.Leaves(found...)
	if marks == nil {
		lookups.of(*c.use, c.Path).noteValues(texts)
	}
	if t.texts == nil {
		t.texts = map[*pathUse][]string{}
	}
	t.texts[c.use] = texts
	return texts
}

// describeValues says what the hosts have at the paths of a rule's `where`.
func describeValues(conditions []condition, lookups pathLookups) string {
	var parts []string
	for _, c := range conditions {
		if lookup := lookups[*c.use]; lookup != nil && len(lookup.values) > 0 {
			parts = append(parts, fmt.Sprintf("the values of %s include %s", c.Path, fault.List(lookup.values)))
		}
	}
	return strings.Join(parts, "; ")
}

// A Proxmox template is a resource of a machine's type, with a machine's address, and is only there to be cloned.
var (
	templateTypes = []string{"proxmox_virtual_environment_vm", "proxmox_virtual_environment_container", "proxmox_lxc"}
	templatePath  = jsonvalue.KeyPath("template")
)

func isUnwantedTemplate(rule *machineRule, attributes estate.Fields) bool {
	isAboutTemplates := func(condition hostrule.Condition) bool { return slices.Equal(condition.Path, templatePath) }
	return slices.Contains(templateTypes, rule.kind.resourceType) && attributes.Text(templatePath) == "true" &&
		!slices.ContainsFunc(rule.Where, isAboutTemplates)
}
