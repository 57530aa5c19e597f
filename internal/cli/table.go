package cli

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

const (
	gap       = 2
	narrowest = 10
	// maxPaddedWidth keeps one huge cell from padding every other row to its width.
	maxPaddedWidth = 100
)

// renderTable aligns rows, with every cell escaped. A width above zero shortens the widest columns until the rows fit.
func renderTable(rows [][]string, width int) string {
	if len(rows) == 0 {
		return ""
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i := range row {
			row[i] = escapeControls(row[i], "")
			widths[i] = max(widths[i], min(uniseg.StringWidth(row[i]), max(width, maxPaddedWidth)))
		}
	}

	if width > 0 {
		shrink(widths, width-gap*(len(widths)-1))
	}
	var text strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			if width > 0 {
				cell = shorten(cell, widths[i])
			}
			line.WriteString(cell)
			if i < len(row)-1 {
				line.WriteString(strings.Repeat(" ", max(0, widths[i]-uniseg.StringWidth(cell))+gap))
			}
		}

		if row[len(row)-1] == "" {
			text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
		} else {
			text.WriteString(line.String() + "\n")
		}
	}
	return text.String()
}

// shrink spares the first column, which holds the names, for as long as it can.
func shrink(widths []int, available int) {
	for _, width := range widths {
		available -= width
	}
	for ; available < 0; available++ {
		widest := len(widths) - 1
		for i := 1; i < len(widths); i++ {
			if widths[i] > widths[widest] {
				widest = i
			}
		}
		if widths[widest] <= narrowest && widths[0] > widths[widest] {
			widest = 0
		}
		widths[widest] = max(1, widths[widest]-1)
	}
}

// shorten cuts text to a number of terminal cells, and shows that it did.
func shorten(text string, width int) string {
	used, fits := 0, 0
	for rest, state := text, -1; rest != ""; {
		var cells int
		_, rest, cells, state = uniseg.FirstGraphemeClusterInString(rest, state)
		used += cells
		if used > width {
			return text[:fits] + "…"
		}
		if used < width {
			fits = len(text) - len(rest)
		}
	}
	return text
}

// escapeControls spells out each character, other than those in keep, that could move the cursor, change the terminal
// or reorder the text.
func escapeControls(text, keep string) string {
	acts := func(r rune) bool {
		return (unicode.IsControl(r) || r == '\u2028' || r == '\u2029' || unicode.Is(unicode.Bidi_Control, r)) &&
			!strings.ContainsRune(keep, r)
	}
	if !strings.ContainsFunc(text, acts) {
		return text
	}

	var escaped strings.Builder
	for _, r := range text {
		switch at := strings.IndexRune("\n\r\t", r); {
		case !acts(r):
			escaped.WriteRune(r)
		case at >= 0:
			escaped.WriteString([]string{`\n`, `\r`, `\t`}[at])
		default:
			fmt.Fprintf(&escaped, `\u%04x`, r)
		}
	}
	return escaped.String()
}
