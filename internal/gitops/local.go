package gitops

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// readLocal finds a commit in a repository on this machine, bare or not. It never reads the working tree.
func readLocal(dir, revision string) (*object.Commit, error) {
	if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
		dir = filepath.Join(dir, ".git")
	}
	repository := filesystem.NewStorage(osfs.New(dir), cache.NewObjectLRUDefault())
	if _, err := repository.Reference(plumbing.HEAD); err != nil {
		return nil, errors.New("it is not the top of a git repository")
	}
	for _, name := range refNames(revision) {
		if ref, err := storer.ResolveReference(repository, plumbing.ReferenceName(name)); err == nil && !plumbing.IsHash(revision) {
			return peel(repository, ref.Hash())
		}
	}
	if !commitID.MatchString(revision) {
		return nil, errNoRevision(revision)
	}
	return search(repository, revision)
}
