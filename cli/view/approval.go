package view

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ambient-fleet/ambient/cli/term"
)

// ToolInput shows all of a call's input, since a person is to answer for it. Each line of a value
// has a margin, so that none can pass for another field or for a prompt.
func ToolInput(out *term.Output, input string) {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(input), &fields) != nil {
		quote(out, input)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		var text string
		if value := fields[name]; value[0] != '"' || json.Unmarshal(value, &text) != nil {
			var indented bytes.Buffer
			_ = json.Indent(&indented, value, "", "  ") // it was read as JSON
			text = indented.String()
		}
		out.Print(term.Bold, "  "+strings.ReplaceAll(term.Exact(name), "\n", `\n`)+":\n")
		quote(out, text)
	}
}

func quote(out *term.Output, text string) {
	for line := range strings.SplitSeq(term.Exact(text), "\n") {
		out.Print(term.Plain, "  │ "+line+"\n")
	}
}

// Question is one of those in a call of AskUserQuestion.
type Question struct {
	Question    string
	MultiSelect bool
	Options     []struct{ Label, Description string }
}

// Show prints the question, and numbers its options.
func (q Question) Show(out *term.Output) {
	const asks = "The agent asks: "
	out.Print(term.Yellow, asks+hang(q.Question, len(asks))+"\n")
	for i, option := range q.Options {
		out.Print(term.Plain, fmt.Sprintf("  %d. %s\n", i+1, strings.TrimSuffix(term.Line(option.Label+": "+option.Description), ":")))
	}
}

// Prompt says what Answer takes.
func (q Question) Prompt() string {
	if q.MultiSelect {
		return "Your answer? [numbers with commas between, or your own words] "
	}
	return "Your answer? [a number, or your own words] "
}

// Answer returns the labels of the options whose numbers were typed, or else the words themselves.
func (q Question) Answer(typed string) string {
	var labels []string
	for word := range strings.SplitSeq(typed, ",") {
		number, err := strconv.Atoi(strings.TrimSpace(word))
		if err != nil || number < 1 || number > len(q.Options) || len(labels) > 0 && !q.MultiSelect {
			return typed
		}
		labels = append(labels, q.Options[number-1].Label)
	}
	return strings.Join(labels, ", ")
}
