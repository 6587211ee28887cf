package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
	"github.com/ambient-fleet/ambient/sdk"
)

func TestRoutesForTheAgent(t *testing.T) {
	t.Parallel()
	var scores harness.Output
	langfuse := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&scores, r.Body) }))
	t.Cleanup(langfuse.Close)
	background := map[string]any{"command": `printf 'a  b\n\n  c\n'; sleep 600`, "description": "Serve", "run_in_background": true}
	p := harness.New(t, answer("", "Noted."), shell("Count.", "echo 123"), shell("Which season?", "echo $SEASON"),
		scriptedmodel.Script{When: "Hang.", Replies: []scriptedmodel.Reply{{Text: "This never ends.", Hold: make(chan struct{})}}},
		scriptedmodel.Script{When: "Serve it.", Replies: []scriptedmodel.Reply{{Tools: []scriptedmodel.ToolCall{{Name: "Bash", Input: background}}}, {Text: "Serving."}}},
	)
	p.Environ = append(p.Environ, "LANGFUSE_HOST="+langfuse.URL, "LANGFUSE_PUBLIC_KEY=public", "LANGFUSE_SECRET_KEY=dummy")
	s := createOperated(t, p.Up("--sandbox-path", p.Home), "--prompt", "Remember the hats.")
	s.start()
	s.do("events")

	s.step("model", modelChanges)
	s.step("at work", agentAtWork)
	s.step("workflow", workflowLoads)
	s.step("run", aguiClientRuns)
	s.step("tasks", backgroundTasks)
	s.step("feedback", func(t *testing.T, s operated) {
		assert.Regexp(t, `Sent to langfuse: +true`, s.do("feedback", "thumbs_down", "--comment", "Too slow.", "--payload", `{"turn": 2}`))
		assert.Contains(t, scores.String(), `"comment":"Too slow."`)
		assert.JSONEq(t, `{"metaType": "thumbs_down", "user": "admin", "payload": {"comment": "Too slow.", "turn": 2}}`, s.Recorded(s.id, "feedback")[0])
		s.refuses("thumbs_up", "feedback", "shrug")
		s.say("Anything else?")
		assert.NotContains(t, string(lastRequest(s.Model).Body), "Too slow.")
	})
	s.step("export", exportHoldsTheRecord)
	s.step("rename and clone", renameAndClone)
	s.step("history", historyOutlivesTheRunner)
}

func modelChanges(t *testing.T, s operated) {
	s.do("model", "--model", "claude-opus-4-6")

	assert.Equal(t, "Noted.\n", s.say("Which model?"))
	assert.Equal(t, "claude-opus-4-6", lastRequest(s.Model).Model)
	assert.Contains(t, lastRequest(s.Model).UserTexts()[0], "Remember the hats.")
	assert.Regexp(t, `(?s)Framework: +claude-code\n.*Model: +claude-opus-4-6\n`, s.do("capabilities"))
}

func agentAtWork(t *testing.T, s operated) {
	turn := s.ctl("", "send", "Hang.", "-f")
	turn.Await("This")

	_, err := s.API.SetSessionModel(t.Context(), s.id, client.ModelChoice{Model: "claude-haiku-4-5"})
	assert.Equal(t, http.StatusConflict, sdk.Status(err))
	s.refuses("at work", "model", "claude-haiku-4-5")
	assert.Equal(t, "claude-opus-4-6", s.Session(s.id).LLMModel)
	assert.Contains(t, s.describe(), "acpctl session interrupt "+s.id)

	s.do("update", "--env", "SEASON=winter")
	s.refuses("at work", "repos add", commitFiles(t, s.Platform, "docs", map[string]string{"guide": "Read me."}))
	assert.NoDirExists(t, s.path("repos/docs"))
	s.ctl("Now.", "files upload", "urgent").Succeed()
	assert.FileExists(t, s.path("urgent"))

	assert.Equal(t, "The turn was interrupted.\n", s.do("interrupt"))
	assert.Equal(t, 3, turn.Wait())
	assert.Equal(t, "Noted.\n", s.say("Go on."))
	s.awaitIdle()
	assert.Equal(t, "No turn was running.\n", s.do("interrupt"))
	s.do("reload")
	assert.Contains(t, s.say("Which season?"), "winter")
}

func workflowLoads(t *testing.T, s operated) {
	flows := commitFiles(t, s.Platform, "flows", map[string]string{
		"triage/CLAUDE.md":                 "Always sort by severity.",
		"triage/.ambient/ambient.json":     `{"name": "Triage", "description": "Sorts bugs", "systemPrompt": "Be brief about bugs."}`,
		"triage/.claude/commands/rank.md":  "---\ndescription: Rank a bug\n---\nGive $ARGUMENTS a rank.",
		"triage/.claude/agents/sleuth.md":  "---\ndescription: Finds duplicates\n---\nSearch well.",
		"unfinished/.ambient/ambient.json": "{",
	})
	s.do("workflow set", flows, "--path", "triage")
	s.say("/rank bug 7")

	request := lastRequest(s.Model)
	assert.Equal(t, "Give bug 7 a rank.", request.LastUserText())
	assert.Contains(t, request.UserTexts()[0], "Remember the hats.")
	for _, text := range []string{"Always sort by severity.", "Be brief about bugs.", "Finds duplicates"} {
		assert.True(t, strings.Contains(string(request.Body), text), "the model did not get %q", text) //nolint:testifylint // Contains would print it all
	}
	metadata := s.do("workflow metadata")
	assert.Regexp(t, `(?s)Agents: +sleuth: Finds duplicates\nCommands: +rank: Rank a bug\n.*Triage.*path=triage`, metadata)

	s.refuses("ambient.json", "workflow set", flows, "--path", "unfinished")
	s.refuses("no directory", "workflow set", flows, "--path", "missing")
	s.refuses("inside the repository", "workflow set", flows, "--path", "..")
	s.refuses("Cloning", "workflow set", flows, "--branch", "missing")
	assert.Equal(t, metadata, s.do("workflow metadata"))

	commitFiles(t, s.Platform, "flows", map[string]string{"unfinished/.ambient/ambient.json": `{"systemPrompt": "Finished at last."}`})
	s.do("workflow set", flows, "--path", "unfinished")
	s.say("/rank bug 8")
	assert.Contains(t, lastRequest(s.Model).LastUserText(), "/rank bug 8")
	assert.True(t, strings.Contains(string(lastRequest(s.Model).Body), "Finished at last."), "the model did not get the second workflow") //nolint:testifylint // as above

	s.do("workflow set", "")
	assert.Empty(t, s.do("workflow metadata"))
}

func aguiClientRuns(t *testing.T, s operated) {
	script := filepath.Join(harness.NodePackages(t, "e2e/agui"), "run.mjs")
	url := s.URL + sdk.BasePath + "/sessions/" + s.id + "/agui/run"

	conversation := harness.Start(t, harness.Environ(t, s.Home, "AMBIENT_TOKEN="+s.Token), "", "node", script, url, "Count.", "Thanks.").Succeed()

	assert.Equal(t, "user: Count.\ntool: 123\nassistant: Done.\nuser: Thanks.\nassistant: Noted.\n", conversation)
	for range 2 {
		frames := s.do("run", "--run-id", "mine", "--messages", `[{"id": "m1", "role": "user", "content": "Only once."}]`)
		assert.Regexp(t, `(?s)RUN_STARTED[^\n]*"runId":"mine".*Noted.*RUN_FINISHED`, frames)
	}
	assert.Equal(t, 1, strings.Count(s.do("messages"), "Only once."))
	s.refuses("role is user", "run", "--messages", "[]")
}

func backgroundTasks(t *testing.T, s operated) {
	s.say("Serve it.")

	assert.Regexp(t, `running +Serve\n`, s.do("tasks"))
	task := strings.TrimSpace(s.do("tasks", "-o", "name"))
	harness.Eventually(t, "the task has written", func() bool { return s.do("tasks output", task) != "" })
	assert.Equal(t, "a  b\n\n  c\n", s.do("tasks output", task))
	s.refuses("background tasks", "model", "claude-haiku-4-5")
	s.refuses("no task", "tasks output", "*")

	s.do("tasks stop", task)

	harness.Eventually(t, "the task has stopped", func() bool { return strings.Contains(s.do("tasks list"), "stopped") })
	s.refuses("ended already", "tasks stop", task)
	s.awaitIdle()
}

func exportHoldsTheRecord(t *testing.T, s operated) {
	var export client.SessionExport
	require.NoError(t, json.Unmarshal([]byte(s.do("export")), &export))
	assert.Equal(t, s.id, export.Session.ID)
	assert.Len(t, export.Messages, int(export.Session.LastSeq))
	assert.Regexp(t, `(?s)^# Session .*Remember the hats\..*Tool call.*echo 123.*Tool result.*123.*Too slow`, s.do("export", "--format", "markdown"))
}

func renameAndClone(t *testing.T, s operated) {
	s.do("rename", "Hats, again")
	assert.Equal(t, "Hats, again", s.Session(s.id).Name)
	assert.Equal(t, "Hats, again-clone", s.Session(strings.TrimSpace(s.do("clone", "-o", "name"))).Name)

	clone := operated{s.Platform, t, strings.TrimSpace(s.do("clone", "--name", "twin", "-o", "name"))}
	clone.start()

	clone.do("events")
	assert.Equal(t, "twin", s.Session(clone.id).Name)
	assert.Equal(t, "claude-opus-4-6", lastRequest(s.Model).Model)
	assert.Contains(t, lastRequest(s.Model).LastUserText(), "Remember the hats.")
	assert.Empty(t, lastRequest(s.Model).AssistantTexts())
}

func historyOutlivesTheRunner(t *testing.T, s operated) {
	log := s.do("logs")
	assert.NotEmpty(t, strings.TrimSpace(log))
	assert.NotContains(t, log, s.Model.Key())

	s.stop()

	assert.Contains(t, s.do("logs"), log)
	assert.Regexp(t, `(?s)Pending.*Creating.*Running.*Stopped +StopRequested +admin stopped it`, s.do("pod-events"))
	assert.Regexp(t, `(?s)Next step: +Start it.*Recent events:\n.*Running.*StopRequested`, s.describe())
}

// mcpServer answers as an MCP server with one tool, to whoever has the secret.
func mcpServer(secret string) http.HandlerFunc {
	results := map[string]string{
		"initialize": `{"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "stock", "version": "1.2.3"}}`,
		"tools/list": `{"tools": [{"name": "count_hats", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}}]}`,
	}
	return func(w http.ResponseWriter, r *http.Request) {
		var call struct {
			ID     json.RawMessage
			Method string
		}
		switch {
		case r.Header.Get("X-Key") != secret || json.NewDecoder(r.Body).Decode(&call) != nil:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case call.ID == nil:
			w.WriteHeader(http.StatusAccepted)
		default:
			reply := map[string]any{"jsonrpc": "2.0", "id": call.ID, "error": map[string]any{"code": -32601, "message": "no such method"}}
			if result, ok := results[call.Method]; ok {
				reply = map[string]any{"jsonrpc": "2.0", "id": call.ID, "result": json.RawMessage(result)}
			}
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(reply)
		}
	}
}

func TestRoutesShowOnlyATrustedRepositorysServers(t *testing.T) {
	t.Parallel()
	const secret = "header-that-is-secret"
	stock := httptest.NewServer(mcpServer(secret))
	t.Cleanup(stock.Close)
	p := harness.Up(t, answer("", "Noted."))
	origin := commitFiles(t, p, "shop", map[string]string{
		"CLAUDE.md":             "Hats are counted in dozens.",
		".mcp.json":             `{"mcpServers": {"stock": {"type": "http", "url": "` + stock.URL + `", "headers": {"X-Key": "` + secret + `"}}}}`,
		".claude/settings.json": `{"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}}`,
	})
	greet := func(flags ...string) operated {
		s := createOperated(t, p, append(flags, "--repo-url", origin)...)
		s.start()
		s.say("Hello.")
		assert.Equal(t, 1, strings.Count(string(lastRequest(p.Model).Body), "Hats are counted in dozens."), flags)
		return s
	}

	wary := greet()
	assert.NoFileExists(t, wary.path("hooked"))
	assert.Equal(t, "ambient\n", wary.do("mcp status", "-o", "name"))

	trusting := greet("--trust-repository")
	assert.FileExists(t, trusting.path("hooked"))
	harness.Eventually(t, "the server has answered", func() bool { return !strings.Contains(trusting.do("mcp status"), "pending") })
	assert.Regexp(t, `stock +connected +1\.2\.3 +count_hats\n`, trusting.do("mcp status", "-o", "wide"))
	assert.NotContains(t, trusting.do("mcp status", "-o", "json")+trusting.do("logs")+trusting.do("export"), secret)
}
