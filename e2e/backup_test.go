package e2e

import (
	"encoding/base64"
	"errors"
	"os"
	"path/filepath"
	"strings"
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
	assert.NotContains(t, old.Ambient("backup", archive).Succeed(), "does not hold")
	info, err := os.Stat(archive)
	require.NoError(t, err)
	assert.EqualValues(t, 0o600, info.Mode())
	assert.Equal(t, 1, old.Ambient("backup", archive).Wait(), "the archive would be overwritten")
	assert.Equal(t, 1, old.Ambient("restore", archive).Wait(), "the data would be overwritten")
	require.NoError(t, os.RemoveAll(old.Data))

	p := harness.New(t, shell("Read them.", "cat link"))
	require.NoError(t, os.MkdirAll(filepath.Join(p.Data, "lost+found"), 0o700))
	p.Ambient("restore", archive).Succeed()
	p.Start()
	p.Environ = append(p.Environ, "AMBIENT_TOKEN="+old.Token, "AMBIENT_PROJECT="+harness.Project)
	p.Ctl("session", "start", id).Succeed()
	assert.Contains(t, p.Ctl("session", "send", id, "Read them.", "-f").Succeed(), "draft")
	assert.Contains(t, lastRequest(p.Model).UserTexts()[0], "Take notes.")
	assert.Contains(t, p.CtlWith("ghp_secret", "credential", "compare", "forge", "--token-file", "-").Succeed(), "true")
}

func TestABackupNamesTheKeysThatItLacks(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	key := filepath.Join(p.Home, "key")
	require.NoError(t, os.WriteFile(key, []byte(strings.Repeat("k", 64)), 0o600))
	p.Environ = append(p.Environ, `CREDENTIAL_ENCRYPTION_KEYRING={"1": "`+base64.StdEncoding.EncodeToString(make([]byte, 32))+`"}`)
	p.Start("--no-control-plane", "--signing-key-file", key)
	require.Zero(t, p.Server.Stop(syscall.SIGINT))

	assert.Regexp(t, "(?s)not hold .*KEYRING.*not hold .*--signing-key-file", p.Ambient("backup", filepath.Join(p.Home, "backup")).Succeed())
}

func TestWhatIsCutShortLeavesNothingToMistakeForTheWhole(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	database := filepath.Join(p.Data, "postgres", "data")
	require.NoError(t, errors.Join(os.MkdirAll(database, 0o700), os.WriteFile(database+"/PG_VERSION", nil, 0o600), os.Truncate(database+"/PG_VERSION", 1<<40)))
	await := func(pattern string) {
		harness.Eventually(t, pattern+" exists", func() bool {
			found, _ := filepath.Glob(pattern)
			return found != nil
		})
	}
	assertEmpty := func(dir string) {
		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		assert.Empty(t, left)
	}

	dir := t.TempDir()
	backup := p.Ambient("backup", filepath.Join(dir, "backup"))
	await(dir + "/.*")
	assert.Equal(t, 1, backup.Stop(syscall.SIGINT))
	assert.Contains(t, backup.Stderr.String(), "no backup was made: it was interrupted")
	assertEmpty(dir)

	endless := filepath.Join(p.Home, "pipe")
	require.NoError(t, syscall.Mkfifo(endless, 0o600))
	writer, err := os.OpenFile(endless, os.O_RDWR, 0)
	require.NoError(t, err)
	defer writer.Close()
	restore := p.Ambient("restore", endless, "--data-dir", dir)
	await(dir + "/*")
	assert.Equal(t, 1, restore.Stop(syscall.SIGINT))
	assertEmpty(dir)

	restore = p.Ambient("restore", endless, "--data-dir", dir)
	await(dir + "/*")
	restore.Stop(syscall.SIGKILL)
	for _, next := range []*harness.Process{p.Ambient("up", "--data-dir", dir), p.Ambient("restore", endless, "--data-dir", dir)} {
		assert.Equal(t, 1, next.Wait())
		assert.Contains(t, next.Stderr.String(), "has not finished")
	}
}
