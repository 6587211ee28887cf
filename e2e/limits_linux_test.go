package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/gitops/gittest"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
	"github.com/ambient-fleet/ambient/sdk"
)

// letters is an endless text.
type letters struct{}

func (letters) Read(into []byte) (int, error) {
	for i := range into {
		into[i] = 'a'
	}
	return len(into), nil
}

// filled reads a template with letters in place of its %s.
func filled(template string, size int64) io.Reader {
	before, after, _ := strings.Cut(template, "%s")
	return io.MultiReader(strings.NewReader(before), io.LimitReader(letters{}, size), strings.NewReader(after))
}

const kib, mib, mb, farOver = 1 << 10, 1 << 20, 1e6, 1 << 30

func capMemory(t *testing.T, pid int, bytes uint64) {
	t.Helper()
	require.NoError(t, unix.Prlimit(pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: bytes, Max: bytes}, nil))
}

func TestEveryLimitHoldsJustUnderAndFarOverWithLittleMemory(t *testing.T) {
	t.Parallel()
	p := harness.New(t, answer("", "Hello.")).Up("--no-control-plane")
	defer p.Ambient("control-plane").Stop(syscall.SIGTERM)
	running := p.StartAgent("worker", "Say hello.")
	p.Ctl("session", "events", running).Succeed()
	stopped := strings.TrimSpace(p.Ctl("create", "session", "idle", "--start=false", "-o", "name").Succeed())
	p.Ctl("create", "agent", "spare").Succeed()
	capMemory(t, p.Server.PID(), 400*mib)
	capMemory(t, p.Runner(), 200*mib)

	const agent = "/projects/shop/agents/spare"
	status := func(route string, body io.Reader, header ...string) int {
		method, path, _ := strings.Cut(route, " ")
		req, err := http.NewRequest(method, p.URL+sdk.BasePath+path, body)
		require.NoError(t, err)
		if header != nil {
			req.Header.Set(header[0], header[1])
		}
		res, err := p.API.HTTPClient().Do(req)
		require.NoError(t, err, "%.100s", route)
		defer res.Body.Close()
		return res.StatusCode
	}
	for _, c := range []struct {
		route, body string
		limit       int64
		refusal     int
	}{
		{"PATCH " + agent, `{"prompt": "%s"}`, mib, 413},
		{"POST " + agent + "/inbox", `{"body": "%s"}`, mib, 413},
		{"POST /sessions/" + stopped + "/messages", `{"payload": "%s"}`, mib, 413},
		{"PATCH " + agent, `{"labels": {"k": "%s"}}`, 256*kib - int64(len(`{"k":""}`)), 413},
		{"PATCH " + agent, `{"environment_variables": {"K": "%s"}}`, 128*kib - int64(len("K=\x00")), 400},
		{"PATCH " + agent, `{"approval_policy": "tool.name == '%s'"}`, 16384 - int64(len("tool.name == ''")), 400},
		{"POST /projects", `{"name": "%s"}`, 63, 400},
		{"POST /projects/shop/agents", `{"name": "%s"}`, 63, 400},
		{"PUT /sessions/" + stopped + "/files/staged", "%s", 10 * mb, 413},
		{"PUT /sessions/" + running + "/workspace/large", "%s", 100 * mb, 413},
	} {
		assert.Less(t, status(c.route, filled(c.body, c.limit)), 300, "%+v", c)
		assert.Equal(t, c.refusal, status(c.route, filled(c.body, c.limit+1)), "%+v", c)
		assert.Equal(t, http.StatusRequestEntityTooLarge, status(c.route, filled(c.body, farOver)), "%+v", c)
	}
	for size, want := range map[int]int{8 * mib: 200, 8*mib + 1: 413} {
		body := `{"description": "padded"}`
		assert.Equal(t, want, status("PATCH "+agent, strings.NewReader(body+strings.Repeat(" ", size-len(body)))))
	}

	text := func(size int) string { return strings.Repeat("a", size) }
	repeated := func(part string, size int) string { return strings.Repeat(part, size)[:size-1] + "a" }
	nested := func(levels int) string {
		return strings.Repeat("(", levels) + "name = 'a'" + strings.Repeat(")", levels)
	}
	for _, c := range []struct {
		try   func(size int) int
		limit int
	}{
		{func(size int) int { return status("GET /sessions?search=name='"+text(size)+"'", nil) }, 4*kib - len("name=''")},
		{func(size int) int { return status("GET /sessions?search="+url.QueryEscape(nested(size)), nil) }, 32},
		{func(size int) int { return status("PUT /sessions/"+stopped+"/files/"+text(size), filled("%s", 1)) }, 255},
		{func(size int) int {
			return status("PUT /sessions/"+stopped+"/files/"+repeated("abcdefghi/", size), filled("%s", 1))
		}, 1024},
		{func(size int) int { return status("GET /sessions?labelSelector="+repeated("abcdefghi,", size), nil) }, 4 * kib},
		{func(size int) int { return status("GET /sessions?fields=name"+strings.Repeat("+", size), nil) }, 4*kib - len("name")},
		{func(size int) int { return status("GET /sessions?orderBy=name"+strings.Repeat("+", size), nil) }, 4*kib - len("name")},
		{func(size int) int {
			return status("POST /sessions/"+stopped+"/messages", filled(`{"payload": "%s"}`, 1), "Idempotency-Key", text(size))
		}, 256},
	} {
		assert.Less(t, c.try(c.limit), 300, c.limit)
		assert.Equal(t, http.StatusBadRequest, c.try(c.limit+1), c.limit)
		assert.Equal(t, http.StatusBadRequest, c.try(c.limit*100), c.limit)
	}

	for n := range sdk.MaxPageSize {
		_, err := p.API.CreateAgent(t.Context(), harness.Project, client.AgentCreate{Name: fmt.Sprint("peer-", n)})
		require.NoError(t, err)
	}
	for _, size := range []int32{sdk.MaxPageSize, farOver} {
		page, err := p.API.ListAgents(t.Context(), harness.Project, &client.ListAgentsParams{Size: &size})
		require.NoError(t, err)
		assert.Len(t, page.Items, sdk.MaxPageSize)
	}
	for range 100 {
		require.Less(t, status("POST "+agent+"/inbox", filled(`{"body": "%s"}`, mib)), 300)
	}
	preview, err := p.API.PreviewAgentStart(t.Context(), harness.Project, "spare", nil)
	require.NoError(t, err)
	assert.InDelta(t, 3.5*mib, len(preview.StartContext), mib/2)
	assert.Equal(t, 200, strings.Count(preview.StartContext, "\n- "), "peers")

	assert.Len(t, p.Recorded(stopped, "user"), 2, "nothing that was refused was stored")
	assert.Contains(t, p.Ctl("session", "workspace", "list", running, "-o", "json").Succeed(), fmt.Sprintf(`"size": %d`, int(100*mb)))
	assert.Zero(t, p.Session(running).SDKRestartCount)
	p.Ctl("delete", "project", harness.Project).Succeed()
	harness.Eventually(t, "the runners are gone", func() bool { return len(harness.ProcessesIn(t, p.Data)) == 0 })
}

func TestATasksOutputHoldsToItsLimitWithLittleMemory(t *testing.T) {
	t.Parallel()
	// Empty lines cost the most for their size.
	command := fmt.Sprintf(`yes '' | head -c %d; touch full; until [ -e over ]; do sleep 0.1; done; echo; touch over.done
until [ -e far ]; do sleep 0.1; done; head -c %d /dev/zero; touch far.done; sleep 600`, int(10*mb), 300*mib)
	background := scriptedmodel.ToolCall{Name: "Bash", Input: map[string]any{"command": command, "run_in_background": true}}
	p := harness.New(t, scriptedmodel.Script{Replies: []scriptedmodel.Reply{{Tools: []scriptedmodel.ToolCall{background}}, {Text: "Writing."}}}).Up("--no-control-plane")
	defer p.Ambient("control-plane").Stop(syscall.SIGTERM)
	id := p.StartAgent("writer", "Write.")
	await := func(name string) {
		harness.Eventually(t, "the task has made "+name, func() bool { _, err := os.Stat(filepath.Join(p.Workspace(id), name)); return err == nil })
	}
	await("full")
	capMemory(t, p.Server.PID(), 400*mib)
	capMemory(t, p.Runner(), 200*mib)
	var task string
	harness.Eventually(t, "the task is listed", func() bool {
		task = strings.TrimSpace(p.Ctl("session", "tasks", id, "-o", "name").Succeed())
		return task != ""
	})

	output, err := p.API.GetTaskOutput(t.Context(), id, task)
	require.NoError(t, err)
	assert.Len(t, output.Output, 10*mb)
	for _, step := range []string{"over", "far"} {
		require.NoError(t, os.WriteFile(filepath.Join(p.Workspace(id), step), nil, 0o600))
		await(step + ".done")
		_, err := p.API.GetTaskOutput(t.Context(), id, task)
		assert.ErrorContains(t, err, "over the limit of 10 MB", step)
	}

	assert.Zero(t, p.Session(id).SDKRestartCount)
	p.Ctl("delete", "project", harness.Project).Succeed()
	harness.Eventually(t, "the runners are gone", func() bool { return len(harness.ProcessesIn(t, p.Data)) == 0 })
}

func TestApprovalsHoldToTheirLimitsWithLittleMemory(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Up("--no-control-plane")
	id := p.StartAgent("asker", "Ask.", "--approval-policy", "true")
	replica := p.Ambient("serve", "--listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0", "--internal-listen", "127.0.0.1:0")
	internal := replica.Await(`internal_url=(\S+)\s`)[1]
	dial := func(token string) *sdk.Client {
		api, err := sdk.New(sdk.Config{URL: internal, Token: sdk.StaticToken(strings.TrimSpace(token))})
		require.NoError(t, err)
		t.Cleanup(api.Close)
		return api
	}
	controlPlane := dial(p.Ambient("token", "plane", "--control-plane").Succeed())
	registered, err := controlPlane.RegisterRunner(t.Context(), id, client.RunnerCreate{URL: "unix://" + t.TempDir()})
	require.NoError(t, err)
	issued, err := controlPlane.IssueRunnerToken(t.Context(), id, registered)
	require.NoError(t, err)
	_, err = controlPlane.UpdateSessionStatus(t.Context(), id, nil, client.SessionStatusPatch{Phase: new(client.PhaseRunning)})
	require.NoError(t, err)
	runner := dial(issued.Token)
	capMemory(t, replica.PID(), 400*mib)
	capMemory(t, p.Server.PID(), 400*mib)

	for n := range 100 {
		input := fmt.Sprintf(`{"command": "echo %d %s"}`, n, strings.Repeat("a", mib-100))
		_, err := runner.ReviewToolCall(t.Context(), id, client.ToolCall{Key: fmt.Sprint(n), Name: "Bash", Input: input})
		if n < 50 {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, "50 approvals pending")
		}
	}
	pending, err := p.API.ListApprovals(t.Context(), &client.ListApprovalsParams{Size: new(int32(1))})
	require.NoError(t, err)
	assert.EqualValues(t, 50, pending.Total)

	deny := func(size int64) int {
		res, err := p.API.HTTPClient().Post(p.URL+sdk.BasePath+"/approvals/"+pending.Items[0].ID+"/deny", "application/json", filled(`{"message": "%s"}`, size))
		require.NoError(t, err)
		defer res.Body.Close()
		return res.StatusCode
	}
	assert.Equal(t, http.StatusRequestEntityTooLarge, deny(farOver))
	assert.Equal(t, http.StatusBadRequest, deny(16385))
	assert.Equal(t, http.StatusOK, deny(16384))
}

func TestNoManifestFileExhaustsTheServerThatSyncsIt(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Up("--no-control-plane")
	capMemory(t, p.Server.PID(), 1024*mib) // what deploy/ gives it
	repo := gittest.New(t)
	url := repo.Serve("")
	repeated := func(before, part, after string, times int) string {
		return before + strings.Repeat(part, times) + after
	}
	for i, c := range []struct{ text, refusal string }{
		{repeated("[", "a,", "]", 15*mib), "too many values"},
		{repeated("", "- a\n", "", 7*mib), "too many values"},
		{repeated("", "#\n\n", "", 10*mib), "too many values"},
		{repeated("{", "a,", "}", 499_999), "already"},
		{repeated("", "---\nkind: Agent\n", "", 125_000), "10,000"},
		{repeated("a: ", "a", "", 32*mib), "32 MiB"},
	} {
		repo.Commit(gittest.Files{"kustomization.yaml": "resources: [fleet.yaml]", "fleet.yaml": c.text})
		name := fmt.Sprint("fleet-", i)
		p.Ctl("create", "application", name, "--repo", url, "--path", ".", "--project", harness.Project).Succeed()
		sync := p.Ctl("sync", "application", name)
		assert.NotZero(t, sync.Wait())
		require.Contains(t, sync.Stderr.String(), c.refusal, "%.20q", c.text)
		p.Ctl("delete", "application", name).Succeed()
	}
}
