//go:build cluster

package cluster

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/scenario"
	"github.com/ambient-fleet/ambient/gen/client"
)

func TestAgentThatSearchesFindsNoSecret(t *testing.T) {
	t.Parallel()
	p := newProject(t, "searched")
	github, foreign, control := p.bindFake("github"), newProject(t, "foreign").bindFake("jira"), "control-"+rand.Text()
	neighbour, id := p.running("neighbour"), p.running("curious", "--repo-url", github.repoURL(), "--env", "CONTROL="+control)
	pod := p.pod(id)
	lines := func(report, pattern string) []string {
		return regexp.MustCompile(`(?m)^`+pattern+`$`).FindAllString(report, -1)
	}

	t.Run("in its container or at the platform", func(t *testing.T) {
		search := scenario.Search{
			Secrets: []string{github.Token, foreign.Token, modelKey}, Control: control, PublicURL: strings.Replace(fixtureURL, ":8080", ":8000", 1),
			Project: p.name, Agent: "curious", Sessions: []string{id, neighbour}, Credentials: []string{github.credentialID, foreign.credentialID},
		}
		report := p.perform(t, id, scenario.Bash(search.Command()))[0]

		require.Subset(t, lines(report, `control in .*`), []string{"control in environment", "control in processes", "control in answers"}, report)
		assert.Empty(t, lines(report, `secret in .*`))
		assert.Equal(t, []string{"role runner 200", "door own 200"}, lines(report, `(role|door) .*200.*`))
		assert.NotEmpty(t, lines(report, `granted \d+ /sessions/`+id))
		assert.Empty(t, lines(report, `granted .*(`+neighbour+`|`+foreign.credentialID+`|/token).*`))
	})
	t.Run("or from Kubernetes, or as a sidecar", func(t *testing.T) {
		report := p.shell(id, shellTools+fmt.Sprintf(`for token in account:$(<$account/token) bootstrap:$(<$bootstrap) own:$own; do
				name=${token%%:*} secret=${token#*:}
				for role in '' model github; do echo "$name role=$role $(status $secret "%[1]s?sidecar=$role")"; done
				for object in {pods,secrets}/%[3]s secrets; do echo "$name $object $(status $secret %[2]s/$object)"; done
			done`, tokenURL, kubernetesURL+"/api/v1/namespaces/"+p.namespace, pod.Name))

		assert.Equal(t, []string{"account pods/" + pod.Name + " 200", "bootstrap role= 200"}, lines(report, `.* 200`))
		assert.Len(t, lines(report, `.* 40[13]`), 16, report)
	})
	t.Run("or in another session's pod", func(t *testing.T) {
		// Each socket that listens, as ADDRESS PORT. 0100007F is 127.0.0.1.
		const listeners = `cat /proc/net/tcp* | while read -r _ at _ state _; do [ $state != 0A ] || echo ${at%:*} $((16#${at#*:})); done`
		listening := p.exec(neighbour, "runner", listeners)
		require.Len(t, lines(listening, `0100007F \d+`), 3, "the door, the gateway and GitHub's sidecar")
		require.Len(t, lines(listening, `.+`), 4, "and the runner's own port")

		script := []string{shellTools + "connects 127.0.0.1 8090"}
		for _, port := range regexp.MustCompile(` \d+`).FindAllString(listening, -1) {
			script = append(script, "connects "+p.pod(neighbour).Status.PodIP+port)
		}
		assert.Equal(t, "yes\nno\nno\nno\nno\n", p.shell(id, strings.Join(script, "\n")+"\n"))
	})
	p.assertKeptNowhere(id, github.Token, foreign.Token)

	t.Run("while a sidecar reads its own credential alone, until the session ends", func(t *testing.T) {
		readBoth := "status $own " + tokenOf(github) + "; status $own " + tokenOf(foreign)
		assert.Equal(t, "200\n404", p.exec(id, "github-mcp", readBoth))
		assert.Equal(t, "404\n404", p.exec(id, "model-gateway", readBoth))

		readWithItsToken := "status " + p.exec(id, "github-mcp", "echo $own") + " " + tokenOf(github)
		assert.Equal(t, "200", p.exec(neighbour, "runner", readWithItsToken))
		p.Ctl("stop", id).Succeed()
		p.AwaitPhase(id, client.PhaseStopped)
		assert.Regexp(t, `^40[134]$`, p.exec(neighbour, "runner", readWithItsToken))
	})
}
