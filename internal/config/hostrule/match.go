package hostrule

import (
	"slices"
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
	if !strings.Contains(r.Resources, resourceType) {
		return false
	}
	withoutModuleNames := strings.ReplaceAll("."+r.Resources, ".module.", ".module ")
	return r.Resources == resourceType || strings.Contains(withoutModuleNames, "."+resourceType+".") ||
		strings.HasSuffix(withoutModuleNames, ".data."+resourceType)
}

// NamesData is true if the rule spells out that it is for data sources.
func (r *Rule) NamesData() bool { return r.NamesType("data") }

// Covers takes the address of an instance of a type that the rule matches. As with Terraform's -target, a resource or a
// module stands for all that is in it.
func (r *Rule) Covers(instance string) bool {
	if !r.ByAddress() {
		return true
	}
	address, err := ref.ParseAddress(instance)
	if err != nil {
		return false
	}

	resource := address.Resource()
	rest, isInside := strings.CutPrefix(resource, r.Resources)
	isInside = isInside && (strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, "["))
	return isInside || ref.MatchesStars(r.Resources, resource) || ref.MatchesStars(r.Resources, address.Instance())
}

// Index finds the rules that cover an instance, without trying each. There may be one for every instance.
type Index struct {
	rules []*Rule
	// byType has the places of the rules that cover a whole type, and byStart those of the rest, by how the addresses that
	// they cover must start.
	byType  []int
	byStart map[string][]int
}

// Add puts a rule after the others.
func (x *Index) Add(rule *Rule) {
	place := len(x.rules)
	x.rules = append(x.rules, rule)
	if !rule.ByAddress() {
		x.byType = append(x.byType, place)
		return
	}

	start, _, hasStar := strings.Cut(rule.Resources, "*")
	if hasStar {
		start = start[:max(0, strings.LastIndexAny(start, ".["))]
	}
	if x.byStart == nil {
		x.byStart = map[string][]int{}
	}
	x.byStart[start] = append(x.byStart[start], place)
}

// Covering returns the places of the rules that cover an instance, in order. The caller must not change them.
func (x *Index) Covering(instance string) []int {
	if x.byStart == nil {
		return x.byType
	}

	places := slices.Clone(x.byType)
	for end := range len(instance) + 1 {
		if end > 0 && end < len(instance) && instance[end] != '.' && instance[end] != '[' {
			continue
		}
		for _, place := range x.byStart[instance[:end]] {
			if x.rules[place].Covers(instance) {
				places = append(places, place)
			}
		}
	}
	slices.Sort(places)
	return places
}
