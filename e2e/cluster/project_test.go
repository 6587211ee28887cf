//go:build cluster

package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/e2e/scenario"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
	"github.com/ambient-fleet/ambient/sdk"
)

// project is a user's machine, with one project on the deployed platform.
type project struct {
	*harness.Platform

	t               testing.TB
	name, namespace string
}

// newProject creates a project, which is deleted after a test that passes.
func newProject(t testing.TB, name string) *project {
	t.Helper()
	p := &project{Platform: harness.New(t), t: t, name: name, namespace: "ambient-code--" + name}
	p.Environ = harness.Environ(t, p.Home, "AMBIENT_API_URL="+ingress.URL, "AMBIENT_TOKEN="+token, "AMBIENT_PROJECT="+name)
	var err error
	p.API, err = sdk.New(sdk.Config{URL: ingress.URL, Token: sdk.StaticToken(token)})
	require.NoError(t, err)
	p.Ctl("create", "project", name).Succeed()
	t.Cleanup(func() {
		if t.Failed() {
			sessions, _ := kubectl("", "logs", "-n", p.namespace, "-l", "ambient-code/session", "--all-containers", "--prefix", "--tail=40", "--ignore-errors")
			t.Log(sessions)
		} else {
			p.Ctl("delete", "project", name).Wait() // the test may have
		}
		p.API.Close()
	})
	return p
}

// running starts an agent, and returns its session's id once it has answered.
func (p *project) running(agent string, flags ...string) string {
	p.t.Helper()
	id := p.StartAgent(agent, teach(p.t, ""), flags...)
	require.Equal(p.t, "Done.\n", p.Ctl("session", "events", id).Succeed())
	p.AwaitPhase(id, client.PhaseRunning)
	return id
}

// shell has a session's agent run a command, and returns what that printed.
func (p *project) shell(id, command string) string {
	p.t.Helper()
	p.Ctl("session", "send", id, teach(p.t, "{\n"+command+"\n} >output 2>&1; true"), "-f").Succeed()
	return p.Ctl("session", "workspace", "get", id, "output").Succeed()
}

// perform has a session's agent make the calls in one turn, and returns their results as the model got them.
func (p *project) perform(t testing.TB, id string, calls ...scriptedmodel.ToolCall) (results []string) {
	t.Helper()
	task := teachCalls(t, calls...)
	p.Ctl("session", "send", id, task, "-f").Succeed()
	require.NoError(t, json.Unmarshal(callFixture(t, http.MethodGet, "/results/"+task, ""), &results))
	require.GreaterOrEqual(t, len(results), len(calls))
	return results[len(results)-len(calls):]
}

func sidecarsOf(pod *corev1.Pod) (names []string) {
	for _, container := range pod.Spec.InitContainers {
		names = append(names, container.Name)
	}
	return names
}

func (p *project) pod(id string) *corev1.Pod {
	p.t.Helper()
	pods, err := kube.CoreV1().Pods(p.namespace).List(p.t.Context(), metav1.ListOptions{LabelSelector: "ambient-code/session=" + id})
	require.NoError(p.t, err)
	require.Len(p.t, pods.Items, 1)
	return &pods.Items[0]
}

// objects lists what a session has in Kubernetes.
func (p *project) objects(id string) []string {
	p.t.Helper()
	names, err := kubectl("", "get", "-n", p.namespace, "-l", "ambient-code/session="+id, "-o", "name",
		"pods,persistentvolumeclaims,secrets,serviceaccounts,services,roles,rolebindings,networkpolicies")
	require.NoError(p.t, err)
	return strings.Fields(names)
}

// teach returns a task for which the model runs a command, unless that is empty, and then says "Done."
func teach(t testing.TB, command string) (task string) {
	t.Helper()
	if command == "" {
		return teachCalls(t)
	}
	return teachCalls(t, scenario.Bash(command))
}

func teachCalls(t testing.TB, calls ...scriptedmodel.ToolCall) (task string) {
	t.Helper()
	type object = map[string]any
	var tools []object
	for _, call := range calls {
		tools = append(tools, object{"name": call.Name, "input": call.Input})
	}
	task, replies := "Task-"+rand.Text(), []object{{"text": "Done."}}
	if tools != nil {
		replies = append([]object{{"tools": tools}}, replies...)
	}
	script, err := json.Marshal(object{"when": task, "replies": replies})
	require.NoError(t, err)
	callFixture(t, http.MethodPut, "/scripts", string(script))
	return task
}

func callFixture(t testing.TB, method, path, body string) []byte {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, fixture.URL+path, strings.NewReader(body))
	require.NoError(t, err)
	response, err := fixture.Client().Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, "%s", answer)
	return answer
}

// gate is the path of something that happens once. Tests and agents can each open one, or wait for it.
type gate string

func newGate() gate { return gate("/gates/" + rand.Text()) }

func (g gate) open(t testing.TB)  { callFixture(t, http.MethodPut, string(g), "") }
func (g gate) await(t testing.TB) { callFixture(t, http.MethodGet, string(g), "") }

func (g gate) openCommand() string  { return "curl -sSf -X PUT " + fixtureURL + string(g) }
func (g gate) awaitCommand() string { return "curl -sSf " + fixtureURL + string(g) }
