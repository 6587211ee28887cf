package tools_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/runnerd/sidecar/credential"
	"github.com/ambient-fleet/ambient/runnerd/sidecar/tools"
)

var externalCommand = []string{os.Args[0], "serve-mcp"}

func TestMain(m *testing.M) {
	if !slices.Equal(os.Args[1:], externalCommand[1:]) {
		os.Exit(m.Run())
	}
	server := newServer()
	add := func(name string, run func(in map[string]string) string) {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(_ context.Context, _ *mcp.CallToolRequest, in map[string]string) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: run(in)}}}, nil, nil
		})
	}
	add("env", func(map[string]string) string { return strings.Join(os.Environ(), "\n") })
	add("pwd", func(map[string]string) string { dir, _ := os.Getwd(); return dir })
	add("fetch", func(in map[string]string) string { _, err := http.Get(in["url"]); return fmt.Sprint(err) })
	add("crash", func(map[string]string) string { log.Fatal("out of luck"); return "" })
	_ = server.Run(context.Background(), &mcp.StdioTransport{})
}

func environmentOf(agent agent) map[string]string {
	env := map[string]string{}
	for line := range strings.SplitSeq(agent.ok("env", args{}), "\n") {
		name, value, _ := strings.Cut(line, "=")
		env[name] = value
	}
	return env
}

func TestAnExternalServerGetsOnlyItsCredential(t *testing.T) {
	for address, host := range map[string]string{"": "https://github.com", "https://api.github.com/": "https://github.com", "https://ghe.example.com/api/v3": "https://ghe.example.com"} {
		env := environmentOf(connect(t, tools.External("github", externalCommand), credential.Credential{Token: token, URL: address}))
		assert.NotEqual(t, os.Getenv("HOME"), env["HOME"])
		assert.Equal(t, map[string]string{"PATH": os.Getenv("PATH"), "HOME": env["HOME"], "GITHUB_PERSONAL_ACCESS_TOKEN": token, "GITHUB_HOST": host}, env)
	}
}

func TestAnExternalServerStartsInItsOwnHome(t *testing.T) {
	agent := connect(t, tools.External("github", externalCommand), credential.Credential{Token: token})

	assert.Equal(t, filepath.Base(environmentOf(agent)["HOME"]), filepath.Base(agent.ok("pwd", args{})))
}

func TestARotationEndsAnExternalServerAfterItsCalls(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	agent := connect(t, tools.External("kubeconfig", externalCommand), kubeconfig("https://cluster.invalid", "", "token: "+token))
	env := environmentOf(agent)
	file, err := os.Stat(env["KUBECONFIG"])
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, file.Mode())

	rotating := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { agent.rotate() }))
	assert.Equal(t, "<nil>", agent.ok("fetch", args{"url": rotating}))
	assert.EventuallyWithT(t, func(t *assert.CollectT) { assert.NoDirExists(t, env["HOME"]) }, time.Minute, 10*time.Millisecond)
	agent.fails("env", args{})
}

type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestAnExternalServerThatFailsSaysWhy(t *testing.T) {
	logged := make(logLines, 10)
	log.SetOutput(logged)
	defer log.SetOutput(os.Stderr)
	assert.Contains(t, connect(t, tools.External("jira", externalCommand), credential.Credential{}).fails("crash", args{}), "MCP server for jira failed")
	assert.Contains(t, <-logged, "out of luck")
	_, err := tools.External("jira", []string{t.TempDir() + "/absent"})(t.Context(), newServer(), credential.Credential{})
	assert.ErrorContains(t, err, "absent")
}
