//go:build browser

package console

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/internal/gitops/gittest"
)

func TestAFleetIsManagedFromTheConsole(t *testing.T) {
	p := harness.New(t).Up("--no-control-plane")
	p.Ctl("create", "agent", "fixer", "--prompt", "Fix.", "--budget-usd", "5").Succeed()
	b := signedIn(t, p, p.URL)

	// An edit sends only what changed.
	b.press("fixer", "Edit")
	p.Ctl("update", "agent", "fixer", "--prompt", "Fix well.").Succeed()
	b.fill("Description", "Mends things")
	b.press("More settings")
	b.fill("Budget in US dollars", "")
	b.fill("Labels", "team=web\nurl=a=b")
	b.press("Save")
	b.see("Mends things")
	agent, err := p.API.GetAgent(t.Context(), harness.Project, "fixer")
	require.NoError(t, err)
	assert.Equal(t, "Fix well.", agent.Prompt)
	assert.Nil(t, agent.BudgetUSD)
	assert.EqualValues(t, map[string]string{"team": "web", "url": "a=b"}, agent.Labels)

	// A task is not lost when someone else starts the agent first.
	b.press("Start")
	b.fill("Task", "Mend the cart.")
	session := strings.TrimSpace(p.Ctl("start", "fixer", "-o", "name").Succeed())
	b.until("the page knows", `() => document.querySelector("main a.primary")?.innerText === "Watch"`)
	b.press("Start")
	b.see("Queued")
	assert.Contains(t, p.Recorded(session, "user"), "Mend the cart.")
	p.Ctl("delete", "session", session).Succeed()
	b.open("/projects/shop/agents/fixer")

	b.press("Inbox", "New message")
	b.fill("Message", "The cart is flaky.")
	b.press("Send")
	b.see("Unread")
	b.do(chromedp.KeyEvent("gf"))
	b.press("1 unread", "Mark as read")
	b.seeNo("Unread")

	b.press(harness.Project, "Members", "Add a member")
	b.fill("Username", "bob")
	b.choose("Role", "project:editor")
	b.press("Add")
	b.see("bob")
	assert.Regexp(t, `project:editor.*bob|bob.*project:editor`, p.Ctl("project", "role-bindings").Succeed())

	b.press("Schedules", "New schedule")
	b.fill("Name", "nightly")
	b.choose("Agent", "fixer")
	b.fill("When", "0 2 * * *")
	b.press("Create")
	b.see("Next, in your time", "2:00")
	b.press("Suspend")
	b.see("Suspended")
	schedule := b.path()
	b.press("Resume", "Run now")
	b.see("Conversation")
	b.open(schedule)
	b.see("Someone triggered it")
	b.press("Delete this schedule")
	b.see("No schedules yet")

	const secret = "ghp_not_for_any_page"
	b.press("Credentials", "New credential")
	b.fill("Name", "shop-github")
	b.choose("Provider", "github")
	b.fill("Secret", secret)
	b.press("Create", "Give to a project")
	b.choose("Project", harness.Project)
	b.fill("Agent", "fixer")
	b.press("Give")
	b.see("shop/fixer")
	b.until("the secret is nowhere", `secret => !(document.documentElement.outerHTML + JSON.stringify([localStorage, sessionStorage])).includes(secret)`, secret)
	b.press("Take away")
	b.seeNo("shop/fixer")

	repo := gittest.New(t)
	repo.Commit(gittest.Files{"fleet/kustomization.yaml": "resources: [lead.yaml]", "fleet/lead.yaml": "{kind: Agent, name: lead, prompt: Lead the team.}"})
	b.press("Applications", "New application")
	b.fill("Name", "fleet")
	b.fill("Repository", repo.Serve(""))
	b.fill("Path", "fleet")
	b.fill("Project", harness.Project)
	b.press("Create", "Sync")
	b.see("Succeeded")
	repo.Commit(gittest.Files{"fleet/lead.yaml": "{kind: Agent, name: lead, prompt: Steer the team.}"})
	b.press("Refresh")
	b.see("Out of sync", "Steer the team.")
	assert.Contains(t, b.text("del"), "Lead the team.")

	b.press("Audit log")
	b.fill("Search people and actions", "createcred")
	b.seeNo("syncApplication")
	b.see("createCredential")
}
