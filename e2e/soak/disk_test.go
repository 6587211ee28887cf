//go:build soak

package soak

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/gen/client"
)

func TestAFullDiskIsNamedAndLosesNothing(t *testing.T) {
	p := harness.New(t)
	require.NoError(t, os.Mkdir(p.Data, 0o700))
	require.NoError(t, syscall.Mount("tmpfs", p.Data, "tmpfs", 0, "size=200m"), "this test needs root, to mount a small disk")
	t.Cleanup(func() { assert.NoError(t, syscall.Unmount(p.Data, syscall.MNT_DETACH)) })
	p.UpEmbedded("--no-control-plane")
	session := strings.TrimSpace(p.Ctl("create", "session", "scratch", "--start=false", "-o", "name").Succeed())

	ballast := filepath.Join(p.Data, "ballast")
	require.ErrorIs(t, os.WriteFile(ballast, make([]byte, 200<<20), 0o600), syscall.ENOSPC)
	upload := p.CtlWith("text", "session", "files", "upload", session, "notes")
	assert.Equal(t, 1, upload.Wait())
	assert.Contains(t, upload.Stderr.String(), "disk is full")

	info, err := os.Stat(ballast)
	require.NoError(t, errors.Join(err, os.Truncate(ballast, info.Size()-1<<20)))
	var acknowledged []string
	for err == nil {
		var text strings.Builder
		for range 1000 {
			text.WriteString(rand.Text())
		}
		if _, err = p.API.PushSessionMessage(t.Context(), session, nil, client.SessionMessageCreate{Payload: text.String()}); err == nil {
			acknowledged = append(acknowledged, text.String())
		}
	}
	assert.ErrorContains(t, err, "disk is full")
	require.NotEmpty(t, acknowledged)

	p.Server.Stop(syscall.SIGKILL)
	require.NoError(t, os.Remove(ballast))
	p.Start("--no-control-plane")
	assert.True(t, slices.Equal(acknowledged, p.Recorded(session, "user")), "the record is not what was acknowledged")
	p.Ctl("session", "send", session, "There is room again.").Succeed()
}
