// Package secretfile writes keys that must never be replaced, nor be found half written.
package secretfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ambient-fleet/ambient/internal/durable"
)

// Create writes a file that only its owner can read, unless there is one. It appears whole or not at all.
func Create(path string, content []byte) error {
	if _, err := os.Stat(path); err == nil {
		return nil // its directory may be read-only
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".key-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Link(file.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return durable.SyncDir(filepath.Dir(path))
}
