// Package workspace prepares the directory in which an agent works.
package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/ambient-fleet/ambient/internal/durable"
)

// ErrOccupied says that a repository was not cloned because the workspace holds other work.
var ErrOccupied = errors.New("the workspace already holds files")

// Workspace is an agent's working directory.
type Workspace struct {
	Dir      string
	StateDir string // remembers how far the clone got, since the agent may change anything in Dir
}

// Prepare creates the directory and, once in its life, clones repoURL into it if that is not empty.
// It deletes nothing but the remains of a clone that did not finish.
func (w Workspace) Prepare(ctx context.Context, repoURL string) error {
	cloning, cloned := filepath.Join(w.StateDir, "cloning"), filepath.Join(w.StateDir, "cloned")
	if err := os.MkdirAll(w.Dir, 0o700); err != nil {
		return err
	}
	if exists(cloning) {
		if err := w.empty(); err != nil {
			return err
		}
		if err := os.Remove(cloning); err != nil {
			return err
		}
	}
	if repoURL = strings.TrimSpace(repoURL); repoURL == "" || exists(cloned) {
		return nil
	}
	entries, err := os.ReadDir(w.Dir)
	if err != nil {
		return err
	}
	if len(entries) > 0 {
		return ErrOccupied
	}
	if err := os.WriteFile(cloning, nil, 0o600); err != nil {
		return err
	}
	if err := w.clone(ctx, repoURL, "", w.Dir); err != nil {
		return err
	}
	return w.commit(cloning, cloned)
}

// commit renames the marker durably: were a power cut to bring it back, the agent's work would be deleted.
func (w Workspace) commit(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return durable.SyncDir(w.StateDir)
}

// empty keeps the directory itself, which may be a mount point.
func (w Workspace) empty() error {
	entries, err := os.ReadDir(w.Dir)
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(w.Dir, entry.Name())))
	}
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// GitVariables returns the environment in which an agent commits as author, or under a default name.
func (w Workspace) GitVariables(author string) map[string]string {
	words := strings.FieldsFunc(strings.ToLower(author), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if len(words) == 0 { // git refuses a name that is all punctuation
		author, words = "Ambient Agent", []string{"agent"}
	}
	email := strings.Join(words, "-") + "@ambient.invalid"
	return map[string]string{
		"GIT_AUTHOR_NAME": author, "GIT_AUTHOR_EMAIL": email,
		"GIT_COMMITTER_NAME": author, "GIT_COMMITTER_EMAIL": email,
		"GIT_TERMINAL_PROMPT": "0", "GIT_CONFIG_SYSTEM": w.gitConfig(),
		// A workspace with no repository must not find one that happens to lie above it.
		"GIT_CEILING_DIRECTORIES": filepath.Dir(w.Dir),
	}
}

// Holds reports whether a path, which need not exist yet, lies in the workspace once links are followed.
func (w Workspace) Holds(path string) bool {
	name, err := filepath.Rel(w.Dir, path)
	if err != nil || slices.Contains(strings.Split(path, "/"), "..") {
		return false
	}
	root, err := os.OpenRoot(w.Dir)
	if err != nil {
		return false
	}
	defer root.Close()
	_, err = root.Stat(name)
	return err == nil || errors.Is(err, fs.ErrNotExist)
}
