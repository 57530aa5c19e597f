package fault

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

const (
	minSimilarity = 0.5
	mostListed    = 20
	// Comparing costs the product of the lengths, and no mistyped name is this long.
	longestCompared = 200
)

// Nearest returns the known name most like name, or "" when none is close.
func Nearest(name string, known []string) string {
	best, bestScore := "", 0.0
	for _, candidate := range known {
		if len(name) > longestCompared || len(candidate) > longestCompared {
			continue
		}
		score := levenshtein.Match(strings.ToLower(name), strings.ToLower(candidate), nil)
		if score >= minSimilarity && (score > bestScore || score == bestScore && candidate < best) {
			best, bestScore = candidate, score
		}
	}
	return best
}

// Suggest offers the nearest name, or else lists the known ones.
func Suggest(name string, known []string) string {
	if nearest := Nearest(name, known); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	if len(known) == 0 {
		return ""
	}
	return "known names: " + List(known)
}

// List joins names in order, and cuts a long list short.
func List(names []string) string {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) > mostListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostListed], ", "), len(names)-mostListed)
	}
	return strings.Join(names, ", ")
}
