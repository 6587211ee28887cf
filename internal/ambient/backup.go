package ambient

import (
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

// transient are the files that tell of the processes of one run, on one machine.
var transient = []string{"*.lock", embeddedURLFile, "postgres/lock", "postgres/data/postmaster.*", "sessions/*/runner"}

func isTransient(path string) bool {
	return slices.ContainsFunc(transient, func(pattern string) bool {
		matches, _ := filepath.Match(pattern, path) // fails only on a malformed pattern
		return matches
	})
}

func backupCommand() *cobra.Command {
	var dir dataDir
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Pack all that ambient up keeps into one archive",
		Long: "Pack the database, keys, workspaces and transcripts of a data directory into a new tar.gz file. Stop ambient up first,\n" +
			"so that they all tell of the same moment. Whoever has the file has every credential in it.",
		Example: "  ambient backup ambient.tar.gz",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := dir.backUp(args[0]); err != nil {
				return err
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. It holds the keys, so keep it as you would a password.\n", args[0])
			return err
		},
	}
	dir.register(cmd.Flags())
	return cmd
}

func (d *dataDir) backUp(path string) error {
	if _, err := os.Stat(d.path("postgres/data/PG_VERSION")); err != nil {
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
	err = backup.Write(partial, d.root, func(path string) bool { return isTransient(path) || strings.HasSuffix(path, own) })
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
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
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := dir.restore(args[0]); err != nil {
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
func (d *dataDir) restore(path string) error {
	archive, err := os.Open(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	if present, err := os.ReadDir(d.root); len(present) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is in use, and nothing is overwritten: move it away, or choose another --data-dir", d.root)
	}
	staging := d.path("restoring")
	if err := os.MkdirAll(staging, 0o700); err != nil {
		return fmt.Errorf("%w: choose another --data-dir", err)
	}
	defer os.RemoveAll(staging)
	if err := backup.Read(archive, staging); err != nil {
		return fmt.Errorf("%s was not restored: %w", path, err)
	}
	entries, err := os.ReadDir(staging)
	for _, entry := range entries {
		err = errors.Join(err, os.Rename(filepath.Join(staging, entry.Name()), d.path(entry.Name())))
	}
	syscall.Sync() // PostgreSQL takes it that its files are on the disk
	return err
}
