package tools_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/internal/providertest"
	"github.com/ambient-fleet/ambient/runnerd/sidecar/credential"
	"github.com/ambient-fleet/ambient/runnerd/sidecar/tools"
)

func TestDrive(t *testing.T) {
	fake := providertest.NewDrive(token)
	url := serve(t, fake)
	account, err := fake.ServiceAccount(url)
	require.NoError(t, err)
	with := credential.Credential{Token: account, URL: url}
	agent := connect(t, tools.BuiltIn["google"], with)

	for _, kind := range []string{"text/plain", "application/vnd.google-apps.document", "application/vnd.google-apps.spreadsheet"} {
		assert.Equal(t, kind, agent.ok("read", args{"id": fake.AddFile(providertest.DriveFile{MimeType: kind, Content: kind})}))
	}
	assert.Contains(t, agent.fails("read", args{"id": fake.AddFile(providertest.DriveFile{MimeType: "application/vnd.google-apps.folder"})}), "is a folder")
	const words = `Ann's \ plan`
	for range 21 {
		fake.AddFile(providertest.DriveFile{Name: words})
	}
	assert.Contains(t, agent.page("search", args{"query": words}).Next, `page="20"`)
	assert.Len(t, agent.page("search", args{"query": words, "page": "20"}).Items, 1)

	fake.RevokeAccounts()
	assert.Contains(t, connect(t, tools.BuiltIn["google"], with).fails("search", args{}), "Invalid JWT Signature")
}
