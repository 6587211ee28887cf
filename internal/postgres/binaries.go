package postgres

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
)

// OldestVersion is the oldest PostgreSQL that Ambient works with.
const OldestVersion = 15

const anyVersion = 0

// binaries is one installation of PostgreSQL.
type binaries struct {
	dir   string
	major int
	lease func() error // lets go of a cached download; nil for an installed PostgreSQL
}

func (b binaries) program(name string) string { return filepath.Join(b.dir, name) }

func (b binaries) release() error {
	if b.lease == nil {
		return nil
	}
	return b.lease()
}

// searchPath lists the directories that may hold PostgreSQL's programs. Most packagers keep them
// off PATH, so that several versions can be installed together.
func searchPath() []string {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for _, pattern := range []string{
		"/usr/lib/postgresql/*/bin",                          // Debian, Ubuntu
		"/usr/pgsql-*/bin",                                   // Red Hat, Fedora
		"/usr/lib/postgresql[0-9]*/bin",                      // SUSE
		"/usr/libexec/postgresql[0-9]*",                      // Alpine
		"/usr/local/pgsql/bin",                               // built from source
		"/opt/homebrew/opt/postgresql*/bin",                  // Homebrew on Apple silicon
		"/usr/local/opt/postgresql*/bin",                     // Homebrew on Intel
		"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",     // Homebrew on Linux
		"/opt/local/lib/postgresql*/bin",                     // MacPorts
		"/Applications/Postgres.app/Contents/Versions/*/bin", // Postgres.app
		"/Library/PostgreSQL/*/bin",                          // EDB's installer
	} {
		matches, _ := filepath.Glob(pattern) // fails only on a malformed pattern
		dirs = append(dirs, matches...)
	}
	return dirs
}

// Installed returns the version of the installed PostgreSQL that Start would run on dir, or zero
// if it would turn to a download. It changes nothing.
func Installed(ctx context.Context, dir string) (major int, err error) {
	c := &cluster{Options: Options{Dir: dir}}
	if major, err = c.dataVersion(); err != nil {
		return 0, err
	}
	if c.account, err = accountFor(c.dataDir()); err != nil {
		return 0, fmt.Errorf("PostgreSQL cannot run: %w", err)
	}
	return c.installed(ctx, major, searchPath()).major, nil
}

// installed returns the given major version, or for anyVersion the newest one, if dirs have it.
func (c *cluster) installed(ctx context.Context, major int, dirs []string) (best binaries) {
	for _, dir := range dirs {
		found, err := c.inspect(ctx, dir)
		suits := found.major == major || major == anyVersion && found.major >= OldestVersion
		if err == nil && suits && found.major > best.major {
			best = found
		}
	}
	return best
}

// findBinaries falls back to a download.
func (c *cluster) findBinaries(ctx context.Context, major int, dirs []string) (binaries, error) {
	if best := c.installed(ctx, major, dirs); best.dir != "" || ctx.Err() != nil {
		return best, ctx.Err()
	}
	downloaded, err := c.download(ctx, major)
	switch {
	case err == nil || ctx.Err() != nil:
		return downloaded, err
	case major == anyVersion:
		return binaries{}, fmt.Errorf("no version from %d on is installed, and none could be downloaded: %w; %s",
			OldestVersion, err, installAdvice("postgresql", "postgresql"))
	default:
		return binaries{}, fmt.Errorf("the data in %s needs version %d, which is not installed and could not be downloaded: %w; %s",
			c.dataDir(), major, err, installAdvice(fmt.Sprint("postgresql-", major), fmt.Sprint("postgresql@", major)))
	}
}

func installAdvice(aptPackage, brewFormula string) string {
	return fmt.Sprintf("install it (apt install %s, brew install %s), or name a server with --database-url", aptPackage, brewFormula)
}

var versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// inspect identifies the PostgreSQL in dir. It runs it as the account, so one that is broken or
// out of the account's reach is passed over.
func (c *cluster) inspect(ctx context.Context, dir string) (binaries, error) {
	if !filepath.IsAbs(dir) {
		return binaries{}, exec.ErrDot
	}
	server, err := filepath.EvalSymlinks(filepath.Join(dir, "postgres"))
	if err != nil {
		return binaries{}, err
	}
	found := binaries{dir: filepath.Dir(server)}
	if _, err := exec.LookPath(found.program("initdb")); err != nil {
		return binaries{}, err
	}
	output, err := c.account.command(ctx, server, "--version").CombinedOutput()
	if err != nil {
		return binaries{}, fmt.Errorf("%s does not run: %w: %s", server, err, output)
	}
	match := versionPattern.FindSubmatch(output)
	if match == nil {
		return binaries{}, fmt.Errorf("%s reports no version", server)
	}
	found.major, err = strconv.Atoi(string(match[1]))
	return found, err
}
