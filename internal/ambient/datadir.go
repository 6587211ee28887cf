package ambient

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/spf13/pflag"

	"github.com/ambient-fleet/ambient/internal/proc"
	"github.com/ambient-fleet/ambient/internal/socket"
)

// dataDir is where one platform keeps its keys, its database and its sessions' files.
// Parts that are given the same one find each other with no other setting.
type dataDir struct {
	root    string
	sockets string
}

func (d *dataDir) register(flags *pflag.FlagSet) {
	home, _ := os.UserHomeDir() // without one, the default lies in the working directory
	standard := filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "ambient")
	flags.StringVar(&d.root, "data-dir", standard, "The `directory` for keys, the database and workspaces.")
}

// open creates the directory if need be, and claims it for one part until that is closed or the process ends.
func (d *dataDir) open(part string) (claim io.Closer, err error) {
	if err := d.checkWhole(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(d.root, 0o700); err != nil {
		return nil, fmt.Errorf("%w: choose another --data-dir", err)
	}
	if d.root, err = filepath.Abs(d.root); err != nil {
		return nil, err
	}
	if d.root, err = filepath.EvalSymlinks(d.root); err != nil {
		return nil, err
	}
	if d.sockets, err = proc.RuntimeDir(d.root); err != nil {
		return nil, err
	}
	lock := flock.New(d.path(part + ".lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("%w: choose another --data-dir", err)
	} else if !locked {
		return lock, fmt.Errorf("%w its %s on %s: stop that one, or choose another --data-dir", errClaimed, part, d.root)
	}
	return lock, nil
}

var errClaimed = errors.New("another ambient is running")

func (d *dataDir) has(name string) bool {
	_, err := os.Stat(d.path(name))
	return err == nil
}

func (d *dataDir) path(name string) string   { return filepath.Join(d.root, name) }
func (d *dataDir) socket(name string) string { return socket.Unix(filepath.Join(d.sockets, name)) }
func (d *dataDir) internalAddress() string   { return d.socket("api") }
