// Package backup packs a directory into a tar.gz archive, and unpacks one.
package backup

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// format marks our archives, in the gzip header.
const format = "ambient backup 1"

// Write packs the files, directories and symbolic links in dir, but for those that skip names. Links are not followed.
func Write(to io.Writer, dir string, skip func(path string) bool) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	compressed := gzip.NewWriter(to)
	compressed.Comment = format
	p := packer{archive: tar.NewWriter(compressed), root: root, skip: skip}
	if err := p.addContent(".", true); err != nil {
		return err
	}
	return errors.Join(p.archive.Close(), compressed.Close())
}

type packer struct {
	archive *tar.Writer
	root    *os.Root
	skip    func(path string) bool
}

func (p packer) add(name string) (err error) {
	if p.skip(name) {
		return nil
	}
	info, err := p.root.Lstat(name)
	if err != nil {
		return err
	}
	var (
		target string
		needed fs.FileMode // to read it
	)
	switch info.Mode().Type() {
	case 0:
		needed = 0o400
	case fs.ModeDir:
		needed = 0o500
	case fs.ModeSymlink:
		if target, err = p.root.Readlink(name); err != nil {
			return err
		}
	default:
		return nil
	}
	header, err := tar.FileInfoHeader(info, target)
	if err != nil {
		return err
	}
	header.Name = name
	if err := p.archive.WriteHeader(header); err != nil || needed == 0 {
		return err
	}
	if info.Mode()&needed != needed { // as an agent may leave it after a test of permissions
		if err := p.root.Chmod(name, info.Mode()|needed); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, p.root.Chmod(name, info.Mode())) }()
	}
	return p.addContent(name, info.IsDir())
}

// addContent walks by itself, since root.FS refuses a name that is not UTF-8.
func (p packer) addContent(name string, isDir bool) error {
	file, err := p.root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if !isDir {
		_, err = io.Copy(p.archive, file)
		return err
	}
	children, err := file.Readdirnames(0)
	slices.Sort(children)
	for i := 0; i < len(children) && err == nil; i++ {
		err = p.add(filepath.Join(name, children[i]))
	}
	return err
}

// Read unpacks an archive that Write made into an empty directory. Nothing in it can lead outside.
func Read(from io.Reader, dir string) error {
	compressed, err := gzip.NewReader(from)
	if err != nil || compressed.Comment != format {
		return errors.New("it is not a backup that this Ambient can read")
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var dirs []*tar.Header
	for archive := tar.NewReader(compressed); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return damaged(err)
		}
		switch header.Typeflag {
		case tar.TypeDir:
			dirs, err = append(dirs, header), root.Mkdir(header.Name, 0o700)
		case tar.TypeSymlink:
			err = root.Symlink(header.Linkname, header.Name)
		default:
			err = extract(root, header, archive)
		}
		if _, onDisk := errors.AsType[*fs.PathError](err); err != nil && !onDisk && header.Typeflag == tar.TypeReg {
			return damaged(err)
		} else if err != nil {
			return fmt.Errorf("unpacking %q: %w", header.Name, err)
		}
	}
	if _, err := io.Copy(io.Discard, compressed); err != nil { // the checksum comes last
		return damaged(err)
	}
	// A directory that is read-only could not have been filled.
	for _, header := range slices.Backward(dirs) {
		if err := setAttributes(root, header); err != nil {
			return err
		}
	}
	return nil
}

func damaged(cause error) error { return fmt.Errorf("it is damaged or incomplete: %w", cause) }

func extract(root *os.Root, header *tar.Header, content io.Reader) error {
	file, err := root.OpenFile(header.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close(), setAttributes(root, header))
}

func setAttributes(root *os.Root, header *tar.Header) error {
	return errors.Join(root.Chtimes(header.Name, header.ModTime, header.ModTime), root.Chmod(header.Name, header.FileInfo().Mode().Perm()))
}
