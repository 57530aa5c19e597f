package main

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

// prose is a page without its code blocks, whose comments look like headings.
func prose(t *testing.T, name string) string {
	return regexp.MustCompile("(?s)```.*?```").ReplaceAllString(read(t, name), "")
}

// anchors names a page's headings as GitHub does.
func anchors(page string) (names []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		name := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(name, " ", "-"))
	}
	return names
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	checkout := os.DirFS("../..")
	pages := []string{"README.md", "CHANGELOG.md", "SECURITY.md", "examples/README.md"}
	pages = append(pages, testkit.Must(fs.Glob(checkout, "docs/*.md"))...)

	relativeLink := regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`)
	linked := map[string]bool{"README.md": true}
	for _, page := range pages {
		for _, link := range relativeLink.FindAllStringSubmatch(prose(t, page), -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = path.Join(path.Dir(page), link[1])
				linked[target] = true
			}

			if _, err := fs.Stat(checkout, target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(prose(t, target)), anchor) {
				t.Errorf("%s: %s has no heading %q", page, target, anchor)
			}
		}
	}

	for _, page := range pages {
		if !linked[page] {
			t.Errorf("no page links to %s", page)
		}
	}
}
