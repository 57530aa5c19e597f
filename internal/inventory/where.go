package inventory

import (
	"slices"

	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// This file applies a rule's `where`. Its paths mean what they do in group_by.

// ownConditionValues evaluates each condition's path on a host's own attributes or fields. Marked values count, since
// leaving them out would select other hosts than were meant.
func ownConditionValues(rule *hostrule.Rule, searched searchedIn, lookups pathLookups) (values [][]any) {
	for _, condition := range rule.Where {
		found, _ := searched.find(condition.Path, conditionUse(rule, condition), lookups)
		values = append(values, found)
	}
	return values
}

func conditionUse(rule *hostrule.Rule, condition hostrule.Condition) pathUse {
	mayBeAbsent := rule.Optional || condition.AcceptsNull
	return pathUse{rule: rule, field: "where." + condition.Path.String(), mayBeAbsent: mayBeAbsent}
}

// unmetCondition returns why a host is not one of the rule's, or "" if it is.
func unmetCondition(rule *hostrule.Rule, h host, lookups pathLookups) (reason string) {
	for i, condition := range rule.Where {
		found, _ := commonValues(h, condition.Path, conditionUse(rule, condition), lookups)
		if i < len(h.conditionValues) && (len(found) == 0 || h.hasOtherTags(condition.Path)) {
			found = append(found, h.conditionValues[i]...)
		}

		// The rest are still looked up, so that a misspelt one is noticed.
		if reason == "" && !condition.Holds(found) {
			reason = "its " + condition.Path.String() + " is not what `where` asks for"
		}
	}
	return reason
}

// A Proxmox template is a resource of a machine's type, with a machine's address, and is only there to be cloned.
var (
	templateTypes = []string{"proxmox_virtual_environment_vm", "proxmox_virtual_environment_container", "proxmox_lxc"}
	templatePath  = jsonvalue.KeyPath("template")
)

func isUnwantedTemplate(kind *machineType, attributes estate.Fields) bool {
	isAboutTemplates := func(condition hostrule.Condition) bool { return slices.Equal(condition.Path, templatePath) }
	return slices.Contains(templateTypes, kind.resourceType) && attributes.Text(templatePath) == "true" &&
		!slices.ContainsFunc(kind.rule.Where, isAboutTemplates)
}
