package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/e2e/scenario"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/record"
)

const (
	deploy       = "echo deployed | tee -a deploys"
	deployPolicy = `tool.name == "Bash" && tool.input.command.contains("deploys")`
)

// gated is a session whose deploys need a person.
type gated struct {
	*harness.Platform

	t  *testing.T
	id string
}

func startGated(t *testing.T, flags ...string) gated {
	t.Helper()
	p := harness.New(t, answer("", "Ready."), shell("Deploy.", deploy), shell("has now approved it", deploy)).Up(flags...)
	p.Ctl("update", "project", harness.Project, "--approval-policy", deployPolicy).Succeed()
	g := gated{p, t, p.StartAgent("deployer", "Get ready.")}
	p.Ctl("session", "events", g.id).Succeed()
	return g
}

func (g gated) pending() []client.Approval {
	g.t.Helper()
	list, err := g.API.ListApprovals(g.t.Context(), &client.ListApprovalsParams{SessionID: &g.id, Status: new(client.ApprovalStatusPending)})
	require.NoError(g.t, err)
	return list.Items
}

func (g gated) awaitApproval() string {
	g.t.Helper()
	var pending []client.Approval
	harness.Eventually(g.t, "a call waits", func() bool { pending = g.pending(); return len(pending) > 0 })
	require.Len(g.t, pending, 1)
	return pending[0].ID
}

// send gives the agent a task that needs an approval, and returns that with the command that follows the run.
func (g gated) send(task string) (run *harness.Process, approval string) {
	g.t.Helper()
	run = g.Ctl("session", "send", g.id, task, "-f")
	return run, run.Await(`acpctl approve (\w+)`)[1]
}

func (g gated) assertDeploys(want int) {
	g.t.Helper()
	lines, _ := os.ReadFile(filepath.Join(g.Workspace(g.id), "deploys")) // there is none before the first
	assert.Equal(g.t, want, strings.Count(string(lines), "\n"), "how often the command has run")
}

func (g gated) awaitNoRunner() {
	g.t.Helper()
	harness.Eventually(g.t, "it waits with no process", func() bool {
		return g.Session(g.id).WaitingFor == "approval" && len(harness.ProcessesIn(g.t, g.Data)) == 0
	})
}

// resumeInAGUI has the real client answer an interrupt once the session is in a phase, and returns what it made of the runs.
func (g gated) resumeInAGUI(task string, phase client.Phase, payload string) string {
	g.t.Helper()
	script := filepath.Join(harness.NodePackages(g.t, "e2e/agui"), "resume.mjs")
	environ := append(os.Environ(), "AMBIENT_TOKEN="+g.Token)
	return harness.Start(g.t, environ, "", "node", script, g.URL+sdk.BasePath+"/sessions/"+g.id, task, string(phase), payload).Succeed()
}

func askColour() scriptedmodel.Script {
	return scenario.Calls("Paint.", scriptedmodel.ToolCall{Name: record.AskTool, Input: scenario.Input{"questions": []scenario.Input{{
		"question": "Which colour?", "header": "Colour", "multiSelect": false,
		"options": []scenario.Input{{"label": "Red", "description": "Warm"}, {"label": "Teal", "description": "Cool"}},
	}}}})
}

func lastResult(model *scriptedmodel.Server) string {
	results := lastRequest(model).ToolResults()
	return results[len(results)-1].Content.Text()
}

func TestAGatedCommandRunsOnceAndOnlyIfApproved(t *testing.T) {
	t.Parallel()
	g := startGated(t)
	runner := g.Runner()

	// Approved twice.
	run, approval := g.send("Deploy.")
	assert.Regexp(t, approval+` +pending +Bash +echo deployed`, g.Ctl("get", "approvals").Succeed())
	g.assertDeploys(0)
	g.Ctl("approve", approval).Succeed()
	g.Ctl("approve", approval).Succeed()
	assert.Contains(t, run.Succeed(), "→ deployed\nDone.\n")
	g.assertDeploys(1)

	// Denied.
	run, approval = g.send("Deploy.")
	g.Ctl("deny", approval, "Not on a Friday.").Succeed()
	assert.NotZero(t, g.Ctl("approve", approval).Wait())
	run.Succeed()
	assert.Contains(t, lastResult(g.Model), "Not on a Friday.")
	g.assertDeploys(1)

	// Withdrawn by an interrupt.
	run, approval = g.send("Deploy.")
	g.Ctl("session", "interrupt", g.id).Succeed()
	run.Wait()
	harness.Eventually(t, "nothing waits", func() bool { return len(g.pending()) == 0 })
	late := g.Ctl("approve", approval)
	assert.NotZero(t, late.Wait())
	assert.Contains(t, late.Stderr.String(), "withdrawn")
	g.assertDeploys(1)

	// Resumed by an AG-UI client.
	assert.Equal(t, "interrupt: tool_call\nuser: Deploy.\ncall: {\"command\":\""+deploy+"\"}\ntool: deployed\nassistant: Done.\nsuccess\n",
		g.resumeInAGUI("Deploy.", client.PhaseRunning, `{"approved": true}`))
	g.assertDeploys(2)

	// On a terminal.
	g.Model.Add(scriptedmodel.Script{When: "Paint and ship.", Replies: []scriptedmodel.Reply{
		askColour().Replies[0], shell("", deploy+" #1").Replies[0], shell("", deploy+" #2").Replies[0], shell("", deploy+" #3").Replies[0], {Text: "Done."},
	}})
	screen := g.CtlOnTerminal("run", "deployer", "Paint and ship.")
	screen.Await(`(?s)Which colour\?.*2\. Teal: Cool.*Your answer\?`)
	screen.Type("2")
	screen.Await(`│ ` + strings.ReplaceAll(deploy, "|", `\|`) + ` #1\s+Allow it\?`)
	screen.Type("maybe")
	screen.Type("no, use staging")
	screen.Await(`#2\s+Allow it\?`)
	g.Ctl("deny", g.awaitApproval()).Succeed()
	screen.Await(`(?s)no longer waits for you.*#3\s+Allow it\?`)
	g.assertDeploys(2)
	screen.Type("y")
	screen.Succeed()
	assert.Regexp(t, `(?s)Which colour\?\W+Teal.*use staging`, string(lastRequest(g.Model).Body))
	g.assertDeploys(3)

	// Expired.
	g.Ctl("update", "project", harness.Project, "--approval-timeout", "1").Succeed()
	run, approval = g.send("Deploy.")
	run.Succeed()
	assert.Contains(t, lastResult(g.Model), "nobody gave it in time")
	assert.NotZero(t, g.Ctl("approve", approval).Wait())
	g.assertDeploys(3)

	// A subagent's call still waits when its parent's turn is over.
	g.Ctl("update", "project", harness.Project, "--approval-timeout", "0").Succeed()
	g.Model.Add(scenario.Calls("Delegate.", scriptedmodel.ToolCall{
		Name: "Agent", Input: scenario.Input{"description": "Ship", "prompt": "Deploy.", "run_in_background": true},
	}))
	g.Ctl("session", "send", g.id, "Delegate.", "-f").Succeed()
	g.Ctl("approve", g.awaitApproval()).Succeed()
	harness.Eventually(t, "the agent is idle", func() bool { return !g.Session(g.id).IdleSince.IsZero() })
	g.assertDeploys(4)
	assert.Equal(t, runner, g.Runner())
}

func TestAnApprovalWaitsWithNoRunner(t *testing.T) {
	t.Parallel()
	g := startGated(t)

	// The whole platform is killed. After the decision the agent deploys twice, and the approval covers only the first.
	g.Model.Add(scenario.Calls("has now approved it", scenario.Bash(deploy), scenario.Bash(deploy)))
	run, approval := g.send("Deploy.")
	g.Server.Stop(syscall.SIGKILL)
	harness.Eventually(t, "nothing runs", func() bool { return len(harness.ProcessesIn(t, g.Data)) == 0 })
	g.Start(g.SameAddresses()...)
	g.awaitNoRunner()
	assert.Contains(t, g.Ctl("describe", "session", g.id).Succeed(), "WaitingForApproval")
	g.assertDeploys(0)
	g.Ctl("approve", approval).Succeed()
	again := g.awaitApproval()
	g.assertDeploys(1)

	// The platform is stopped, and the answer is no. The agent tries all the same, as it will after an expiry.
	g.Model.Add(shell("so it did not run", deploy))
	g.Server.Stop(syscall.SIGTERM)
	g.Start(append(g.SameAddresses(), "--approval-linger", "1s")...)
	g.awaitNoRunner()
	g.Ctl("deny", again, "Once is enough.").Succeed()
	run.Succeed()
	assert.Contains(t, lastRequest(g.Model).LastUserText(), "Once is enough.")
	assert.Contains(t, lastResult(g.Model), "A person denied this call")
	g.assertDeploys(1)

	// The runner lingers and is given up, and an AG-UI client resumes.
	g.Model.Add(shell("has now approved it", deploy))
	assert.Regexp(t, `(?s)^interrupt: tool_call\nuser: Deploy\.\n.*tool: deployed\nassistant: Done\.\nsuccess\n$`, g.resumeInAGUI("Deploy.", client.PhasePending, `{"approved": true}`))
	g.assertDeploys(2)

	// A question waits in the same way.
	g.Model.Add(askColour())
	run, approval = g.send("Paint.")
	g.awaitNoRunner()
	g.Ctl("approve", approval, "Mauve").Succeed()
	run.Succeed()
	assert.Contains(t, lastRequest(g.Model).LastUserText(), "Which colour?\nThe answer is: Mauve")

	// Nobody decides.
	g.Ctl("update", "project", harness.Project, "--approval-timeout", "4").Succeed()
	run, _ = g.send("Deploy.")
	run.Succeed()
	assert.Contains(t, lastResult(g.Model), "nobody gave it in time")
	g.assertDeploys(2)
	assert.Zero(t, g.Session(g.id).CrashCount)
}
