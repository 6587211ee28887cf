package view

import (
	"strings"

	"github.com/ambient-fleet/ambient/cli/term"
)

// Change shows how a field differs. Of a long text it leaves out the lines that are the same at either end.
func Change(out *term.Output, field, live, desired string) {
	lines := func(text string) []string {
		if text == "" {
			return nil
		}
		return strings.Split(text, "\n")
	}
	if strings.HasSuffix(desired, "\n") && (live == "" || strings.HasSuffix(live, "\n")) {
		live, desired = strings.TrimSuffix(live, "\n"), strings.TrimSuffix(desired, "\n")
	}
	gone, added := lines(live), lines(desired)
	for len(gone) > 0 && len(added) > 0 && gone[0] == added[0] {
		gone, added = gone[1:], added[1:]
	}
	for len(gone) > 0 && len(added) > 0 && gone[len(gone)-1] == added[len(added)-1] {
		gone, added = gone[:len(gone)-1], added[:len(added)-1]
	}
	out.Print(term.Plain, "  "+term.Line(field)+":\n")
	for _, line := range gone {
		out.Print(term.Red, "  - "+line+"\n")
	}
	for _, line := range added {
		out.Print(term.Cyan, "  + "+line+"\n")
	}
}
