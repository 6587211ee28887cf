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
	archive := tar.NewWriter(compressed)
	// Not root.FS, which refuses a name that is not UTF-8.
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(dir, path) // it lies in dir
		switch {
		case err != nil || name == ".":
			return err
		case skip(name) && entry.IsDir():
			return fs.SkipDir
		case skip(name) || entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
			return nil
		}
		return add(archive, root, name)
	})
	return errors.Join(err, archive.Close(), compressed.Close())
}

func add(archive *tar.Writer, root *os.Root, name string) error {
	info, err := root.Lstat(name)
	if err != nil {
		return err
	}
	var target string
	if info.Mode().Type() == fs.ModeSymlink {
		if target, err = root.Readlink(name); err != nil {
			return err
		}
	}
	header, err := tar.FileInfoHeader(info, target)
	if err != nil {
		return err
	}
	header.Name = name
	if err := archive.WriteHeader(header); err != nil || !info.Mode().IsRegular() {
		return err
	}
	file, err := root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(archive, file)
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
			return fmt.Errorf("it is damaged or incomplete: %w", err)
		}
		switch header.Typeflag {
		case tar.TypeDir:
			dirs, err = append(dirs, header), root.Mkdir(header.Name, 0o700)
		case tar.TypeSymlink:
			err = root.Symlink(header.Linkname, header.Name)
		default:
			err = extract(root, header, archive)
		}
		if err != nil {
			return fmt.Errorf("unpacking %q: %w", header.Name, err)
		}
	}
	if _, err := io.Copy(io.Discard, compressed); err != nil { // the checksum comes last
		return fmt.Errorf("it is damaged or incomplete: %w", err)
	}
	// A directory that is read-only could not have been filled.
	for _, header := range slices.Backward(dirs) {
		if err := setAttributes(root, header); err != nil {
			return err
		}
	}
	return nil
}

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
