package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ambient-fleet/ambient/internal/gitsource"
)

// RepoPath returns where one of a session's repos lies in the workspace.
func RepoPath(name string) string { return path.Join("repos", name) }

func sourceID(url, branch string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(url+"\x00"+branch)))[:16]
}

// SetRepos makes the workspace hold these repos. One that it no longer should is moved to the
// directory detached, since it may hold work.
func (w Workspace) SetRepos(ctx context.Context, repos []gitsource.Repo, detached string) error {
	// A marker for each repo that was attached says which URL and branch it came from.
	markers := filepath.Join(w.StateDir, "repos")
	attached, err := os.ReadDir(markers)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, marker := range attached {
		source, err := os.ReadFile(filepath.Join(markers, marker.Name()))
		wanted := slices.ContainsFunc(repos, func(r gitsource.Repo) bool {
			return r.Name == marker.Name() && sourceID(r.URL, r.Branch) == string(source)
		})
		if err == nil && !wanted {
			err = w.detach(marker.Name(), markers, detached)
		}
		if err != nil {
			return err
		}
	}
	for _, repo := range repos {
		if err := w.attach(ctx, repo, markers); err != nil {
			return err
		}
	}
	return nil
}

func (w Workspace) attach(ctx context.Context, repo gitsource.Repo, markers string) error {
	marker, target := filepath.Join(markers, repo.Name), filepath.Join(w.Dir, RepoPath(repo.Name))
	if exists(marker) && exists(target) {
		return nil
	}
	if err := w.within(RepoPath(""), func(root *os.Root, name string) error { return root.MkdirAll(name, 0o755) }); err != nil {
		return cloneFailed(fmt.Sprintf("The repository %s has no place in the workspace: %v.", repo.Name, err))
	}
	if exists(target) {
		return cloneFailed(fmt.Sprintf("The workspace has %s already. Give the repository another name.", RepoPath(repo.Name)))
	}
	draft, err := w.cloneAside(ctx, repo.URL, repo.Branch)
	if err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(markers, 0o700), os.WriteFile(marker, []byte(sourceID(repo.URL, repo.Branch)), 0o600)); err != nil {
		return err
	}
	w.exclude("/" + RepoPath(repo.Name) + "/")
	return os.Rename(draft, target)
}

// exclude keeps a path out of the workspace's own repository, if it is one.
func (w Workspace) exclude(pattern string) {
	_ = w.within(".git/info/exclude", func(root *os.Root, name string) error {
		patterns, err := root.ReadFile(name)
		if err != nil || slices.Contains(strings.Fields(string(patterns)), pattern) {
			return err
		}
		return root.WriteFile(name, fmt.Appendf(patterns, "\n%s\n", pattern), 0o644)
	})
}

func (w Workspace) detach(name, markers, detached string) error {
	if source := filepath.Join(w.Dir, RepoPath(name)); exists(source) {
		if err := os.MkdirAll(detached, 0o700); err != nil {
			return err
		}
		if err := os.Rename(source, filepath.Join(detached, name+time.Now().UTC().Format("-20060102-150405.000"))); err != nil {
			return err
		}
	}
	return os.Remove(filepath.Join(markers, name))
}

// Fetch returns a directory outside the workspace that holds a workflow's repository, which it clones once.
func (w Workspace) Fetch(ctx context.Context, source gitsource.Workflow) (string, error) {
	dir := filepath.Join(w.StateDir, "fetched-"+sourceID(source.URL, source.Branch+":"+source.Path))
	if exists(dir) {
		return dir, nil
	}
	draft, err := w.cloneAside(ctx, source.URL, source.Branch)
	if err != nil {
		return "", err
	}
	return dir, os.Rename(draft, dir)
}

// cloneAside clones where nothing looks, so that a clone appears whole or not at all.
func (w Workspace) cloneAside(ctx context.Context, url, branch string) (string, error) {
	draft := filepath.Join(w.StateDir, "clone-draft")
	if err := errors.Join(os.RemoveAll(draft), os.Mkdir(draft, 0o755)); err != nil {
		return "", err
	}
	return draft, w.clone(ctx, url, branch, draft)
}
