package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ambient-fleet/ambient/internal/durable"
)

const stagingPrefix = "initdb-"

// initialize creates the data under another name and then renames it, so that the data directory
// is either whole or absent whenever this is interrupted.
func (c *cluster) initialize(ctx context.Context) error {
	c.Log.InfoContext(ctx, "Creating the database", "dir", c.Dir, "postgresql", c.binaries.major)
	staging, err := os.MkdirTemp(c.Dir, stagingPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := c.account.claim(staging); err != nil {
		return err
	}
	// A UTF-8 locale lets searches ignore case beyond ASCII, but systems differ in which they have.
	for _, locale := range []string{"C.UTF-8", "en_US.UTF-8", "C"} {
		if err = c.initdb(ctx, staging, locale); err == nil || !strings.Contains(c.logTail(), "invalid locale name") {
			break
		}
	}
	if err != nil {
		return cmp.Or(ctx.Err(), c.withLogTail(fmt.Errorf("initdb failed (%w)", err)))
	}
	// Remove takes only an empty directory, which Rename would not replace.
	if err := os.Remove(c.dataDir()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.Rename(staging, c.dataDir()); err != nil {
		return err
	}
	return durable.SyncDir(c.Dir)
}

func (c *cluster) initdb(ctx context.Context, dir, locale string) error {
	// Sorting by bytes keeps indexes valid when the system's collation rules change.
	cmd := c.account.command(ctx, c.binaries.program("initdb"), "--username="+superuser, "--auth-local=trust",
		"--auth-host=reject", "--encoding=UTF8", "--locale=C", "--lc-ctype="+locale, "--no-instructions")
	defer closeShared(cmd)
	dir, err := c.account.share(cmd, dir)
	if err != nil {
		return err
	}
	cmd.Args = append(cmd.Args, "--pgdata="+dir)
	if c.Settings["fsync"] == "off" {
		cmd.Args = append(cmd.Args, "--no-sync")
	}
	if err := c.startLogged(cmd); err != nil {
		return err
	}
	return cmd.Wait()
}

// removeStaging deletes what interrupted runs of initdb left. One that is still exiting may get
// in the way, and is left for the next start.
func (c *cluster) removeStaging() {
	entries, _ := os.ReadDir(c.Dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), stagingPrefix) {
			_ = os.RemoveAll(filepath.Join(c.Dir, entry.Name()))
		}
	}
}
