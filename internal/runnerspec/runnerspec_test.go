package runnerspec_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/internal/runnerspec"
)

func TestOnlyAPlainFileIsReadAsAFailure(t *testing.T) {
	dir, failure := t.TempDir(), &runnerspec.Failure{Reason: "CloneFailed", Message: "No."}
	file, link, pipe := filepath.Join(dir, "file"), filepath.Join(dir, "link"), filepath.Join(dir, "pipe")
	require.NoError(t, failure.Write(file))
	require.NoError(t, os.Symlink(file, link))
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))

	assert.Equal(t, failure, runnerspec.ReadFailure(file))
	for _, path := range []string{link, pipe, dir, filepath.Join(dir, "absent")} {
		assert.Nil(t, runnerspec.ReadFailure(path), path)
	}
}
