// Package blob keeps files' bytes outside the database, on a disk or in S3.
package blob

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ambient-fleet/ambient/internal/durable"
)

// Store holds bytes under keys. A key is letters and digits, and is written once.
type Store interface {
	// Put returns once the bytes are durable.
	Put(ctx context.Context, key string, data []byte) error
	// Open fails with fs.ErrNotExist if the key has no bytes.
	Open(ctx context.Context, key string) (io.ReadCloser, error)
	// Delete succeeds for a key that has none, too.
	Delete(ctx context.Context, key string) error
}

// Dir is a Store in a directory. Replicas must share it.
type Dir string

// Put implements Store.
func (d Dir) Put(_ context.Context, key string, data []byte) error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(string(d), key), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return durable.SyncDir(string(d))
}

// Open implements Store.
func (d Dir) Open(_ context.Context, key string) (io.ReadCloser, error) {
	return os.Open(filepath.Join(string(d), key))
}

// Delete implements Store.
func (d Dir) Delete(_ context.Context, key string) error {
	if err := os.Remove(filepath.Join(string(d), key)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
