package ambient

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ambient-fleet/ambient/internal/backup"
)

const (
	restoringDir = "restoring"
	lostAndFound = "lost+found" // which even a new volume has
)

// transient are the files that tell of one machine, and of the processes of one run.
var transient = []string{"*.lock", lostAndFound, embeddedURLFile, "postgres/lock", "postgres/data/postmaster.*", "sessions/*/runner"}

func isTransient(path string) bool {
	return slices.ContainsFunc(transient, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, path) // fails only on a malformed pattern
		return matches
	})
}

// errInterrupted is not the context's error, with which a server ends well.
var errInterrupted = errors.New("it was interrupted")

func oneArchive(cmd *cobra.Command, args []string) error {
	if len(args) != 1 || args[0] == "-" {
		return fmt.Errorf("name one file, as in: %s", strings.TrimSpace(cmd.Example))
	}
	return nil
}

// unlessInterrupted ends the work on a file, by closing that, if ctx ends first.
func unlessInterrupted(ctx context.Context, file *os.File, work func() error) error {
	stop := context.AfterFunc(ctx, func() { _ = file.Close() })
	if err := work(); stop() {
		return err
	}
	return errInterrupted
}

func backupCommand() *cobra.Command {
	var dir dataDir
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Pack all that ambient up keeps into one archive",
		Long: "Pack the database, keys, workspaces and transcripts of a data directory into a new tar.gz file. Stop ambient up first,\n" +
			"so that they all tell of the same moment. Whoever has the file has every credential in it.",
		Example: "  ambient backup ambient.tar.gz",
		Args:    oneArchive,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := dir.backUp(cmd.Context(), args[0]); err != nil {
				return err
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Keep it as you would a password.\n%s", args[0], dir.keysElsewhere())
			return err
		},
	}
	dir.register(cmd.Flags())
	return cmd
}

// keysElsewhere names the keys that a restored platform needs, and that are not in the directory.
func (d *dataDir) keysElsewhere() (warning string) {
	if !d.has(keyringFile) || os.Getenv(keyringVariable) != "" {
		warning += "It does not hold the keyring of " + keyringVariable + ". Keep that too: stored credentials cannot be read without it.\n"
	}
	if !d.has(signingKeyFile) {
		warning += "It does not hold the key of --signing-key-file. Keep that too: no token works without it.\n"
	}
	return warning
}

func (d *dataDir) backUp(ctx context.Context, path string) error {
	if !d.has("postgres/data/PG_VERSION") {
		return fmt.Errorf("%s holds no database: give the --data-dir of ambient up, or with a PostgreSQL of your own, use pg_dump and copy the directory", d.root)
	}
	for _, part := range []string{"server", "control-plane"} {
		claim, err := d.open(part)
		if errors.Is(err, errClaimed) {
			return fmt.Errorf("ambient is running on %s: stop it, back up, and start it again", d.root)
		} else if err != nil {
			return err
		}
		defer claim.Close()
		defer os.Remove(d.sockets)
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already: name a new file", path)
	}
	partial, err := os.CreateTemp(filepath.Dir(path), ".ambient-backup-")
	if err != nil {
		return fmt.Errorf("%w: choose a directory that you can write", err)
	}
	defer os.Remove(partial.Name())
	own := filepath.Base(partial.Name()) // it may lie in the data directory
	skip := func(path string) bool { return isTransient(path) || strings.HasSuffix(path, own) }
	if err := unlessInterrupted(ctx, partial, func() error {
		return errors.Join(backup.Write(partial, d.root, skip), partial.Sync(), partial.Close())
	}); err != nil {
		return fmt.Errorf("no backup was made: %w", err)
	}
	return os.Rename(partial.Name(), path)
}

func restoreCommand() *cobra.Command {
	var dir dataDir
	cmd := &cobra.Command{
		Use:     "restore FILE",
		Short:   "Unpack a backup into a new data directory",
		Long:    "Unpack a backup into a data directory that is empty or does not exist. ambient up then goes on from there.",
		Example: "  ambient restore ambient.tar.gz --data-dir ~/ambient-restored",
		Args:    oneArchive,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := dir.restore(cmd.Context(), args[0]); err != nil {
				return err
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "Restored. Start it with: ambient up --data-dir %q\n", dir.root)
			return err
		},
	}
	dir.register(cmd.Flags())
	return cmd
}

// restore unpacks into a folder of the directory first, so that a failure leaves nothing to start on.
func (d *dataDir) restore(ctx context.Context, path string) error {
	archive, err := os.Open(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	if err := d.checkEmpty(); err != nil {
		return err
	}
	staging := d.path(restoringDir)
	if err := os.MkdirAll(staging, 0o700); err != nil {
		return fmt.Errorf("%w: choose another --data-dir", err)
	}
	defer os.RemoveAll(staging)
	if err := unlessInterrupted(ctx, archive, func() error { return backup.Read(archive, staging) }); err != nil {
		return fmt.Errorf("%s was not restored: %w", path, err)
	}
	entries, err := os.ReadDir(staging)
	for _, entry := range entries {
		err = errors.Join(err, os.Rename(filepath.Join(staging, entry.Name()), d.path(entry.Name())))
	}
	syscall.Sync() // PostgreSQL takes it that its files are on the disk
	return err
}

func (d *dataDir) checkEmpty() error {
	present, err := os.ReadDir(d.root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: choose another --data-dir", err)
	}
	if err := d.checkWhole(); err != nil {
		return err
	}
	if slices.ContainsFunc(present, func(entry fs.DirEntry) bool { return entry.Name() != lostAndFound }) {
		return fmt.Errorf("%s is in use, and nothing is overwritten: move it away, or choose another --data-dir", d.root)
	}
	return nil
}

// checkWhole keeps a platform from starting anew on what a killed restore has left.
func (d *dataDir) checkWhole() error {
	if d.has(restoringDir) {
		return fmt.Errorf("a restore into %s has not finished: if none is running, empty the directory and restore again", d.root)
	}
	return nil
}
