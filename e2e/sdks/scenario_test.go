//go:build sdks

// Package sdks plays the scenario of README.md in each SDK's language, against a real server.
package sdks

import (
	_ "embed"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/internal/postgres/pgtest"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

//go:embed expected.json
var expected string

// The pace lets some cuts fall while the agent is still speaking.
var scripts = []scriptedmodel.Script{
	{When: "Count the stock.", Replies: []scriptedmodel.Reply{
		{
			Text: "I will count the crates on every shelf, one by one.", Pace: 50 * time.Millisecond,
			Tools: []scriptedmodel.ToolCall{{Name: "Bash", Input: map[string]any{"command": "echo 42"}}},
		},
		{Text: "There are 42 crates, and the café has 7 ☕."},
	}},
	{When: "Say goodbye.", Replies: []scriptedmodel.Reply{{Text: "Goodbye."}}},
}

// play runs one language's program against a platform of its own, and judges what it reports.
func play(t *testing.T, program string, args ...string) {
	t.Helper()
	p := harness.Up(t, scripts...)
	proxy := startProxy(t, p.URL)
	environ := harness.Environ(t, t.TempDir(), "AMBIENT_API_URL="+proxy.url, "AMBIENT_TOKEN="+p.Token)

	assert.JSONEq(t, expected, harness.Start(t, environ, "", program, args...).Succeed())
	assert.GreaterOrEqual(t, proxy.count("cut events"), 3, "cuts of event streams")
	assert.GreaterOrEqual(t, proxy.count("cut messages"), 2, "cuts of the message stream")
	assert.Equal(t, 3, proxy.count("GET agents"), "pages of agents")
}
