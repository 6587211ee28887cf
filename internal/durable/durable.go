// Package durable makes changes to files outlast a power cut.
package durable

import (
	"errors"
	"os"
)

// SyncDir waits until the disk has a directory's entries, such as those of a file that was just created or renamed.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
