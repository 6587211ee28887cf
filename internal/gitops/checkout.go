package gitops

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

const maxLinks = 40

var (
	errOutside = errors.New("a symbolic link leads outside the repository")
	errLoop    = errors.New("symbolic links lead round in a circle")
)

// checkout is a commit's tree as an fs.ReadLinkFS. A submodule is an empty file.
type checkout struct {
	root *node
	left int64 // of the bytes that may be read: trees can repeat one another without end
}

// node is a file, a link or a directory. It is its own fs.FileInfo and fs.DirEntry.
type node struct {
	entry    object.TreeEntry
	parent   *node
	tree     *object.Tree // of a directory that has been entered
	children map[string]*node
}

func newCheckout(root *object.Tree) *checkout {
	return &checkout{root: &node{entry: object.TreeEntry{Name: ".", Mode: filemode.Dir}, tree: root}, left: maxUnpacked}
}

func (c *checkout) spend(size int64) error {
	if c.left -= size + overhead; c.left < 0 {
		return errTooLarge
	}
	return nil
}

func (c *checkout) enter(dir *node) (err error) {
	if dir.children != nil || !dir.IsDir() {
		return nil
	}
	if dir.tree == nil {
		if dir.tree, err = dir.parent.tree.Tree(dir.entry.Name); err != nil {
			return err
		}
	}
	dir.children = map[string]*node{}
	for _, entry := range dir.tree.Entries {
		if fs.ValidPath(entry.Name) && entry.Name != "." && !strings.Contains(entry.Name, "/") {
			dir.children[entry.Name] = &node{entry: entry, parent: dir}
		}
	}
	return c.spend(int64(len(dir.children)) * overhead)
}

func (c *checkout) read(file *node) ([]byte, error) {
	if err := c.spend(file.Size()); err != nil || !file.entry.Mode.IsFile() {
		return nil, err
	}
	blob, err := file.parent.tree.TreeEntryFile(&file.entry)
	if err != nil {
		return nil, err
	}
	content, err := blob.Contents()
	return []byte(content), err
}

// find walks to a name. It follows every link on the way, and the last only if told to.
func (c *checkout) find(name string, follow bool) (*node, error) {
	if !fs.ValidPath(name) {
		return nil, fs.ErrInvalid
	}
	at, links := c.root, 0
	for rest := name; rest != ""; {
		var step string
		switch step, rest, _ = strings.Cut(rest, "/"); step {
		case "", ".":
			continue
		case "..":
			if at = at.parent; at == nil {
				return nil, errOutside
			}
			continue
		}
		if err := c.enter(at); err != nil {
			return nil, err
		}
		if at = at.children[step]; at == nil {
			return nil, fs.ErrNotExist
		} else if at.Type() != fs.ModeSymlink || rest == "" && !follow {
			continue
		}
		target, err := c.read(at)
		switch links++; {
		case err != nil:
			return nil, err
		case path.IsAbs(string(target)):
			return nil, errOutside
		case links > maxLinks:
			return nil, errLoop
		}
		at, rest = at.parent, string(target)+"/"+rest
	}
	return at, nil
}

func (c *checkout) Open(name string) (fs.File, error) {
	found, err := c.find(name, true)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	content, err := c.read(found)
	if err = errors.Join(err, c.enter(found)); err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	opened := &file{Reader: bytes.NewReader(content), info: renamed{found, path.Base(name)}}
	for _, child := range found.children {
		opened.entries = append(opened.entries, child)
	}
	return opened, nil
}

func (c *checkout) Lstat(name string) (fs.FileInfo, error) {
	found, err := c.find(name, false)
	if err != nil {
		return nil, &fs.PathError{Op: "lstat", Path: name, Err: err}
	}
	return found, nil
}

func (c *checkout) ReadLink(name string) (string, error) {
	found, err := c.find(name, false)
	if err == nil && found.Type() != fs.ModeSymlink {
		err = fs.ErrInvalid
	}
	if err != nil {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: err}
	}
	target, err := c.read(found)
	return string(target), err
}

func (n *node) Name() string               { return n.entry.Name }
func (n *node) IsDir() bool                { return n.entry.Mode == filemode.Dir }
func (n *node) Mode() fs.FileMode          { return n.Type() | 0o555 }
func (n *node) ModTime() time.Time         { return time.Time{} }
func (n *node) Sys() any                   { return nil }
func (n *node) Info() (fs.FileInfo, error) { return n, nil }

func (n *node) Type() fs.FileMode {
	switch n.entry.Mode {
	case filemode.Dir:
		return fs.ModeDir
	case filemode.Symlink:
		return fs.ModeSymlink
	}
	return 0
}

func (n *node) Size() int64 {
	if n.entry.Mode.IsFile() {
		if blob, err := n.parent.tree.TreeEntryFile(&n.entry); err == nil {
			return blob.Size
		}
	}
	return 0
}

// renamed is a node under the name of the link that led to it.
type renamed struct {
	*node
	name string
}

func (r renamed) Name() string { return r.name }

type file struct {
	*bytes.Reader
	info    fs.FileInfo
	entries []fs.DirEntry
}

func (f *file) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *file) Close() error               { return nil }

func (f *file) Read(p []byte) (int, error) {
	if f.info.IsDir() {
		return 0, &fs.PathError{Op: "read", Path: f.info.Name(), Err: errors.New("is a directory")}
	}
	return f.Reader.Read(p)
}

func (f *file) ReadDir(n int) (entries []fs.DirEntry, err error) {
	switch {
	case !f.info.IsDir():
		return nil, &fs.PathError{Op: "readdir", Path: f.info.Name(), Err: errors.New("not a directory")}
	case n > 0 && len(f.entries) == 0:
		return nil, io.EOF
	case n <= 0 || n > len(f.entries):
		n = len(f.entries)
	}
	entries, f.entries = f.entries[:n], f.entries[n:]
	return entries, nil
}
