package hostrule

import (
	"strings"

	"github.com/tfout/tfout/internal/ref"
)

// This file says which resources a rule's Resources covers.

// ByAddress is true for a rule that selects by a resource's address, and not by its type.
func (r *Rule) ByAddress() bool { return strings.Contains(r.Resources, ".") }

// MatchesType is true if the rule may cover resources of a type.
func (r *Rule) MatchesType(resourceType string) bool {
	return r.ByAddress() || r.Resources != "" && ref.MatchesGlob(r.Resources, resourceType)
}

// NamesType is true if the rule spells a type out, alone or in an address.
func (r *Rule) NamesType(resourceType string) bool {
	withoutModuleNames := strings.ReplaceAll("."+r.Resources, ".module.", ".module ")
	return r.Resources == resourceType || strings.Contains(withoutModuleNames, "."+resourceType+".")
}

// MatchesInstance takes an instance of a type that the rule matches, by its resource's address and its key. As with
// Terraform's -target, a resource or a module stands for all that is in it.
func (r *Rule) MatchesInstance(resource, key string) bool {
	rest, isInside := strings.CutPrefix(resource, r.Resources)
	isInside = isInside && (strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, "["))
	return !r.ByAddress() || isInside ||
		ref.MatchesStars(r.Resources, resource) || ref.MatchesStars(r.Resources, resource+key)
}
