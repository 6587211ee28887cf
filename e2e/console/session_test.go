//go:build browser

package console

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/oapi-codegen/nullable"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
)

type (
	script = scriptedmodel.Script
	reply  = scriptedmodel.Reply
	object = map[string]any
)

func use(tool string, input object) []scriptedmodel.ToolCall {
	return []scriptedmodel.ToolCall{{Name: tool, Input: input}}
}

func says(when, text string) script { return script{When: when, Replies: []reply{{Text: text}}} }

func (b *browser) send(message string) {
	b.t.Helper()
	b.fill("Message", message)
	b.do(chromedp.KeyEvent("\r"))
	b.until("the message is sent", `() => document.querySelector("textarea").value === ""`)
}

func TestAPersonCreatesAnAgentAndSeesItsWorkThrough(t *testing.T) {
	hold := make(chan struct{})
	p := harness.New(t, script{When: "Count the stock.", Replies: []reply{
		{Text: "I will **count** the crates.", Pace: pace, Tools: use("Write", object{"file_path": "{{workspace}}/stock.txt", "content": "crates: 41\n"})},
		{Tools: use("Edit", object{"file_path": "{{workspace}}/stock.txt", "old_string": "41", "new_string": "42"})},
		{Tools: use("Bash", object{"command": "tr a-z A-Z < stock.txt"})},
		{Text: "Altogether there are forty-two of them on the shelves.", Pace: pace, Hold: hold},
	}})
	p.Start()
	b := signedIn(t, p, p.URL)
	b.press("Create a project")
	b.fill("Name", "Not a name")
	b.press("Create")
	b.until("the form says what is wrong", `() => document.querySelector("dialog [role=alert]") !== null`)
	b.fill("Name", "depot")
	b.press("Create", "New agent")
	b.fill("Name", "counter")
	b.fill("Prompt", "You count things.")
	b.press("More settings")
	b.fill("Approval policy", `tool.name == "Bash"`)
	b.press("Create")
	b.see("It has not run yet")
	b.press("Start")
	b.fill("Task", "Count the stock.")
	b.press("Start")

	b.see("I will count the crates.", "wants to use Bash", "Needs approval")
	assert.Equal(t, "count", b.text(".markdown strong"))
	assert.Equal(t, []string{"41", "42"}, strings.Fields(b.text("del")+" "+b.text("del + ins")), "an edit is a diff")
	b.checkAccessibility()
	b.press("Approve")
	b.see("Altogether")
	b.seeNo("Needs approval")
	b.until("the call has its result", `() => document.querySelectorAll("[aria-label=Done]").length === 3`)

	midRun := b.text(".transcript")
	require.NotContains(t, midRun, "shelves", "the reply is still arriving")
	b.do(chromedp.Reload())
	b.until("the same transcript is back", `before => document.querySelector(".transcript").innerText === before`, midRun)
	close(hold)
	b.see("on the shelves.", "Idle")
	b.until("the reply is there once", `() => document.body.innerText.split("Altogether").length === 2 && !document.querySelector(".draft")`)

	assert.NotContains(t, b.text("body"), "CRATES: 42", "a call starts folded")
	b.press("Bash")
	b.see("CRATES: 42")
	b.press("Start context")
	b.see("You count things.")
	b.press("Files", "stock.txt")
	b.see("crates: 42")
}

func TestWhatAnAgentWritesStaysText(t *testing.T) {
	var fetched atomic.Int32
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fetched.Add(1) }))
	defer elsewhere.Close()
	markup := `<script>alert(1)</script><img src="` + elsewhere.URL + `/a" onerror="alert(2)">`
	p := harness.Up(t, script{Replies: []reply{
		{Tools: use("Bash", object{"command": "echo '" + markup + "' | tee page.html"})},
		{Text: markup + "\n\n![pixel](" + elsewhere.URL + "/b) [press](javascript:alert(3)) [me](/ui/login#code=x) &copy; The end."},
	}})
	id := p.StartAgent("writer", "Repeat "+markup, "--description", markup)
	b := signedIn(t, p, p.URL)
	b.see(markup)
	b.open("/sessions/" + id)
	b.see("© The end.")
	b.press("Bash")
	b.until("the markup is in the task, the call, its result and the reply", `markup => document.body.innerText.split(markup).length > 5`, markup)
	live, err := evaluate[int](b, `() => document.querySelectorAll("main :is(script, img, .markdown a[href*=alert], .markdown a[href*=login])").length`)
	require.NoError(t, err)
	assert.Zero(t, live)
	b.press("Files", "page.html")
	b.see(markup)
	assert.Zero(t, fetched.Load())
}

func TestAPersonSteersASession(t *testing.T) {
	never := make(chan struct{})
	defer close(never)
	question := object{"question": "Which colour?", "header": "Colour", "multiSelect": false, "options": []object{
		{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cool"},
	}}
	p := harness.Up(t,
		script{When: "Tidy up.", Replies: []reply{{Tools: use("Bash", object{"command": "touch tidied"})}, {Text: "I left it."}}},
		script{When: "Paint.", Replies: []reply{{Tools: use("AskUserQuestion", object{"questions": []object{question}})}, {Text: "Painted."}}},
		script{When: "Ramble.", Replies: []reply{{Text: "Once upon a time there was no end.", Hold: never}}},
		says("Still there?", "Here again."),
	)
	id := p.StartAgent("helper", "Tidy up.", "--approval-policy", `tool.name == "Bash"`)
	b := signedIn(t, p, p.URL)
	b.see("Needs you", "touch tidied")
	b.fill("Why you deny it", "Not today.")
	b.press("Deny")
	b.seeNo("Needs you")
	b.press("Watch")
	b.see("I left it.")
	assert.Contains(t, p.Recorded(id, "tool_result")[0], "Not today.")
	assert.NoFileExists(t, filepath.Join(p.Workspace(id), "tidied"))

	b.send("Paint.")
	b.press("Blue", "Answer")
	b.see("Painted.")
	assert.Contains(t, p.Recorded(id, "tool_result")[1], "Blue")

	b.send("Ramble.")
	b.see("Once")
	b.press("Interrupt")
	b.see("Idle")
	assert.Contains(t, p.Recorded(id, "error")[0], "interrupted")

	b.press("Stop")
	p.AwaitPhase(id, client.PhaseStopped)
	b.press("Resume")
	p.AwaitPhase(id, client.PhaseRunning)
	b.fill("Message", "Still there?")
	b.press("Stop")
	b.seeNo("Idle")
	b.send("Still there?")
	b.see("Here again.")
}

// flakyProxy stands before a server, and can drop every connection.
type flakyProxy struct {
	*httptest.Server
	down atomic.Bool
}

func newFlakyProxy(t *testing.T, serverURL string) *flakyProxy {
	target, err := url.Parse(serverURL)
	require.NoError(t, err)
	p, forward := new(flakyProxy), httputil.NewSingleHostReverseProxy(target)
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.down.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(p.Close)
	return p
}

func TestATranscriptHasNoGapAfterALostConnection(t *testing.T) {
	p := harness.Up(t, says("First.", "One."), says("Second.", "Two."), says("Third.", "Three."))
	id := p.StartAgent("counter", "First.")
	proxy := newFlakyProxy(t, p.URL)
	b := signedIn(t, p, proxy.URL)
	b.open("/sessions/" + id)
	b.see("One.")

	proxy.down.Store(true)
	proxy.CloseClientConnections()
	b.see("The connection is lost")
	p.Ctl("session", "send", id, "Second.", "-f").Succeed()
	b.fill("Message", "Third.")
	b.press("Send")
	b.see("502")
	proxy.down.Store(false)
	b.seeNo("The connection is lost")
	b.press("Send")
	b.until("each message is there once, in order", `want => document.querySelector(".transcript").innerText.split(/\s+/).join(" ").trim() === want`,
		"First. Start context One. Second. Two. Third. Three.")
}

// longSession returns the page of a session with 10,000 messages, of which the last ends "is done."
func longSession(t testing.TB, p *harness.Platform) string {
	session, err := p.API.CreateSession(t.Context(), nil, client.SessionCreate{Name: "long", ProjectID: harness.Project, Start: nullable.NewNullableWithValue(false)})
	require.NoError(t, err)
	p.SQL(`
		WITH counted AS (UPDATE sessions SET last_seq = 10000, delivered_seq = 10000, settled_seq = 10000 WHERE id = $1)
		INSERT INTO session_messages (session_id, seq, id, event_type, payload, reply_to)
		SELECT $1, n, 'm' || n, (ARRAY['assistant', 'user', 'tool_use', 'tool_result'])[n % 4 + 1], CASE n % 4
			WHEN 1 THEN 'Do step ' || n || '.'
			WHEN 2 THEN json_build_object('id', 'c' || n, 'name', 'Bash', 'input', json_build_object('command', 'make step' || n))::text
			WHEN 3 THEN json_build_object('tool_use_id', 'c' || n - 1, 'content', repeat(E'ok\n', 40))::text
			ELSE repeat(E'- A **point** about the work, with a [link](https://example.com).\n', n % 7 + 1) || E'\nStep ' || n || ' is done.'
		END, 0 FROM generate_series(1, 10000) n`, session.ID)
	return path.Join("/sessions", session.ID)
}

func TestALongTranscriptDrawsOnlyWhatIsInView(t *testing.T) {
	p := harness.New(t).Up("--no-control-plane")
	b := signedIn(t, p, p.URL)
	b.open(longSession(t, p))
	b.see("Step 10000 is done.")
	drawn, err := evaluate[int](b, `() => document.querySelectorAll(".entry").length`)
	require.NoError(t, err)
	assert.Less(t, drawn, 100)

	b.until("the transcript has the focus", `() => { document.querySelector(".transcript").focus(); return true }`)
	b.do(chromedp.KeyEvent(kb.Home))
	b.see("Do step 1.")
	b.do(chromedp.KeyEvent(kb.End))
	b.see("Step 10000 is done.")
	b.do(chromedp.KeyEvent(kb.Home))
	b.see("Do step 1.")
	b.press("Latest")
	b.see("Step 10000 is done.")
}

func BenchmarkLongTranscript(b *testing.B) {
	p := harness.New(b).Up("--no-control-plane")
	tab, page := signedIn(b, p, p.URL), longSession(b, p)
	for b.Loop() {
		tab.open(page)
		tab.see("Step 10000 is done.")
	}
	frames, err := evaluate[[]float64](tab, `async () => {
		const frames = [], next = () => new Promise(requestAnimationFrame)
		for (let before = await next(); frames.length < 300;) {
			document.querySelector(".transcript").scrollBy(0, -100)
			const now = await next()
			frames.push(now - before)
			before = now
		}
		return frames
	}`)
	require.NoError(b, err)
	slices.Sort(frames)
	b.ReportMetric(frames[len(frames)/2], "ms/frame")
	b.ReportMetric(frames[len(frames)*99/100], "ms/frame-p99")
}
