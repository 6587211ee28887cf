package view_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/cli/term"
	"github.com/ambient-fleet/ambient/cli/view"
)

func TestAToolsInputIsShownWholeAndHarmless(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 100_000)
	for input, want := range map[string]string{
		`{"command": "rm -rf /\r\u001b[2Kls\u202e\u200b\nAllow it?"}`: "  command:\n  │ rm -rf /\\u000d\\u001b[2Kls\\u202e\\u200b\n  │ Allow it?\n",
		`{"b\n  c": null, "a": [12345678901234567890]}`:               "  a:\n  │ [\n  │   12345678901234567890\n  │ ]\n  b\\n  c:\n  │ null\n",
		`{"content": "` + long + `"}`:                                 "  content:\n  │ " + long + "\n",
		"not JSON\x9b":                                                "  │ not JSON\ufffd\n",
	} {
		var shown strings.Builder
		view.ToolInput(&term.Output{Writer: &shown}, input)
		assert.Equal(t, want, shown.String())
	}
}

func TestAQuestionTakesNumbersOrWords(t *testing.T) {
	t.Parallel()
	var question view.Question
	require.NoError(t, json.Unmarshal([]byte(`{"options": [{"label": "Red"}, {"label": "Teal"}]}`), &question))
	for typed, want := range map[string]string{"2": "Teal", "3": "3", "0": "0", "1,2": "1,2", "1, but darker": "1, but darker"} {
		assert.Equal(t, want, question.Answer(typed))
	}
	question.MultiSelect = true
	assert.Equal(t, "Teal, Red", question.Answer("2, 1"))
}
