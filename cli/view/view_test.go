package view_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/ambient-fleet/ambient/cli/term"
	"github.com/ambient-fleet/ambient/cli/view"
	"github.com/ambient-fleet/ambient/sdk/agui"
)

func FuzzEncodedOutputIsExactAndHarmless(f *testing.F) {
	for _, seed := range []string{
		"true", "0x1f", "<<", "a\r\nb\n", "\x1b[2J\u009b\x7f\u0085", "one\n\u202etwo", "\n lead\n\n", "\ttab\nx", `\u001b`, "a\u2028b\nc",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return // JSON cannot bring it
		}
		want := view.Object{"items": []any{view.Object{text: text}}}
		for format, parse := range map[view.Format]func([]byte, any) error{view.JSON: json.Unmarshal, view.YAML: yaml.Unmarshal} {
			var out strings.Builder
			printer := view.Printer{Out: &term.Output{Writer: &out}, Format: format}
			require.NoError(t, printer.Print(want))

			var got view.Object
			require.NoError(t, parse([]byte(out.String()), &got), out.String())
			assert.Equal(t, want, got, out.String())
			assert.False(t, strings.ContainsFunc(out.String(), term.Harmful))
		}
	})
}

func TestTableOnATerminal(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	printer := view.Printer{Out: &term.Output{Writer: &out, Terminal: true}, Shape: "Project"}
	created := time.Now().Add(-150 * time.Minute).Format(time.RFC3339)

	require.NoError(t, printer.Print([]any{
		view.Object{"name": "shop", "description": "日本語\nの店", "created_at": created},
		view.Object{"name": "warehouse"},
	}))

	assert.Equal(t, `NAME        DESCRIPTION   CREATED
shop        日本語 の店   2h ago
warehouse   -             -
`, out.String())
}

func call(id, name, args string) []agui.Event {
	return []agui.Event{
		{Type: agui.ToolCallStart, ToolCallID: id, ToolCallName: name},
		{Type: agui.ToolCallArgs, ToolCallID: id, Delta: args},
		{Type: agui.ToolCallEnd, ToolCallID: id},
	}
}

func TestTranscript(t *testing.T) {
	t.Parallel()
	var out, remarks strings.Builder
	transcript := view.Transcript{Streams: term.New(nil, &out, &remarks)}
	show := func(events ...agui.Event) {
		for _, event := range events {
			transcript.Show(event)
		}
	}
	result := func(id, content string, failed bool) agui.Event {
		return agui.Event{Type: agui.ToolCallResult, ToolCallID: id, Content: &content, Metadata: agui.Metadata{IsError: failed}}
	}

	show(agui.Event{Type: agui.ReasoningMessageContent, Delta: "Tests"}, agui.Event{Type: agui.ReasoningMessageContent, Delta: " first."},
		agui.Event{Type: agui.ReasoningMessageEnd}, agui.Event{Type: agui.TextMessageContent, Delta: "Let me\x1b[2J"})
	assert.True(t, strings.HasSuffix(out.String(), `Let me\u001b[2J`), "text is shown as it comes")
	show(call("1", "Bash", `{"command": "go vet\ngo test", "description": "Test"}`)...)
	assert.True(t, strings.HasSuffix(out.String(), "Bash(go vet go test)"), "a call is shown while it runs")
	show(call("2", "Read", `{"file_path": "/home/someone/.local/share/ambient/sessions/0123456789/workspace/shop/cart.go"}`)...)
	show(result("1", "FAIL shop\nexit status 1\n", true), result("2", "", false))
	show(agui.Event{Type: agui.Custom, Name: agui.NoticeName, Value: map[string]any{"code": "retry", "message": "The model is busy."}},
		agui.Event{Type: agui.Custom, Name: "other", Value: "Not for people."})
	show(call("3", "Ask", `{"who": "peer"}`)...)
	show(call("4", "Wait", `{}`)...)
	show(agui.Event{Type: agui.RunError, Message: "Stopped."})

	assert.Equal(t, `(thinking) Tests first.
Let me\u001b[2J
● Bash(go vet go test) → failed: FAIL shop (2 lines)
● Read(…/share/ambient/sessions/0123456789/workspace/shop/cart.go) → no output
● Ask(who=peer)
● Wait()
`, out.String())
	assert.Equal(t, "The model is busy.\n", remarks.String())
}

func TestACallIsAnnouncedOnceWhateverPrecedesItsResult(t *testing.T) {
	t.Parallel()
	result := func(id string) agui.Event {
		return agui.Event{Type: agui.ToolCallResult, ToolCallID: id, Content: new("ok")}
	}
	for name, c := range map[string]struct {
		between []agui.Event
		lost    bool
		want    string
	}{
		"nothing":           {want: "● Bash(make) → ok\n"},
		"a lost connection": {lost: true, want: "● Bash(make)\n  → ok\n"},
		"a notice": {
			between: []agui.Event{{Type: agui.Custom, Name: agui.NoticeName, Value: "The model is busy."}},
			want:    "● Bash(make)\n  → ok\n",
		},
		"text": {
			between: []agui.Event{{Type: agui.TextMessageContent, Delta: "Meanwhile."}},
			want:    "● Bash(make)\nMeanwhile.\n  result of Bash(make) → ok\n",
		},
		"a quicker call": {
			between: append(call("2", "Bash", `{"command": "ls"}`), result("2")),
			want:    "● Bash(make)\n● Bash(ls) → ok\n  result of Bash(make) → ok\n",
		},
	} {
		var out, remarks strings.Builder
		transcript := view.Transcript{Streams: term.New(nil, &out, &remarks)}
		for _, event := range append(call("1", "Bash", `{"command": "make"}`), c.between...) {
			transcript.Show(event)
		}
		if c.lost {
			transcript.EndLine()
		}
		transcript.Show(result("1"))

		assert.Equal(t, c.want, out.String(), name)
	}
}

func TestReasoningIsDimInColour(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	transcript := view.Transcript{Streams: term.Streams{Out: &term.Output{Writer: &out, Color: true}}}
	transcript.Show(agui.Event{Type: agui.ReasoningMessageContent, Delta: "Hm."})
	assert.Equal(t, "\x1b[2mHm.\x1b[0m", out.String())
}
