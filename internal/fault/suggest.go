package fault

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

const (
	maxListed = 20
	// Comparing costs the product of the lengths, and no mistyped name is this long.
	maxComparedLength = 200
)

// Nearest returns the known name that name is most likely a slip for, or "" when none is near.
func Nearest(name string, known []string) string {
	if len(name) > maxComparedLength {
		return ""
	}

	// One slip is allowed in a short name, and one more for each further six characters.
	best, bestDistance := "", (len(name)+3)/6
	for _, candidate := range known {
		if len(candidate) > maxComparedLength {
			continue
		}
		distance := slips(strings.ToLower(name), strings.ToLower(candidate))
		if distance < bestDistance || distance == bestDistance && (best == "" || candidate < best) {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// slips is the edit distance, except that two swapped neighbours count as one.
func slips(a, b string) int {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] && a[:i]+a[i+1:i+2]+a[i:i+1]+a[i+2:] == b {
			return 1
		}
	}
	return levenshtein.Distance(a, b, nil)
}

// Suggest offers the nearest name, or else lists the known ones. It is for names from a state, which may be many.
func Suggest(name string, known []string) string {
	if nearest := Nearest(name, known); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	if len(known) == 0 {
		return ""
	}
	return "known names: " + List(known)
}

// SuggestKey is Suggest for tfout's own keys and settings, whose list is never cut short.
func SuggestKey(name string, valid []string) string {
	if nearest := Nearest(name, valid); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "the valid ones are " + strings.Join(sortedSet(valid), ", ")
}

// List joins names in order, and cuts a long list short.
func List(names []string) string {
	names = sortedSet(names)
	if len(names) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
	}
	return strings.Join(names, ", ")
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
