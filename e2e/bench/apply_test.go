package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

// BenchmarkApply times acpctl apply beside plain POSTs of the same agents.
func BenchmarkApply(b *testing.B) {
	p := harness.New(b).UpEmbedded("--no-control-plane")
	small, large := agentsFile(b, 1_000), agentsFile(b, 10_000)
	projects := 0
	newProject := func() string {
		projects++
		project, err := p.API.CreateProject(b.Context(), client.ProjectCreate{Name: fmt.Sprint("fleet-", projects)})
		require.NoError(b, err)
		return project.Name
	}
	apply := func(file, project, status string, agents int) float64 {
		start := time.Now()
		output := p.Ctl("apply", "-f", file, "--project", project).Succeed()
		took := time.Since(start).Seconds()
		require.Equal(b, agents, strings.Count(output, " "+status+"\n"))
		return took
	}
	post := func(project string) float64 {
		start := time.Now()
		for i := range 1_000 {
			_, err := p.API.CreateAgent(b.Context(), project, benchmarkAgent(i))
			require.NoError(b, err)
		}
		return time.Since(start).Seconds()
	}
	var posts, created, unchanged, many []float64
	for range rounds {
		posts = append(posts, post(newProject()))
		project := newProject()
		created = append(created, apply(small, project, "created", 1_000))
		unchanged = append(unchanged, apply(small, project, "unchanged", 1_000))
		many = append(many, apply(large, newProject(), "created", 10_000))
	}
	report("apply 1,000 agents, s", created, "1,000 POSTs", posts)
	report("apply them again, s", unchanged, "1,000 POSTs", posts)
	report("apply 10,000 agents, s", many, "1,000", created)
}

func benchmarkAgent(i int) client.AgentCreate {
	return client.AgentCreate{
		Name: fmt.Sprint("agent-", i), Prompt: strings.Repeat("Fix what fails. ", 30) + "Then stop.", Labels: wire.StringMap{"team": fmt.Sprint(i % 10)},
	}
}

func agentsFile(b *testing.B, agents int) string {
	var text []byte
	for i := range agents {
		agent := benchmarkAgent(i)
		text = fmt.Appendf(text, "---\nkind: Agent\nname: %s\nprompt: %s\nlabels:\n  team: %s\n", agent.Name, agent.Prompt, agent.Labels["team"])
	}
	file := filepath.Join(b.TempDir(), "agents.yaml")
	require.NoError(b, os.WriteFile(file, text, 0o600))
	return file
}
