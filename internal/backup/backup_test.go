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

func TestWhatItsOwnerMayNotReadComesBackAsItWas(t *testing.T) {
	from, to := t.TempDir(), t.TempDir()
	if os.Geteuid() == 0 { // who may read anything
		const nobody = 65534
		require.NoError(t, errors.Join(os.Chmod(filepath.Dir(from), 0o711), os.Chown(from, nobody, nobody), os.Chown(to, nobody, nobody)))
		require.NoError(t, syscall.Seteuid(nobody))
		defer func() { require.NoError(t, syscall.Seteuid(0)) }()
	}
	require.NoError(t, errors.Join(os.Mkdir(from+"/locked", 0o700), os.WriteFile(from+"/locked/file", []byte("text"), 0), os.Chmod(from+"/locked", 0)))

	var archive bytes.Buffer
	require.NoError(t, backup.Write(&archive, from, func(string) bool { return false }))
	require.NoError(t, backup.Read(&archive, to))

	for _, path := range []string{from + "/locked", from + "/locked/file", to + "/locked", to + "/locked/file"} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Zero(t, info.Mode().Perm(), path)
		require.NoError(t, os.Chmod(path, 0o700))
	}
	text, err := os.ReadFile(to + "/locked/file")
	require.NoError(t, err)
	assert.Equal(t, "text", string(text))
}

func TestDamageIsNoticed(t *testing.T) {
	archive := pack(t)
	for end := range archive {
		assert.Regexp(t, "not a backup|damaged", backup.Read(bytes.NewReader(archive[:end]), t.TempDir()), "cut at %d", end)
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
