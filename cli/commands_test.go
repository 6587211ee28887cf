package cli_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/cli"
	"github.com/ambient-fleet/ambient/sdk"
)

const someSession = "2HZq3FYrkVHJ8mXwPdT5nLcBs7a"

// refusing points acpctl at a server that knows nothing, and returns the requests that it gets.
func refusing(t *testing.T) <-chan string {
	requests := make(chan string, 1000)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests <- r.Method + " " + strings.TrimPrefix(r.URL.Path, sdk.BasePath)
		w.WriteHeader(http.StatusNotFound)
	}))
	t.Cleanup(server.Close)
	t.Setenv("AMBIENT_CONFIG", filepath.Join(t.TempDir(), "config.yaml"))
	t.Setenv("AMBIENT_API_URL", server.URL)
	t.Setenv("AMBIENT_TOKEN", "token")
	t.Setenv("AMBIENT_PROJECT", "shop")
	return requests
}

// The table has the spellings that scripts for the original Ambient use, each with all its flags.
func TestEstablishedSpellingsCallTheirRoutes(t *testing.T) {
	requests := refusing(t)
	table, err := os.ReadFile("testdata/routes.txt")
	require.NoError(t, err)
	for row := range strings.Lines(strings.ReplaceAll(string(table), "$S", someSession)) {
		words := strings.Fields(row)
		var output strings.Builder
		if assert.Equal(t, 5, cli.Main(t.Context(), words[2:], strings.NewReader(""), &output, &output), "%s%s", row, &output) {
			assert.Equal(t, words[0]+" "+words[1], <-requests, row)
		}
	}
}

func TestEveryCommandHasExamplesThatItUnderstands(t *testing.T) {
	refusing(t)
	t.Chdir(t.TempDir())
	for _, name := range []string{"token.txt", "review.md", "credential.json"} {
		require.NoError(t, os.WriteFile(name, []byte("text"), 0o600))
	}
	examples := map[string]bool{}
	var visit func(*cobra.Command)
	visit = func(parent *cobra.Command) {
		for _, cmd := range parent.Commands() {
			assert.True(t, cmd.Example != "" || cmd.HasSubCommands(), "%s has no example", cmd.CommandPath())
			for line := range strings.Lines(cmd.Example) {
				examples[strings.TrimSpace(line)] = true
			}
			visit(cmd)
		}
	}
	visit(cli.Commands())
	for example := range examples {
		// Those that name a server of their own would call it.
		if !strings.HasPrefix(example, "acpctl ") || strings.HasPrefix(example, "acpctl login") || strings.Contains(example, "api_url") {
			continue
		}
		shell := exec.CommandContext(t.Context(), "sh", "-c", `acpctl() { printf '%s\0' "$@" >&2; }; `+strings.ReplaceAll(example, `"$`, `"x$`))
		words, err := shell.CombinedOutput()
		require.NoError(t, err, example)
		var output strings.Builder
		code := cli.Main(t.Context(), strings.Split(strings.TrimSuffix(string(words), "\x00"), "\x00"), strings.NewReader("{}"), &output, &output)
		assert.NotEqual(t, 2, code, "%s\n%s", example, &output)
	}
}

func TestAnyListCanBeWatched(t *testing.T) {
	t.Parallel()
	w := newShop(t)
	watch := w.start("get", "agents", "-w", "--fields", "name,prompt")
	watch.await(watch.stdout, "fixer")
	w.run("update", "agent", "fixer", "--prompt", "Mend.")
	watch.await(watch.stdout, "fixer +Mend.")
	w.run("create", "agent", "scribe")
	w.run("delete", "agent", "fixer")
	watch.await(watch.stdout, "scribe")
	watch.await(watch.stderr, "fixer has left the list")
	watch.interrupt()
	assert.Equal(t, 1, strings.Count(watch.text(watch.stdout), "scribe"))
}
