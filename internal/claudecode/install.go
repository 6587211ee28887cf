// Package claudecode installs the one release of Claude Code that Ambient is tested with.
//
// A claude on PATH is never used: it may be any version, and it updates itself.
package claudecode

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	publicRegistry = "https://registry.npmjs.org"
	lockRetryDelay = 100 * time.Millisecond
)

// Options says where Install gets and keeps Claude Code. The zero value is ready to use.
type Options struct {
	// CacheDir stands in for os.UserCacheDir. The binary is ambient/claude-code/VERSION/claude in it.
	CacheDir string
	// Registry is the URL of an npm registry. The default is that in npm_config_registry or
	// NPM_CONFIG_REGISTRY, or else npm's public one.
	Registry string
	// Progress gets a progress bar if it is a terminal, and two plain lines if not. It gets
	// nothing when Claude Code is already installed, and may be nil.
	Progress io.Writer
}

// Install returns the absolute path of Claude Code, and downloads it first unless it is in the
// cache. Any number of processes may call it at once: one downloads while the others wait.
func Install(ctx context.Context, options Options) (path string, err error) {
	path, err = install(ctx, options, releases)
	if err != nil {
		return "", fmt.Errorf("cannot install Claude Code %s: %w (or use --claude-path to name a copy of your own)", Version, err)
	}
	return path, nil
}

// Installed reports whether Install would have nothing to download.
func Installed() bool {
	path, err := Options{}.binaryPath()
	return err == nil && exists(path)
}

func install(ctx context.Context, options Options, releases map[string]release) (string, error) {
	path, err := options.binaryPath()
	if err != nil {
		return "", fmt.Errorf("%w; set HOME to a writable directory", err)
	}
	if exists(path) {
		return path, nil
	}
	platform := hostPlatform()
	release, ok := releases[platform]
	if !ok {
		return "", fmt.Errorf("there is no build for %s; use Linux or macOS on amd64 or arm64", platform)
	}

	progress := cmp.Or(options.Progress, io.Discard)
	lock, err := lockDir(ctx, filepath.Dir(path), progress)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if exists(path) {
		return path, nil
	}

	// The lock makes fixed names safe, and they overwrite whatever a killed install left behind.
	tarball, partial := path+".tgz", path+".partial"
	defer os.Remove(tarball)
	defer os.Remove(partial)
	if err := download(ctx, release.tarballURL(options.registry()), release.integrity, tarball, progress); err != nil {
		return "", err
	}
	if err := extractBinary(tarball, partial); err != nil {
		return "", fmt.Errorf("unpacking it: %w", err)
	}
	if err := os.Rename(partial, path); err != nil {
		return "", err
	}
	fmt.Fprintf(progress, "Installed Claude Code %s in %s\n", Version, filepath.Dir(path))
	return path, nil
}

// lockDir creates dir and waits until no other process is installing into it.
func lockDir(ctx context.Context, dir string, progress io.Writer) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fmt.Errorf("%w; make the cache directory writable", err)
	}
	lock := flock.New(filepath.Join(dir, "install.lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("%w; make the cache directory writable", err)
	}
	if !locked {
		fmt.Fprintf(progress, "Waiting for another process to install Claude Code %s\n", Version)
		if _, err := lock.TryLockContext(ctx, lockRetryDelay); err != nil {
			return nil, fmt.Errorf("waiting for another process to install it: %w", err)
		}
	}
	return lock, nil
}

func (o Options) binaryPath() (path string, err error) {
	if o.CacheDir == "" {
		if o.CacheDir, err = os.UserCacheDir(); err != nil {
			return "", err
		}
	}
	return filepath.Abs(filepath.Join(o.CacheDir, "ambient", "claude-code", Version, "claude"))
}

func (o Options) registry() string {
	return cmp.Or(o.Registry, os.Getenv("npm_config_registry"), os.Getenv("NPM_CONFIG_REGISTRY"), publicRegistry)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
