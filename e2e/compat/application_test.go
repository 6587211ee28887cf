package compat_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ambient-fleet/ambient/handlers"
	"github.com/ambient-fleet/ambient/internal/gitops/gittest"
)

// The original acpctl asks for a refresh or a sync by patching the status.
func TestTheRequestsOfTheApplicationCommands(t *testing.T) {
	alice := start(t, func(config *handlers.Config) { config.Guard.Files = true })
	fleet := gittest.New(t)
	commit := fleet.Commit(gittest.Files{"prod/kustomization.yaml": "resources: [fixer.yaml]", "prod/fixer.yaml": "{kind: Agent, name: fixer, prompt: You fix.}"})
	fields := `{"name":"fleet","source_repo_url":"file://` + fleet.Dir + `","source_path":"prod","destination_project":"shop"}`
	created := alice.want(201, "POST /applications", fields)
	holds(t, created, fields)
	assert.Equal(t, []string{created.id()}, column(alice.search("/applications", "name = 'fleet'"), "id"))
	application := "/applications/" + created.id()
	await := func(key, value string) {
		assert.Eventually(t, func() bool { return alice.get(application)[key] == value }, time.Minute, 20*time.Millisecond, "%s is never %s", key, value)
	}

	holds(t, alice.want(200, "PATCH "+application, `{"sync_status":"Unknown"}`), `{"sync_status":"Unknown"}`)
	await("sync_status", "OutOfSync")
	holds(t, alice.want(200, "PATCH "+application, `{"operation_phase":"Running"}`), `{"operation_phase":"Running"}`)
	await("operation_phase", "Succeeded")

	holds(t, alice.get(application), `{"kind":"Application","sync_status":"Synced","sync_revision":"`+commit+`"}`)
	holds(t, alice.get(fixer), `{"prompt":"You fix."}`)
	alice.want(204, "DELETE "+application, "")
}
