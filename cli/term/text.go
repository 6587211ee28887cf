package term

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// Harmful reports whether a character could move the cursor, command the terminal or reorder text.
func Harmful(r rune) bool {
	reorders := '\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
	return reorders || unicode.IsControl(r) && r != '\n' && r != '\t'
}

// Safe spells out each Harmful character as an escape, which JSON and YAML read as the character.
// Carriage returns are dropped, since they mostly stand before a line feed. Text may be cut
// between any two characters and made safe piece by piece.
func Safe(text string) string {
	var safe strings.Builder
	for _, r := range text {
		switch {
		case r == '\r':
		case Harmful(r):
			fmt.Fprintf(&safe, `\u%04x`, r)
		default:
			safe.WriteRune(r)
		}
	}
	return safe.String()
}

// Exact is Safe for text that a person must judge: it also spells out what would be dropped, or not be seen.
func Exact(text string) string {
	var exact strings.Builder
	for _, r := range text {
		if r == '\n' || r == '\t' || unicode.IsPrint(r) {
			exact.WriteRune(r)
		} else {
			fmt.Fprintf(&exact, `\u%04x`, r)
		}
	}
	return exact.String()
}

// Line returns text as one safe line.
func Line(text string) string { return Safe(strings.Join(strings.Fields(text), " ")) }

// Width returns how many columns of a terminal a line takes.
func Width(line string) int { return uniseg.StringWidth(line) }

// Shorten cuts a line to at most the given width, and marks the cut.
func Shorten(line string, width int) string {
	used, fits := 0, 0
	for glyphs := uniseg.NewGraphemes(line); glyphs.Next(); {
		if used += glyphs.Width(); used > width {
			return line[:fits] + "…"
		} else if used < width {
			_, fits = glyphs.Positions()
		}
	}
	return line
}
