package kustomize

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// files is where a build reads from.
type files interface {
	fs.FS
	// resolve returns the name to open for an entry of the kustomization in dir.
	resolve(dir, entry string) (string, error)
}

// disk is the user's own machine, all of which an overlay may name.
type disk struct{}

func (disk) Open(name string) (fs.File, error)     { return os.Open(name) }
func (disk) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }

func (disk) resolve(dir, entry string) (string, error) {
	if filepath.IsAbs(entry) {
		return entry, nil
	}
	return filepath.Join(dir, entry), nil
}

// checkout is a repository that nothing may lead out of. Its links are followed here, since a
// file system that follows them itself may go anywhere.
type checkout struct{ fs.FS }

var errOutside = errors.New("it lies outside the repository")

const maxLinks = 40

func (c checkout) resolve(dir, entry string) (string, error) {
	if path.IsAbs(entry) {
		return "", errOutside
	}
	resolved, rest := ".", strings.Split(path.Join(dir, entry), "/")
	for links := 0; len(rest) > 0; {
		next := path.Join(resolved, rest[0])
		if rest = rest[1:]; !fs.ValidPath(next) {
			return "", errOutside
		}
		info, err := fs.Lstat(c.FS, next)
		if err != nil {
			return "", err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			resolved = next
			continue
		}
		target, err := fs.ReadLink(c.FS, next)
		switch links++; {
		case err != nil:
			return "", err
		case path.IsAbs(target):
			return "", errOutside
		case links > maxLinks:
			return "", errors.New("its symbolic links go round in a circle")
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return resolved, nil
}

// remote matches what kustomize itself would fetch.
var remote = regexp.MustCompile(`(?i)://|^git::|^[\w.-]+@[\w.-]+:|^github\.com[/:]|\?(ref|version)=`)

// find returns the name and the nature of what an entry refers to.
func find(in files, dir, entry string) (name string, isDir bool, err error) {
	if remote.MatchString(entry) {
		return "", false, errors.New("remote files are never fetched: copy them beside the others")
	}
	var info fs.FileInfo
	if name, err = in.resolve(dir, entry); err == nil {
		info, err = fs.Stat(in, name)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", false, fs.ErrNotExist
	case err != nil:
		return "", false, err
	case !info.IsDir() && !info.Mode().IsRegular():
		return "", false, errors.New("it is neither a file nor a directory")
	}
	return name, info.IsDir(), nil
}
