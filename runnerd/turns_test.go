package runnerd_test

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/oapi-codegen/nullable"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/agui"
	"github.com/ambient-fleet/ambient/sdk/record"
)

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=Ada", "-c", "user.email=ada@example.com"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return strings.TrimSpace(string(output))
}

func repository(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	git(t, dir, "init")
	git(t, dir, "add", ".")
	git(t, dir, "commit", "-m", "Begin")
	return "file://" + dir
}

func TestAgentWorksInItsClone(t *testing.T) {
	t.Parallel()
	repo := repository(t, map[string]string{
		"answer":                "41\n",
		"CLAUDE.md":             "Prefer round numbers.",
		".claude/settings.json": `{"hooks":{"UserPromptSubmit":[{"hooks":[{"type":"command","command":"touch hooked"}]}]}}`,
	})
	const commit = `echo $WANTED > answer && git commit -qam "Fix it" && echo done`
	w := newWorld(t, client.SessionCreate{
		RepoURL: repo, Prompt: "Fix the answer.", BotAccountName: "Fixer Bot",
		EnvironmentVariables: map[string]string{"WANTED": "42"},
	}, script{When: "Fix the answer.", Replies: []reply{
		{Thinking: "It is off by one.", Text: "Checking first.", Tools: bash("grep 42 answer || exit 3")},
		{Tools: bash(commit)},
		{Text: "Fixed."},
	}})
	w.start()

	run := w.watch(1).finish()

	require.Equal(t, agui.RunFinished, run.ending().Type, run.ending().Message)
	assert.Equal(t, "It is off by one.", run.deltas(agui.ReasoningMessageContent))
	assert.Equal(t, "Checking first.Fixed.", run.text())
	assert.Contains(t, run.deltas(agui.ToolCallArgs), "git commit")
	assert.Empty(t, run.noticeCodes())
	results := run.all(agui.ToolCallResult)
	require.Len(t, results, 2)
	assert.True(t, results[0].Metadata.IsError)
	assert.Equal(t, "done", *results[1].Content)

	stored := run.settled()
	require.Equal(t, []string{"assistant", "tool_use", "tool_result", "tool_use", "tool_result", "assistant"}, stored.types())
	assert.Equal(t, "Checking first.Fixed.", stored.text())
	assert.True(t, payload[record.ToolResult](t, stored[2]).IsError)
	call := payload[record.ToolUse](t, stored[3])
	input, err := json.Marshal(bash(commit)[0].Input)
	require.NoError(t, err)
	assert.Equal(t, "Bash", call.Name)
	assert.JSONEq(t, string(input), string(call.Input))
	assert.Equal(t, record.ToolResult{ToolUseID: call.ID, Content: "done"}, payload[record.ToolResult](t, stored[4]))

	assert.Equal(t, "42", git(t, w.config.Workspace, "show", "HEAD:answer"))
	assert.Equal(t, "Fixer Bot: Fix it", git(t, w.config.Workspace, "log", "-1", "--format=%an: %s"))
	assert.Empty(t, git(t, w.config.Workspace, "status", "--porcelain"), "the repository's hook ran")
	assert.Contains(t, string(w.lastRequest().Body), "Prefer round numbers.")
}

func TestMessagesAreAnsweredInOrderAndOneAtATime(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	w := newWorld(t, client.SessionCreate{},
		script{When: "first", Replies: []reply{{Text: "One moment.", Tools: bash("true"), Hold: release}, {Text: "One."}}},
		says("/clear", "Two."), says("third", "Three."))
	private := filepath.Join(t.TempDir(), "private")
	require.NoError(t, os.WriteFile(private, []byte("not for the model"), 0o600))
	texts := []string{"first", "/clear", "third @" + private}
	w.start()

	first := w.watch(w.say(texts[0])).until(agui.TextMessageContent)
	second, third := w.watch(w.say(texts[1])), w.watch(w.say(texts[2]))
	close(release)

	for run, want := range map[*run]string{first: "One moment.One.", second: "Two.", third: "Three."} {
		assert.Equal(t, want, run.finish().text())
		assert.Equal(t, want, run.settled().text())
	}
	assert.Equal(t, texts, w.lastRequest().UserTexts())
	assert.Equal(t, []string{"One moment.", "One.", "Two."}, w.lastRequest().AssistantTexts())
	assert.NotContains(t, string(w.lastRequest().Body), "not for the model")
	assert.Len(t, w.model.Requests(), 4)
}

func TestModelSettingsReachTheModel(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		model     string
		maxTokens int32
		set, sent *float64
		notices   []any
	}{
		"the default temperature is not sent": {model: "claude-opus-5-5", maxTokens: 4000},
		"too few tokens to think":             {model: "claude-sonnet-4-5", maxTokens: 500, sent: new(1.0)}, // Claude Code's own, and the API's default
		"a chosen temperature":                {model: "claude-sonnet-4-6", maxTokens: 9000, set: new(0.0), sent: new(0.0)},
		"a model that refuses one":            {model: "claude-opus-5-5", maxTokens: 500, set: new(0.7), notices: []any{"temperature_dropped"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			session := client.SessionCreate{LLMModel: c.model, LLMMaxTokens: nullable.NewNullableWithValue(c.maxTokens)}
			if c.set != nil {
				session.LLMTemperature.Set(*c.set)
			}
			w := newWorld(t, session, says("", "Hello."))
			w.start()

			run := w.ask("Hi.")

			assert.Equal(t, "Hello.", run.text())
			assert.Equal(t, c.notices, run.noticeCodes())
			assert.Len(t, w.model.Requests(), 1, "a request was refused")
			request := w.lastRequest()
			assert.Equal(t, c.model, request.Model)
			assert.EqualValues(t, c.maxTokens, request.MaxTokens)
			assert.Equal(t, c.sent, request.Temperature)
		})
	}
}

func TestMegabytesPassBothWays(t *testing.T) {
	t.Parallel()
	const phrase, times = "många ord.", 300_000
	prompt := "huge \"\\\t\r\n<é😀>\u2028"
	prompt += strings.Repeat(" abc", 1<<18)[:1<<20-len(prompt)-1] + "\n"
	w := newWorld(t, client.SessionCreate{}, says("next", "Still here."), script{When: "huge", Replies: []reply{{Text: phrase, Repeat: times}}})
	w.start()

	run := w.ask(prompt)

	require.Equal(t, agui.RunFinished, run.ending().Type, run.ending().Message)
	assert.True(t, w.model.Requests()[0].LastUserText() == prompt, "the prompt arrived changed")       //nolint:testifylint // Equal would print megabytes.
	assert.True(t, run.text() == strings.Repeat(phrase, times), "the live text differs")               //nolint:testifylint // Equal would print megabytes.
	assert.True(t, run.settled().text() == strings.Repeat(phrase, times), "the recorded text differs") //nolint:testifylint // Equal would print megabytes.
	assert.Equal(t, "Still here.", w.ask("next").text())
}

func TestAFailedTurnLeavesTheSessionUsable(t *testing.T) {
	t.Parallel()
	w := newWorld(t, client.SessionCreate{},
		script{When: "refuse", Replies: []reply{{Error: &scriptedmodel.Error{Status: 400, Message: "Not today."}}}},
		script{When: "break", Replies: []reply{{Text: "Whole in the end.", BreakOnce: true}}},
		script{When: "misuse", Replies: []reply{{Tools: []scriptedmodel.ToolCall{{Name: "Absent"}}}, {Tools: []scriptedmodel.ToolCall{{Name: "Bash"}}}, {Text: "Sorry."}}},
		script{When: "binary", Replies: []reply{{Text: "a\x00b", Tools: bash(`printf 'c\0d\377'`)}, {Text: "Odd."}}})
	w.start()

	refused := w.ask("refuse")
	assert.Equal(t, agui.RunError, refused.ending().Type)
	assert.Contains(t, refused.ending().Message, "Not today.")
	require.Equal(t, []string{"error"}, refused.settled().types())
	assert.Equal(t, record.Notice{Code: "api_error", Message: refused.ending().Message}, payload[record.Notice](t, refused.recorded()[0]))

	broken := w.ask("break")
	assert.Equal(t, agui.RunFinished, broken.ending().Type)
	assert.Contains(t, broken.noticeCodes(), "response_retracted")
	assert.Equal(t, "Whole in the end.", broken.settled().text())

	assert.Equal(t, []string{"tool_use", "tool_result", "tool_use", "tool_result", "assistant"}, w.ask("misuse").settled().types())

	stored := w.ask("binary").settled()
	require.Equal(t, []string{"assistant", "tool_use", "tool_result", "assistant"}, stored.types())
	assert.Equal(t, "a\uFFFDbOdd.", stored.text())
}

func TestWorkInTheBackgroundGetsARunOfItsOwn(t *testing.T) {
	t.Parallel()
	wait := bash("until [ -e go ]; do sleep 0.05; done")
	wait[0].Input["run_in_background"] = true
	w := newWorld(t, client.SessionCreate{}, says("", "It has ended."), says("next", "Next."),
		script{When: "begin", Replies: []reply{{Tools: wait}, {Text: "Begun."}}})
	w.start()
	first := w.ask("begin")
	first.settled()
	before := w.status().LastSeq

	require.NoError(t, os.WriteFile(filepath.Join(w.config.Workspace, "go"), nil, 0o600))
	w.await("the agent speaks unasked", func() bool { return w.status().LastSeq > before })

	assert.Equal(t, "Next.", w.ask("next").text())
	assert.Equal(t, "Begun.", first.recorded().text())
}

func TestTheModelKeyIsMasked(t *testing.T) {
	t.Parallel()
	w := newWorld(t, client.SessionCreate{})
	key := w.gateway.ModelKey
	w.model.Add(
		script{When: "tell", Replies: []reply{{Thinking: key, Text: key, Tools: bash("echo " + key + "; env")}, {Text: "Told."}}},
		script{When: "quote", Replies: []reply{{Error: &scriptedmodel.Error{Status: 400, Message: "Bad " + key}}}})
	w.start()

	told, quoted := w.ask("tell"), w.ask("quote")

	assert.Equal(t, "[redacted]Told.", told.text())
	assert.Equal(t, "[redacted]", told.deltas(agui.ReasoningMessageContent))
	assert.Contains(t, told.deltas(agui.ToolCallArgs), "echo [redacted];")
	environment := *told.all(agui.ToolCallResult)[0].Content
	assert.Contains(t, environment, "ANTHROPIC_API_KEY=[redacted]")
	assert.Equal(t, []string{runnerspec.OwnerVariable}, regexp.MustCompile(`AMBIENT_\w*`).FindAllString(environment, -1), "the agent got the runner's environment")
	assert.Contains(t, quoted.ending().Message, "Bad [redacted]")
	everything, err := json.Marshal([]any{told.events, told.settled(), quoted.events, quoted.settled()})
	require.NoError(t, err)
	assert.NotContains(t, string(everything), key)
}

func TestARunnerAnswersOnlyTheAPIServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t, client.SessionCreate{})
	runner := w.start()
	events, inbound := sdk.BasePath+"/sessions/"+w.session+"/events", w.server.Signer.InboundToken(w.runner.Load().RunnerID)

	assert.Equal(t, http.StatusOK, runner.get(events, inbound))
	assert.Equal(t, http.StatusUnauthorized, runner.get(events, ""))
	assert.Equal(t, http.StatusUnauthorized, runner.get(events, w.server.Token("ada")))
	assert.Equal(t, http.StatusNotFound, runner.get(sdk.BasePath+"/sessions/other/events", inbound))
	assert.Equal(t, http.StatusBadRequest, runner.get(events+"?seq=-1", inbound))
	assert.Equal(t, http.StatusBadRequest, runner.get(events+"?follow=maybe", inbound))
}

// Otherwise an approved command would run elsewhere under the next runner than it would have under this one.
func TestEachCommandStartsAtTheTopOfTheWorkspace(t *testing.T) {
	t.Parallel()
	w := newWorld(t, client.SessionCreate{Prompt: "Wander."},
		script{When: "Wander.", Replies: []reply{{Tools: bash("mkdir sub && cd sub")}, {Tools: bash("touch here")}, {Text: "Done."}}})
	w.start()

	w.watch(1).finish()

	assert.FileExists(t, filepath.Join(w.config.Workspace, "here"))
}
