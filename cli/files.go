package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
)

// download writes an answer of any size to a file or to standard output.
func (a *app) download(cmd *cobra.Command) action {
	path := fileFlag(cmd, "Write to this `file`, in place of standard output.")
	return func(ctx context.Context, req request) error {
		res, err := a.open(ctx, req)
		if err != nil {
			return err
		}
		defer res.Body.Close()
		if *path == stdinPath {
			err = a.relay(res.Body)
		} else {
			progress := a.Busy("Download", res.ContentLength)
			err = save(*path, io.TeeReader(res.Body, progress))
			progress.Done()
		}
		if err != nil {
			return fmt.Errorf("the download is not complete: %w", err)
		}
		return nil
	}
}

// upload sends a file, or standard input, as it is read.
func (a *app) upload(cmd *cobra.Command) action {
	path := fileFlag(cmd, "Read this `file`, in place of standard input.")
	return func(ctx context.Context, req request) error {
		// The transport waits for a read of the body, which a keyboard or a pipe may never end.
		req.content = patientReader{ctx, a.In}
		if *path != stdinPath {
			file, size, err := openToSend(*path)
			if err != nil {
				return usagef("--file: %w", err)
			}
			defer file.Close()
			req.content, req.contentLength = file, size
		} else if a.Interactive() {
			a.Remark("Type the file's content, then Ctrl-D on a line of its own.")
		}
		res, err := a.sendContent(ctx, req)
		if err != nil {
			return err
		}
		stored, err := a.readAnswer(res)
		if err != nil {
			return err
		}
		return a.show(req, stored, false)
	}
}

func (a *app) sendContent(ctx context.Context, req request) (*http.Response, error) {
	if req.contentLength > 0 { // else it may be coming from the keyboard
		progress := a.Busy("Upload", req.contentLength)
		defer progress.Done()
		req.content = io.TeeReader(req.content, progress)
	}
	return a.open(ctx, req)
}

func fileFlag(cmd *cobra.Command, help string) *string {
	path := stdinPath
	cmd.Flags().FuncP("file", "f", help, nonEmpty(&path))
	return &path
}

// openToSend also returns the size, with which the server can refuse a file before it is sent.
func openToSend(path string) (*os.File, int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	if info.IsDir() {
		return nil, 0, fmt.Errorf("%s is a directory: send its files one by one, or as an archive", path)
	}
	file, err := os.Open(path)
	return file, info.Size(), err
}

// patientReader gives up on a read when its context ends.
type patientReader struct {
	ctx    context.Context
	source io.Reader
}

func (r patientReader) Read(p []byte) (int, error) {
	own := make([]byte, len(p)) // a read that was given up may yet write to it
	n, err := interruptibly(r.ctx, func() (int, error) { return r.source.Read(own) })
	return copy(p, own[:n]), err
}

// save replaces a file only once all of the content has come. A link, a pipe or a device is
// written through, as a shell would.
func save(path string, content io.Reader) error {
	write := func(name string, mode os.FileMode) error {
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	}
	mode := os.FileMode(0o666)
	if old, err := os.Lstat(path); err == nil {
		if !old.Mode().IsRegular() {
			return write(path, mode)
		}
		mode = old.Mode().Perm()
	}
	partial := filepath.Join(filepath.Dir(path), ".acpctl-"+rand.Text())
	defer os.Remove(partial)
	if err := write(partial, mode); err != nil {
		return err
	}
	return os.Rename(partial, path)
}
