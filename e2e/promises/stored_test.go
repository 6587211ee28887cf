package promises

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/postgres/pgtest"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
)

const (
	secret = "a made-up secret"
	// keyring is public, and seals only that.
	keyring = `CREDENTIAL_ENCRYPTION_KEYRING={"1": "Zml4dHVyZS1maXh0dXJlLWZpeHR1cmUtZml4dHVyZS0="}`
)

// moving are the fields that a running server changes by itself.
var moving = []string{"updated_at", "refreshed_at", "sync_status", "health_status", "next_runs"}

func TestEveryStoredDatabaseOpensWhole(t *testing.T) {
	if *record {
		recordDatabase(t)
	}
	dumps, err := filepath.Glob("testdata/*/database.sql")
	require.NoError(t, err)
	require.NotEmpty(t, dumps)
	for _, path := range dumps {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			dump, err := os.ReadFile(path)
			require.NoError(t, err)
			p := harness.New(t)
			p.Environ = append(p.Environ, keyring, "AMBIENT_DATABASE_URL="+pgtest.URL(t))
			p.SQL(string(dump))
			p.Start("--no-control-plane")

			text, err := os.ReadFile(filepath.Join(filepath.Dir(path), "answers.json"))
			require.NoError(t, err)
			var answers map[string]any
			require.NoError(t, json.Unmarshal(text, &answers))
			for route, then := range answers {
				assertKept(t, route, then, get(t, p, route))
			}
			assert.Contains(t, p.CtlWith(secret, "credential", "compare", "forge", "--token-file", "-").Succeed(), "true")
			p.Ctl("start", "shop/fixer", "--prompt", "Go on.").Succeed()
		})
	}
}

// assertKept allows new fields, and new items at the end of a list.
func assertKept(t *testing.T, where string, then, now any) {
	t.Helper()
	switch then := then.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range then {
			if isCount := then["items"] != nil && (name == "size" || name == "total"); !isCount && !slices.Contains(moving, name) {
				assertKept(t, where+"."+name, value, fields[name])
			}
		}
	case []any:
		if items, _ := now.([]any); assert.GreaterOrEqual(t, len(items), len(then), where) {
			for i := range then {
				assertKept(t, fmt.Sprint(where, ".", i), then[i], items[i])
			}
		}
	default:
		assert.Equal(t, then, now, where)
	}
}

func get(t *testing.T, p *harness.Platform, route string) (answer any) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(p.Ctl("api", "GET", route).Succeed()), &answer))
	return answer
}

// recordDatabase makes one of each Kind, and keeps the database in a folder named after its newest migration.
func recordDatabase(t *testing.T) {
	migrations, err := filepath.Glob(filepath.Join(harness.Root(), "queries", "migrations", "*.sql"))
	require.NoError(t, err)
	dir := filepath.Join("testdata", filepath.Base(slices.Max(migrations))[:5])
	if err := os.Mkdir(dir, 0o755); os.IsExist(err) {
		return
	}
	p := harness.New(t, scriptedmodel.Script{Replies: []scriptedmodel.Reply{
		{Text: "I will look, café ☕.", Tools: []scriptedmodel.ToolCall{{Name: "Bash", Input: map[string]any{"command": "echo 42"}}}}, {Text: "Done."},
	}})
	p.Environ = append(p.Environ, keyring)
	p.Up()
	session := p.StartAgent("fixer", "Look around.", "--approval-policy", "true", "--label", "team=web", "--budget-usd", "50", "--stop-on-run-finished")
	var approval string
	harness.Eventually(t, "the call waits", func() bool {
		approval = strings.TrimSpace(p.Ctl("get", "approvals", "-o", "name").Succeed())
		return approval != ""
	})
	p.Ctl("approve", approval).Succeed()
	p.AwaitPhase(session, client.PhaseCompleted)
	p.CtlWith(secret, "credential", "create", "forge", "--provider", "github", "--token-file", "-").Succeed()
	for _, command := range []string{
		"credential bind forge", "inbox send fixer Hello.", "create role starter --permissions agent:start", "create user bob --name Bob",
		"create role-binding --role starter --scope project --project shop --user bob", "create api-token nightly",
		`create project-settings --group-access [{"group":"web","role":"project:editor"}]`,
		"create scheduled-session nightly --agent fixer --schedule @daily --timezone Europe/Paris --prompt Look. --enabled=false",
		"create application fleet --repo file:///nowhere/fleet.git --path prod",
	} {
		p.Ctl(strings.Fields(command)...).Succeed()
	}

	answers := map[string]any{}
	for _, route := range []string{
		"/projects", "/projects/shop/agents", "/projects/shop/agents/fixer/inbox", "/projects/shop/scheduled-sessions", "/project_settings",
		"/sessions", "/sessions/" + session + "/messages", "/sessions/" + session + "/pod-events", "/approvals", "/credentials", "/roles/starter",
		"/role_bindings", "/users/bob", "/api_tokens", "/audit_events?orderBy=created_at", "/usage?since=2000-01-01",
		"/applications?fields=name,source_repo_url,source_path,destination_project,last_editor",
	} {
		answers[route] = get(t, p, route)
	}
	text, err := json.MarshalIndent(answers, "", " ")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "answers.json"), text, 0o644))
	dump := harness.Start(t, p.Environ, "", "pg_dump", "--inserts", "--no-owner", p.DatabaseURL()).Succeed()
	dump = regexp.MustCompile(`(?m)^(--|-- .*|\\(un)?restrict .*)\n`).ReplaceAllString(dump, "") // comments, and commands of psql's
	require.NoError(t, os.WriteFile(filepath.Join(dir, "database.sql"), []byte(dump), 0o644))
}
