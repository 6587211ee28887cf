package backup_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/internal/backup"
)

func pack(t *testing.T) []byte {
	t.Helper()
	t.Chdir(t.TempDir())
	require.NoError(t, errors.Join(
		os.MkdirAll("work/empty", 0o750), os.Mkdir("skipped", 0o700), os.WriteFile("skipped/file", nil, 0o600),
		os.WriteFile("work/run \xff.sh", []byte("echo"), 0o755), os.Symlink("/nowhere/secret", "work/link"), syscall.Mkfifo("work/pipe", 0o600),
	))
	var archive bytes.Buffer
	require.NoError(t, backup.Write(&archive, ".", func(path string) bool { return path == "skipped" }))
	return archive.Bytes()
}

func TestWhatIsPackedComesBack(t *testing.T) {
	archive := pack(t)
	t.Chdir(t.TempDir())
	require.NoError(t, backup.Read(bytes.NewReader(archive), "."))

	found, err := filepath.Glob("*/*")
	require.NoError(t, err)
	assert.Equal(t, []string{"work/empty", "work/link", "work/run \xff.sh"}, found)
	script, err := os.Stat("work/run \xff.sh")
	require.NoError(t, err)
	assert.EqualValues(t, 0o755, script.Mode())
	assert.EqualValues(t, len("echo"), script.Size())
	target, err := os.Readlink("work/link")
	require.NoError(t, err)
	assert.Equal(t, "/nowhere/secret", target)
}

func TestDamageIsNoticed(t *testing.T) {
	archive := pack(t)
	for end := range archive {
		assert.Error(t, backup.Read(bytes.NewReader(archive[:end]), t.TempDir()), "cut at %d", end)
	}
	flipped := slices.Clone(archive)
	flipped[len(flipped)-6] ^= 1
	assert.ErrorContains(t, backup.Read(bytes.NewReader(flipped), t.TempDir()), "damaged")
}

func TestNoEntryLeadsOutside(t *testing.T) {
	outside := t.TempDir()
	for _, name := range []string{"link/file", filepath.Join(outside, "file"), filepath.Join("..", filepath.Base(outside), "file")} {
		var packed bytes.Buffer
		compressed := gzip.NewWriter(&packed)
		compressed.Comment = "ambient backup 1"
		archive := tar.NewWriter(compressed)
		require.NoError(t, errors.Join(
			archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: "link", Linkname: outside}),
			archive.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name}), archive.Close(), compressed.Close(),
		))
		assert.ErrorContains(t, backup.Read(&packed, t.TempDir()), "escapes")
		assert.NoFileExists(t, filepath.Join(outside, "file"))
	}
}
