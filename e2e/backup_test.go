package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
)

func TestABackupIsRestoredElsewhereAndItsSessionGoesOn(t *testing.T) {
	t.Parallel()
	old := harness.New(t, shell("Take notes.", "echo draft > notes && ln -s notes link")).UpEmbedded()
	old.CtlWith("ghp_secret", "credential", "create", "forge", "--provider", "github", "--token-file", "-").Succeed()
	id := old.StartAgent("scribe", "Take notes.")
	old.Ctl("session", "events", id).Succeed()
	archive := filepath.Join(t.TempDir(), "ambient.tar.gz")
	refused := old.Ambient("backup", archive)
	assert.Equal(t, 1, refused.Wait())
	assert.Contains(t, refused.Stderr.String(), "stop it")

	require.Zero(t, old.Server.Stop(syscall.SIGINT))
	old.Ambient("backup", archive).Succeed()
	info, err := os.Stat(archive)
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode())
	assert.Equal(t, 1, old.Ambient("backup", archive).Wait(), "the archive would be overwritten")
	assert.Equal(t, 1, old.Ambient("restore", archive).Wait(), "the data would be overwritten")
	require.NoError(t, os.RemoveAll(old.Data))

	p := harness.New(t, shell("Read them.", "cat link"))
	p.Ambient("restore", archive).Succeed()
	p.Start()
	p.Environ = append(p.Environ, "AMBIENT_TOKEN="+old.Token, "AMBIENT_PROJECT="+harness.Project)
	p.Ctl("session", "start", id).Succeed()
	assert.Contains(t, p.Ctl("session", "send", id, "Read them.", "-f").Succeed(), "draft")
	assert.Contains(t, lastRequest(p.Model).UserTexts()[0], "Take notes.")
	assert.Contains(t, p.CtlWith("ghp_secret", "credential", "compare", "forge", "--token-file", "-").Succeed(), "true")
}
