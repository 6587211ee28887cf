//go:build browser

package console

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/gitops/gittest"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
)

var screenshots = flag.String("screenshots", "", "a directory in which to save a picture of every page")

var looks = []struct {
	name, scheme  string
	width, height int64
}{{"light", "light", 1280, 800}, {"dark", "dark", 1280, 800}, {"narrow", "light", 390, 800}}

// checkAccessibility fails the test for whatever axe finds serious or critical.
func (b *browser) checkAccessibility() {
	b.t.Helper()
	if loaded, _ := evaluate[bool](b, `() => "axe" in window`); !loaded {
		axe, err := os.ReadFile(filepath.Join(harness.NodePackages(b.t, "e2e/console"), "node_modules", "axe-core", "axe.min.js"))
		require.NoError(b.t, err)
		_, err = chromedp.Run(b.ctx, chromedp.Evaluate[bool](string(axe)+";true"))
		require.NoError(b.t, err)
	}
	found, err := evaluate[[]string](b, `async () => (await axe.run({resultTypes: ["violations"], preload: false})).violations
		.filter(({impact}) => impact === "serious" || impact === "critical")
		.map(({id, nodes: [first]}) => id + ": " + first.html + " " + first.failureSummary)`)
	require.NoError(b.t, err)
	assert.Empty(b.t, found, b.path())
}

// inspect checks the page in each look, once it shows the texts.
func (b *browser) inspect(name string, texts ...string) {
	b.t.Helper()
	b.see(texts...)
	b.seeNo("Loading…")
	for _, look := range looks {
		b.do(chromedp.EmulateViewport(look.width, look.height))
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
			{Name: "prefers-color-scheme", Value: look.scheme}, {Name: "prefers-reduced-motion", Value: "reduce"},
		}})
		require.NoError(b.t, err)
		b.checkAccessibility()
		fits, err := evaluate[bool](b, `() => [...document.querySelectorAll("html, main, dialog")].every(box => box.scrollWidth <= box.clientWidth)`)
		require.NoError(b.t, err)
		assert.True(b.t, fits, "%s is too wide when %s", name, look.name)
		if *screenshots != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
			require.NoError(b.t, err)
			require.NoError(b.t, os.WriteFile(filepath.Join(*screenshots, name+"."+look.name+".png"), picture, 0o644))
		}
	}
}

func (b *browser) visit(name, path string, texts ...string) {
	b.t.Helper()
	b.open(path)
	b.inspect(name, texts...)
}

func TestEmptyPagesSayWhatToDoNext(t *testing.T) {
	p := harness.New(t)
	p.Start("--no-control-plane")
	newBrowser(t, p.URL).visit("login", "/", "acpctl console")
	b := signedIn(t, p, p.URL)
	b.inspect("empty-fleet", "No projects yet")
	b.visit("empty-sessions", "/sessions", "No sessions yet")
	b.visit("empty-applications", "/applications", "No applications yet")
	b.visit("empty-credentials", "/credentials", "No credentials yet")
	b.visit("empty-spend", "/spend", "Nothing spent")
	b.visit("empty-audit", "/audit?outcome=refused", "No events")
	b.visit("no-page", "/nowhere", "no such page")
	b.visit("no-session", "/sessions/missing", "missing")

	p.Ctl("create", "project", "shop").Succeed()
	b.visit("empty-project", "/projects/shop", "No agents yet")
	b.visit("empty-schedules", "/projects/shop/schedules", "No schedules yet")
	p.Ctl("create", "agent", "fixer", "-p", "shop").Succeed()
	b.visit("empty-agent", "/projects/shop/agents/fixer", "It has not run yet")
	b.visit("empty-inbox", "/projects/shop/agents/fixer/inbox", "The inbox is empty")
	session := "/sessions/" + strings.TrimSpace(p.Ctl("create", "session", "scratch", "-p", "shop", "--start=false", "-o", "name").Succeed())
	b.visit("empty-session", session, "Nothing has been said")
	b.visit("empty-files", session+"/files", "not running")
}

func TestFullPagesAreAccessibleAndFit(t *testing.T) {
	never := make(chan struct{})
	defer close(never)
	p := harness.Up(t, append(harness.DemoScripts(t),
		script{When: "Release", Replies: []reply{{Text: "The tests pass, so I will publish the tag.", Tools: use("Bash", object{"command": "git push origin v2.4.0"})}}},
		script{When: "Review", Replies: []reply{{Text: "Reading the change now.", Hold: never}}},
		script{When: "Triage", Replies: []reply{{Error: &scriptedmodel.Error{Status: 400, Message: "Your credit balance is too low."}}}},
		says("What changed", "One line of `slug.sh`:\n\n| Input | Before | After |\n|---|---|---|\n| `Hello World` | `Hello-World` | `hello-world` |"),
	)...)
	fixer := p.StartAgent("fixer", harness.DemoTask, "--repo-url", p.DemoRepository(), "--description", "Fixes failing tests",
		"--prompt", "You fix failing tests.\n\n- Run them first.\n- Change as little as you can.", "--label", "team=web", "--budget-usd", "50")
	p.Ctl("session", "events", fixer).Succeed()
	p.Ctl("session", "send", fixer, "What changed for users?", "-f").Succeed()
	releaser := p.StartAgent("releaser", "Release 2.4.0.", "--description", "Tags and publishes releases", "--approval-policy", `tool.name == "Bash"`)
	p.Ctl("create", "agent", "reviewer", "--description", "Reviews every pull request").Succeed()
	triager := p.StartAgent("triager", "Triage new issues.", "--description", "Labels and routes new issues", "--stop-on-run-finished")
	p.AwaitPhase(triager, client.PhaseFailed)
	p.Ctl("create", "agent", "scribe", "--description", "Keeps the manual current").Succeed()
	p.Ctl("inbox", "send", "scribe", "Slugs are **lower case** now. Please update the manual.").Succeed()
	p.Ctl("create", "role-binding", "--role", "project:editor", "--scope", "project", "--project", "shop", "--user", "bob").Succeed()
	p.Ctl("create", "scheduled-session", "nightly", "--agent", "reviewer", "--schedule", "0 2 1 1 *", "--timezone", "Europe/Paris", "--prompt", "Review the open pull requests.").Succeed()
	p.Ctl("scheduled-session", "trigger", "nightly").Succeed()
	credential := p.Credential("shop", "webhook", "http://127.0.0.1:1/hook", "--description", "Tells the team's channel")
	repo := gittest.New(t)
	repo.Commit(gittest.Files{"fleet/kustomization.yaml": "resources: [lead.yaml]", "fleet/lead.yaml": "{kind: Agent, name: lead, description: Plans the work, prompt: Lead the team.}"})
	p.Ctl("create", "application", "shop-fleet", "--repo", repo.Serve(""), "--path", "fleet", "--project", "shop").Succeed()
	p.Ctl("sync", "application", "shop-fleet").Succeed()
	repo.Commit(gittest.Files{"fleet/lead.yaml": "{kind: Agent, name: lead, description: Plans the work, prompt: Steer the team.}"})
	p.Ctl("refresh", "application", "shop-fleet").Succeed()
	p.SQL(`INSERT INTO model_calls (session_id, key, model, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, long_cache_write_tokens, web_searches, cost_usd, created_at)
		SELECT id, day::text, llm_model, 90000, 8000, 0, 0, 0, 0, abs(hashtext(prompt || day) % 400) / 100.0, now() - day * interval '1 day' FROM sessions, generate_series(1, 26) day`)

	b := signedIn(t, p, p.URL)
	b.inspect("fleet", "Needs you", "git push", "Working", "1 unread", "Credit balance")
	b.visit("session", "/sessions/"+fixer, "hello-world")
	b.visit("session-approval", "/sessions/"+releaser, "wants to use Bash")
	b.visit("session-failed", "/sessions/"+triager, "Credit balance")
	b.visit("session-details", "/sessions/"+triager+"/details", "History")
	b.visit("session-files", "/sessions/"+fixer+"/files", "slug.sh")
	b.press("slug.sh")
	b.inspect("session-file", "a-z")
	b.visit("sessions", "/sessions", "Release 2.4.0.")
	b.visit("project", "/projects/shop", "scribe")
	b.visit("project-members", "/projects/shop/members", "bob")
	b.visit("project-settings", "/projects/shop/settings", "No cap")
	b.visit("schedules", "/projects/shop/schedules", "nightly")
	b.visit("schedule", "/projects/shop/schedules/nightly", "Someone triggered it")
	b.visit("agent", "/projects/shop/agents/fixer", harness.DemoTask)
	b.visit("inbox", "/projects/shop/agents/scribe/inbox", "lower case")
	b.visit("agent-settings", "/projects/shop/agents/fixer/settings", "team=web")
	b.press("Edit", "More settings")
	b.inspect("agent-form", "Approval policy")
	b.visit("applications", "/applications", "shop-fleet")
	b.visit("application", "/applications/shop-fleet", "Steer the team.")
	b.visit("credentials", "/credentials", "webhook")
	b.visit("credential", "/credentials/"+credential, "Every agent of shop")
	b.visit("spend", "/spend", "shop/fixer")
	b.visit("audit", "/audit", "createAgent")
	b.visit("api", "/api", "List sessions")
	b.visit("api-operation", "/api/startAgent", "agent:start", "session.phase")
}
