package fleet_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/handlers"
	"github.com/ambient-fleet/ambient/internal/fleet"
	"github.com/ambient-fleet/ambient/internal/fleet/manifest"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

const everyField = `
kind: Agent
name: lead
project: shop
display_name: Lead
description: Leads.
prompt: "Lead <well>.\r\n"
parent_agent: fixer
wake_on_inbox: false
repo_url: https://example.com/shop.git
workflow_id: review
llm_model: claude-haiku-4-5
llm_temperature: 0
llm_max_tokens: 100
inactivity_timeout: 0
stop_on_run_finished: true
trust_repository: true
bot_account_name: bot
approval_policy: tool.name == "Bash"
budget_usd: 0.1
budget_period: day
resource_overrides: {cpu: 1.50, memory: 1Gi, big: 9007199254740993}
environment_variables: {PORT: 8080}
labels: {v: 1.10, empty: ""}
annotations: {a.b/c: "<d>"}
inbox: [{from_agent: fixer, body: Hello.}]`

func TestAFleetAppliesInAnyOrderAndThenIsUnchanged(t *testing.T) {
	w := newWorld(t)
	documents := []string{
		"{kind: Project, name: shop, mcp_servers: {docs: {command: docs, args: [--port, 80]}}}",
		everyField,
		"{kind: Agent, name: fixer, parent_agent: lead, llm_max_tokens: 0}",
		"{kind: Credential, name: key, provider: anthropic, token: $TOKEN}",
		"{kind: Credential, name: deploy, provider: ssh, url: 'ssh://git.example.com'}",
		"{kind: RoleBinding, role: 'project:viewer', scope: project, scope_id: shop, user_id: bob}",
		"{kind: RoleBinding, role: 'project:viewer', scope: project, user: bob}",
		"{kind: RoleBinding, role: 'project:owner', scope: project, user: alice}",
		"{kind: RoleBinding, role: 'credential:owner', scope: credential, scope_id: key, user: alice}",
		"{kind: RoleBinding, role: 'agent:operator', scope: agent, scope_id: lead, user_id: carol}",
		"{kind: RoleBinding, scope: credential, credential: key}",
		"{kind: RoleBinding, scope: credential, credential: key, agent: lead}",
		"{kind: ScheduledSession, name: nightly, agent: lead, schedule: '0 2 * * *', enabled: false, runner_type: claude-code, timeout: 0, budget_usd: 0}",
	}
	shuffled := func(seed uint64) []string {
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(documents), func(i, j int) { documents[i], documents[j] = documents[j], documents[i] })
		return documents
	}
	assert.Len(t, w.apply(shuffled(1)...), len(documents)-1)
	w.settled(shuffled(2)...)

	lead := w.agent("lead")
	assert.Equal(t, w.agent("fixer").ID, lead.ParentAgentID)
	assert.Equal(t, wire.StringMap{"v": "1.10", "empty": ""}, lead.Labels)
	assert.Equal(t, `{"big":9007199254740993,"cpu":1.5,"memory":"1Gi"}`, string(lead.ResourceOverrides)) //nolint:testifylint // JSONEq would round the large number.
	assert.True(t, lead.LLMTemperatureSet)
	for name, field := range manifest.SchemaOf(fleet.Agent).Fields {
		if !field.ReadOnly && field.StandsFor == "" && field.Ref == "" && name != "project_id" && name != "parent_agent_id" {
			assert.Contains(t, everyField, "\n"+name+":")
		}
	}
}

func TestApplyLeavesAloneWhatIsOmitted(t *testing.T) {
	w := newWorld(t)
	w.apply(shop, "{kind: Agent, name: lead, prompt: Old., description: Stays., labels: {a: 1, b: 2}}")
	changed := "{kind: Agent, name: lead, prompt: New., description: '', labels: {b: 3}}"
	assert.Equal(t, []fleet.Change{{Field: "labels.b", Live: "2", Desired: "3"}, {Field: "prompt", Live: "Old.", Desired: "New."}},
		w.try(fleet.Choices{}, changed)["lead"].Diff)
	assert.Equal(t, "Stays.", w.agent("lead").Description)
	assert.Equal(t, wire.StringMap{"a": "1", "b": "3"}, w.agent("lead").Labels)
	w.settled(changed)
}

func TestASeedIsSentOnceEvenAfterItWasRead(t *testing.T) {
	w := newWorld(t)
	lead := "{kind: Agent, name: lead, inbox: [{from_name: ops, body: One.}, {from_name: ops, body: One.}, {body: Two.}]}"
	w.apply(shop, lead)
	_, err := w.alice.StartAgent(t.Context(), "shop", "lead", client.AgentStart{})
	require.NoError(t, err)
	w.settled(lead)
	assert.Equal(t, statuses{"lead": fleet.Configured}, w.apply("{kind: Agent, name: lead, inbox: [{from_name: dev, body: One.}]}"))
	inbox, err := w.alice.ListInboxMessages(t.Context(), "shop", "lead", nil)
	require.NoError(t, err)
	assert.EqualValues(t, 3, inbox.Total)
}

func TestATokenIsComparedAndNeverShown(t *testing.T) {
	w := newWorld(t)
	key := "{kind: Credential, name: key, provider: github, token: '${TOKEN}'}"
	assert.NotContains(t, fmt.Sprint(w.try(fleet.Choices{}, key)), w.token)
	w.settled(key)
	w.token = "second$secret"
	result := w.try(fleet.Choices{}, key)["key"]
	assert.Equal(t, fleet.Configured, result.Status)
	assert.NotContains(t, fmt.Sprint(result), w.token)
	w.settled("{kind: Credential, name: key, provider: github, token: second$$secret}")
}

func TestFaultsAreFoundBeforeAnyWrite(t *testing.T) {
	w := newWorld(t)
	w.apply("{kind: Credential, name: key, provider: github}")
	w.writes.Store(0)
	const application = "{kind: Application, name: a, source_repo_url: 'https://example.com/f.git', destination_project: shop, "
	for document, want := range map[string]string{
		"{kind: Credential, name: a, provider: github, token: $UNSET}":           "f.yaml:3: token: the variable UNSET is unset",
		"{kind: Credential, name: a, provider: github, token: pa$sword}":         "token: it names a variable that is unset",
		"{kind: Credential, name: a, provider: github, url: example.com}":        "url: it must be like",
		"{kind: Credential, name: key, provider: jira}":                          "provider: it cannot change",
		"{kind: Project, name: shop, prompt: Other.}":                            "f.yaml:1 describes Project \"shop\" too",
		"{kind: Agent, name: a, parent_agent: nobody}":                           `f.yaml:3: parent_agent_id: there is no agent "nobody" in project shop`,
		"{kind: Agent, name: a, project: other}":                                 `there is no project "other"`,
		"{kind: Agent, name: a, project: ..}":                                    "cannot be a project's name",
		"{kind: Agent, name: a, repo_url: --upload-pack=x}":                      "f.yaml:3: repo_url:",
		"{kind: Agent, name: a, environment_variables: {'A=B': c}}":              "environment_variables.A…:",
		"{kind: Credential, name: a, provider: ssh, url: 'https://example.com'}": "url: it must be like ssh://",
		"{kind: Credential, name: a, provider: jira, url: 'ssh://example.com'}":  "url: it must be like https://",
		application + "source_path: ., sync_options: Foo=1}":                     `f.yaml:3: sync_options: it has no option "Foo=1"`,
		application + "source_path: ../up}":                                      "f.yaml:3: source_path: it must be a directory inside",
		"{kind: Agent, name: a, inbox: [{from_agent: nobody, body: x}]}":         `inbox: there is no agent "nobody"`,
		"{kind: ScheduledSession, name: a, schedule: 0 0 30 2 *}":                "f.yaml:3: schedule",
		"{kind: ScheduledSession, name: a, schedule: '@daily', timezone: Paris}": "f.yaml:3: timezone",
		"{kind: RoleBinding, role: 'project:veiwer', scope: project, user: bob}": "did you mean project:viewer?",
		"{kind: RoleBinding, role: r, scope: project}":                           "user_id: it is missing",
		"{kind: RoleBinding, role: r, scope: agent, user: bob}":                  "scope_id: it is missing",
		"{kind: RoleBinding, role: r, scope: project, user: bob, agent: lead}":   "agent_id: leave it out",
		"{kind: RoleBinding, scope: credential, credential: nothing}":            `there is no credential "nothing"`,
	} {
		plan, err := w.plan(shop, document)
		if err == nil {
			for _, item := range plan.Items {
				err = manifest.Join([]error{err, item.Err})
			}
		}
		assert.ErrorContains(t, err, want, document)
	}
	assert.Zero(t, w.writes.Load())
}

func TestARateLimitIsWaitedOut(t *testing.T) {
	w := newWorld(t, func(config *handlers.Config) { config.Limits.Rate = 10 })
	documents := []string{shop}
	for i := range 20 {
		documents = append(documents, fmt.Sprintf("{kind: Agent, name: a%d}", i))
	}
	assert.Len(t, w.apply(documents...), len(documents))
}

func TestAMistypedSecretIsNotEchoed(t *testing.T) {
	for _, slip := range []string{
		"token:s3cret", "token=s3cret", "token s3cret", "token:\u00a0s3cret", "token: *s3cret", "token: !s3cret x", "token: {s3cret}",
		"token:s3cret, token:s3cret", "token:s3cret, spec: {token:s3cret}", "environment_variables: {KEY=s3cret}",
	} {
		for _, start := range []string{"{kind: Credential, name: a, provider: github, ", "{kind: Agent, name: a, "} {
			manifests, err := new(manifest.Reader).Read("f.yaml", strings.NewReader(start+slip+"}"))
			if err == nil {
				err = fleet.Check(manifests)
			}
			require.Error(t, err, start+slip)
			assert.NotContains(t, err.Error(), "s3cret", start+slip)
		}
	}
}
