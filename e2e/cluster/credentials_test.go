//go:build cluster

package cluster

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ambient-fleet/ambient/e2e/cluster/fixture/providers"
	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/e2e/scenario"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/providertest"
)

// fake is a provider in the fixture's pod, with the credential that is stored for it.
type fake struct {
	providers.Fake

	credentialID string
}

func (f *fake) call(t testing.TB, method, name string) *fake {
	t.Helper()
	require.NoError(t, json.Unmarshal(callFixture(t, method, "/providers/"+name, ""), &f.Fake))
	return f
}

func (f *fake) now(t testing.TB) *fake { return f.call(t, http.MethodGet, f.ID) }
func (f *fake) repoURL() string        { return f.URL + "/" + providers.Repo + ".git" }

// bind stores a credential, binds it to the project, and returns its id.
func (p *project) bind(provider, secret string, flags ...string) string {
	p.t.Helper()
	var created struct{ ID string }
	create := append([]string{"credential", "create", p.name + "-" + provider, "--provider", provider, "--token-file", "-", "-o", "json"}, flags...)
	require.NoError(p.t, json.Unmarshal([]byte(p.CtlWith(secret, create...).Succeed()), &created))
	p.Ctl("credential", "bind", created.ID, "--project", p.name).Succeed()
	return created.ID
}

func (p *project) bindFake(provider string, flags ...string) *fake {
	p.t.Helper()
	f := new(fake).call(p.t, http.MethodPost, provider)
	f.credentialID = p.bind(provider, f.Credential, append(flags, "--url", f.URL)...)
	return f
}

func (p *project) rotate(f *fake) (oldToken string) {
	p.t.Helper()
	oldToken = f.Token
	p.CtlWith(f.call(p.t, http.MethodPut, f.ID).Credential, "credential", "update", f.credentialID, "--token-file", "-").Succeed()
	return oldToken
}

// bindCluster binds a kubeconfig of this very cluster, which may read pods and write ConfigMaps beside the fixture.
func (p *project) bindCluster() (token string) {
	p.t.Helper()
	run := func(command string) string {
		printed, err := kubectl("", append(strings.Fields(command), "-n", outside)...)
		require.NoError(p.t, err)
		return printed
	}
	run("create serviceaccount deployer")
	run("create role deployer --verb=get,list,create,patch --resource=pods,pods/log,configmaps")
	run("create rolebinding deployer --role=deployer --serviceaccount=" + outside + ":deployer")
	token = run("create token deployer")
	authority, err := json.Marshal([]byte(run(`get configmap kube-root-ca.crt -o jsonpath={.data.ca\.crt}`)))
	require.NoError(p.t, err)
	p.bind("kubeconfig", fmt.Sprintf(`current-context: c
contexts: [{name: c, context: {cluster: c, user: u, namespace: %s}}]
clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %s}}]
users: [{name: u, user: {token: %s}}]`, outside, kubernetesURL, authority, token))
	return token
}

// assertKeptNowhere looks in a running session's pod spec, record and export, and in its and the platform's logs.
func (p *project) assertKeptNowhere(id string, secrets ...string) {
	p.t.Helper()
	read := func(args ...string) string {
		printed, err := kubectl("", args...)
		require.NoError(p.t, err)
		return printed
	}
	pod := p.pod(id).Name
	for place, text := range map[string]string{
		"the pod":             read("get", "pod", "-n", p.namespace, pod, "-o", "json"),
		"the pod's logs":      read("logs", "-n", p.namespace, pod, "--all-containers"),
		"the platform's logs": read("logs", "-n", platform, "-l", "app.kubernetes.io/name", "--tail=-1"),
		"the record":          p.Ctl("session", "messages", id, "-o", "json").Succeed(),
		"the export":          p.Ctl("session", "export", id).Succeed(),
	} {
		require.NotEmpty(p.t, text, place)
		for i, secret := range append(secrets, modelKey) {
			assert.Zero(p.t, strings.Count(text, secret), "secret %d is in %s", i, place)
		}
	}
}

func TestAgentWorksWithEachProviderThroughItsSidecar(t *testing.T) {
	t.Parallel()
	p := newProject(t, "providers")
	github, gitlab, jira, drive := p.bindFake("github"), p.bindFake("gitlab"), p.bindFake("jira", "--email", providers.Email), p.bindFake("google")
	clusterToken, firstToken := p.bindCluster(), github.Token
	id := p.running("fixer", "--repo-url", github.repoURL())
	pod := p.pod(id)
	assert.ElementsMatch(t, []string{"model-gateway", "github-mcp", "gitlab-mcp", "jira-mcp", "google-mcp", "kubeconfig-mcp"}, sidecarsOf(pod))
	type input = scenario.Input

	t.Run("clones, and cannot push", func(t *testing.T) {
		results := p.perform(t, id, scenario.Bash("cat price"), scenario.Bash("git clone -q "+gitlab.repoURL()+" /tmp/other && cat /tmp/other/price"),
			scenario.Bash("echo 12 >price && git commit -qam Cheaper && git push origin HEAD:cheaper"))
		assert.Equal(t, []string{"15", "15"}, results[:2])
		assert.Contains(t, results[2], "mcp__github__push_files")
	})
	for _, forge := range []*fake{github, gitlab} {
		t.Run("opens a pull request on "+forge.Provider, func(t *testing.T) {
			results := p.perform(t, id, scenario.PullRequest(forge.Provider, providers.Repo)...)
			assert.Equal(t, []providertest.Issue{{Number: 1, Title: "Lower the price", Head: "cheaper", Base: "main"}}, forge.now(t).PullRequests, results)
			assert.Equal(t, []string{forge.Token}, forge.Shown)
		})
	}
	t.Run("uses Jira and Drive", func(t *testing.T) {
		results := p.perform(t, id,
			scenario.Tool("jira", "search", input{"jql": "project = SHOP"}), scenario.Tool("google", "search", input{"query": "Hats"}),
			scenario.Tool("google", "read", input{"id": drive.Item}), scenario.Tool("jira", "transition", input{"key": jira.Item, "name": "Done"}))
		assert.Regexp(t, `(?s)Hats cost too much.*\|.*Pricing.*\|.*Hats should cost 12`, strings.Join(results, "|"))
		assert.Equal(t, "Done", jira.now(t).Issues[0].Status)
	})
	t.Run("uses the cluster, with its kubeconfig's rights", func(t *testing.T) {
		results := p.perform(t, id,
			scenario.Tool("kubeconfig", "apply", input{"manifest": "{apiVersion: v1, kind: ConfigMap, metadata: {name: prices}, data: {hat: twelve}}"}),
			scenario.Tool("kubeconfig", "get", input{"kind": "ConfigMap", "name": "prices"}),
			scenario.Tool("kubeconfig", "list", input{"kind": "Pod", "selector": "app=fixture"}),
			scenario.Tool("kubeconfig", "logs", input{"pod": "fixture"}),
			scenario.Tool("kubeconfig", "list", input{"kind": "Pod", "namespace": platform}))
		for i, want := range []string{"Applied ConfigMap prices", "twelve", "Running", "the fixture is serving", "forbidden"} {
			assert.Contains(t, results[i], want)
		}
		prices, err := kube.CoreV1().ConfigMaps(outside).Get(t.Context(), "prices", metav1.GetOptions{})
		require.NoError(t, err)
		assert.Equal(t, map[string]string{"hat": "twelve"}, prices.Data)
	})
	t.Run("follows a rotation", func(t *testing.T) {
		p.rotate(github)
		results := p.perform(t, id, scenario.Tool("github", "get_file", input{"repo": providers.Repo, "path": "price"}), scenario.Bash("git fetch -q && git show origin/cheaper:price"))
		assert.Equal(t, []string{"15", "12"}, results)
		assert.Equal(t, []string{firstToken, github.Token}, github.now(t).Shown)
		after := p.pod(id)
		assert.Equal(t, pod.UID, after.UID)
		for _, sidecar := range after.Status.InitContainerStatuses {
			assert.Zero(t, sidecar.RestartCount, sidecar.Name)
		}
	})
	p.assertKeptNowhere(id, firstToken, github.Token, gitlab.Token, jira.Token, drive.Token, clusterToken, "PRIVATE KEY")
}

func TestTurnRunsOnVertexOnlyWhereItsCredentialIsBound(t *testing.T) {
	t.Parallel()
	const keyFile = "/app/vertex/ambient-code-key.json"
	p, other := newProject(t, "vertex"), newProject(t, "unbound")
	vertex := p.bindFake("vertex")
	inGateway := func(p *project, id, command string) string { return p.exec(id, "model-gateway", command) }

	stranger := other.running("stranger")
	assert.Empty(t, vertex.now(t).Shown)
	assert.Equal(t, "404", inGateway(other, stranger, "test ! -e "+keyFile+" && status $own "+tokenOf(vertex)))

	id := p.running("greeter")
	assert.Equal(t, []providertest.VertexCall{{Project: "shop-models", Region: "europe-west1", Model: "claude-sonnet-4-6", Method: "streamRawPredict"}}, vertex.now(t).Calls)
	harness.Eventually(t, "the call is counted", func() bool { return p.Session(id).OutputTokens > 0 })
	assert.Equal(t, "200", inGateway(p, id, "status $own "+tokenOf(vertex)))
	assert.Subset(t, p.pod(id).Spec.InitContainers[0].Env, []corev1.EnvVar{
		{Name: "USE_VERTEX", Value: "true"}, {Name: "GOOGLE_APPLICATION_CREDENTIALS", Value: keyFile},
		{Name: "ANTHROPIC_VERTEX_PROJECT_ID", Value: "shop-models"}, {Name: "CLOUD_ML_REGION", Value: "europe-west1"},
	})
	assert.Equal(t, vertex.Credential, inGateway(p, id, "cat "+keyFile))
	assert.Contains(t, inGateway(p, id, "touch /app/vertex/other 2>&1; true"), "Read-only file system")
	assert.Contains(t, p.shell(id, "cat "+keyFile), "No such file")
	p.assertKeptNowhere(id, vertex.Token, "PRIVATE KEY")

	p.Ctl("stop", id).Succeed()
	p.AwaitPhase(id, client.PhaseStopped)
	firstToken := p.rotate(vertex)
	p.Ctl("session", "start", id).Succeed()

	assert.Equal(t, "again\n", p.shell(id, "echo again"))
	assert.Equal(t, []string{firstToken, vertex.Token}, vertex.now(t).Shown)
	assert.Equal(t, vertex.Credential, inGateway(p, id, "cat "+keyFile))
}

func tokenOf(f *fake) string { return internalAPI + "/credentials/" + f.credentialID + "/token" }

// exec runs a command in one of a session's containers, as only the cluster's admin can.
func (p *project) exec(id, container, command string) string {
	p.t.Helper()
	printed, err := kubectl("", "exec", "-n", p.namespace, p.pod(id).Name, "-c", container, "--", "bash", "-c", shellTools+command)
	require.NoError(p.t, err)
	return printed
}
