package format

import (
	"regexp"
	"strings"
	"sync"
)

// MarkdownTable writes a table in which a state's text stays text: it makes no link, image, mention, tag or further
// cell. oneLine must leave no control character.
func MarkdownTable(table [][]Cell, oneLine func(string) string) string {
	var text strings.Builder
	for i, row := range table {
		for _, cell := range row {
			if cell.IsData {
				cell.Text = codeSpan(oneLine(cell.Text))
			}
			text.WriteString("| " + cell.Text + " ")
		}
		text.WriteString("|\n")

		if i == 0 {
			text.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return text.String()
}

var (
	backticks = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`+") })
	// A table ends a cell at a bar even inside a span, and readers differ on the backslashes before one.
	bars = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\*\|`) })
)

// codeSpan uses more backticks than any run of them in the text. Readers take off the spaces inside them.
func codeSpan(text string) string {
	fence := "`"
	for _, run := range backticks().FindAllString(text, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}

	text = bars().ReplaceAllStringFunc(text, func(bar string) string {
		return strings.Repeat(`\u005c`, len(bar)-1) + `\|`
	})
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}
