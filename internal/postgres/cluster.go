package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"github.com/ambient-fleet/ambient/internal/proc"
)

// cluster is one server's files, held exclusively from openCluster until close.
type cluster struct {
	Options
	lock       *flock.Flock
	runtimeDir string
	account    account
	binaries   binaries
}

func openCluster(options Options) (c *cluster, err error) {
	if options.Dir == "" {
		return nil, errors.New("no directory was named for its data")
	}
	if options.Dir, err = makeDir(options.Dir); err != nil {
		return nil, fmt.Errorf("%w; choose a directory that this user can write", err)
	}
	lock := flock.New(filepath.Join(options.Dir, "lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("%w; run as the user who owns %s, or choose another directory", err, options.Dir)
	}
	if !locked {
		return nil, fmt.Errorf("another Ambient is using %s; stop it, or choose another directory", options.Dir)
	}
	return &cluster{Options: options, lock: lock}, nil
}

// makeDir creates dir and returns the one name that it has however it was spelled.
func makeDir(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

func (c *cluster) dataDir() string   { return filepath.Join(c.Dir, "data") }
func (c *cluster) socketDir() string { return filepath.Join(c.runtimeDir, "pg") }

// start takes the cluster from whatever state the last run left it in to a ready server.
func (c *cluster) start(ctx context.Context) (*postmaster, error) {
	major, err := c.dataVersion()
	if err != nil {
		return nil, err
	}
	if c.account, err = accountFor(c.dataDir()); err != nil {
		return nil, err
	}
	if c.binaries, err = c.findBinaries(ctx, major, searchPath()); err != nil {
		return nil, err
	}
	if err := c.clearLeftovers(ctx); err != nil {
		return nil, err
	}
	if err := c.rotateLog(); err != nil {
		return nil, err
	}
	if major == anyVersion {
		err = c.initialize(ctx)
	} else {
		err = c.account.claim(c.dataDir())
	}
	if err != nil {
		return nil, err
	}
	if err := c.makeSocketDir(); err != nil {
		return nil, err
	}
	return c.launch(ctx)
}

// dataVersion returns the major version that wrote the data, or anyVersion if there is no data.
func (c *cluster) dataVersion() (int, error) {
	entries, err := os.ReadDir(c.dataDir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, fmt.Errorf("%w; run as the user who created the data", err)
	}
	if len(entries) == 0 {
		return anyVersion, nil
	}
	// A missing file and a garbled one have the same remedy.
	content, _ := os.ReadFile(filepath.Join(c.dataDir(), "PG_VERSION"))
	major, err := strconv.Atoi(strings.TrimSpace(string(content)))
	if err != nil {
		return 0, fmt.Errorf("%s has no readable PG_VERSION file; restore it from a backup, or move the directory away to start afresh", c.dataDir())
	}
	if major < OldestVersion {
		return 0, fmt.Errorf("the data in %s is PostgreSQL %d's; convert it to %d or newer with pg_upgrade", c.dataDir(), major, OldestVersion)
	}
	return major, nil
}

// makeSocketDir gives the server an empty directory of its own inside our private one.
func (c *cluster) makeSocketDir() (err error) {
	if c.runtimeDir, err = proc.RuntimeDir("postgres:" + c.Dir); err != nil {
		return err
	}
	if err := os.RemoveAll(c.socketDir()); err != nil {
		return err
	}
	if err := os.Mkdir(c.socketDir(), 0o700); err != nil {
		return err
	}
	return c.account.claim(c.socketDir())
}

// close unlocks last, since the next holder of the lock uses the same runtime directory.
func (c *cluster) close() error {
	return errors.Join(os.RemoveAll(c.runtimeDir), c.binaries.release(), c.lock.Close())
}
