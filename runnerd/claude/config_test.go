package claude

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/sdk/wire"
)

func TestOnlyKnownModelsGetATemperature(t *testing.T) {
	for _, name := range []string{"claude-3-5-haiku-latest", "claude-sonnet-4-20250514", "claude-haiku-4-5@20251001", "claude-opus-4-6[1m]"} {
		assert.True(t, Model{Name: name}.acceptsTemperature(), name)
	}
	for _, name := range []string{"", "sonnet", "claude-opus-4-7", "claude-opus-4-10", "claude-opus-5-5"} {
		assert.False(t, Model{Name: name}.acceptsTemperature(), name)
	}
}

func TestASessionCannotSetTheRunnersVariables(t *testing.T) {
	config := Config{Key: "key", Variables: map[string]string{"FINE": "yes"}}
	ignored := []string{"HOME", "PATH", "ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_USE_VERTEX", "A=B", ""}
	for _, name := range ignored {
		config.Variables[name] = "theirs"
	}
	config.Variables["HUGE"] = strings.Repeat("theirs", 30_000)

	assert.Subset(t, config.environ(), []string{"FINE=yes", "ANTHROPIC_API_KEY=key"})
	assert.NotContains(t, strings.Join(config.environ(), " "), "theirs")
	assert.Len(t, config.Notices(), len(ignored)+1)
}

func TestOnlyASidecarsCallsMayTakeAsLongAsAPerson(t *testing.T) {
	config := Config{StateDir: t.TempDir(), MCPServers: wire.MCPServers{"github": {URL: "door"}, "own": {Command: "serve"}}}
	require.NoError(t, config.writeMCPServers())
	written, err := os.ReadFile(config.mcpFile())
	require.NoError(t, err)
	assert.JSONEq(t, `{"mcpServers": {"github": {"type": "http", "url": "door", "timeout": 2073600000}, "own": {"type": "stdio", "command": "serve"}}}`, string(written))
}

func TestATranscriptHoldsOnlyWholeMessages(t *testing.T) {
	transcript := transcript{configDir: t.TempDir(), id: "id"}
	path := filepath.Join(transcript.configDir, "projects", "slug", "id.jsonl")
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	const torn = `{"type":"user","uuid":"torn","mess`

	require.NoError(t, os.WriteFile(path, []byte(`{"type":"user","uuid":"whole","text":"\"uuid\":\"quoted\""}`+"\n"+torn), 0o600))
	for id, want := range map[string]bool{"whole": true, "quoted": false, "torn": false} {
		held, err := transcript.holds(id)
		require.NoError(t, err)
		assert.Equal(t, want, held, id)
	}

	require.NoError(t, os.WriteFile(path, []byte(torn), 0o600))
	resume, err := transcript.prepare()
	require.NoError(t, err)
	assert.False(t, resume)
	assert.NoFileExists(t, path)
}
