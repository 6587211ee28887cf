package handlers

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/gen/rows"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
)

const sweepEvery = time.Minute

var stagedFiles = listing[db.StagedFile, oas.StagedFile]{kind: "StagedFile", table: "staged_files", order: "path", show: rows.StagedFile}

func stagedPath(name string) (string, error) {
	path, err := runnerspec.CleanPath(name)
	if err != nil {
		return "", apierr.Invalid.New("%v", err)
	} else if path == "." {
		return "", apierr.Invalid.New("path must name a file")
	}
	return path, nil
}

// ListStagedFiles lists a session's staged files by path.
func (s *Server) ListStagedFiles(ctx context.Context, params oas.ListStagedFilesParams) (*oas.StagedFileList, error) {
	page, err := stagedFiles.list(ctx, s, equal("session_id", params.SessionID))
	return (*oas.StagedFileList)(page), err
}

// GetStagedFile returns a staged file's bytes.
func (s *Server) GetStagedFile(ctx context.Context, params oas.GetStagedFileParams) (none oas.GetStagedFileOK, err error) {
	path, err := stagedPath(params.Path)
	if err != nil {
		return none, err
	}
	file, err := s.db.StagedFileGet(ctx, db.StagedFileGetParams{SessionID: params.SessionID, Path: path})
	if errors.Is(err, pgx.ErrNoRows) {
		return none, notFound("staged file", path)
	} else if err != nil {
		return none, err
	}
	data, err := s.Blobs.Open(ctx, file.ID)
	if errors.Is(err, fs.ErrNotExist) {
		return none, apierr.Conflict.New("the bytes of %.200q are not in this server's store: stage it again, and give all replicas one store", path)
	}
	return oas.GetStagedFileOK{Data: data}, s.storeFailed(ctx, err)
}

// StageFile stores a file for the session's workspace, in place of any at that path.
func (s *Server) StageFile(ctx context.Context, req oas.StageFileReq, params oas.StageFileParams) (*oas.StagedFile, error) {
	path, err := stagedPath(params.Path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(req.Data, runnerspec.MaxStagedFile+1))
	if err != nil {
		return nil, apierr.Malformed.New("the file did not arrive whole: send it again")
	} else if len(data) > runnerspec.MaxStagedFile {
		return nil, apierr.TooLarge.New("a staged file's limit is 10 MB: put a larger one in the workspace once the session runs")
	}
	id := newID()
	if err := s.db.StagedFileBegin(ctx, db.StagedFileBeginParams{ID: id, SessionID: params.SessionID, Path: path, Size: int64(len(data))}); err != nil {
		return nil, err
	}
	if err := s.Blobs.Put(ctx, id, data); err != nil {
		return nil, s.storeFailed(ctx, err)
	}
	var session db.Session
	file, err := inTx(ctx, s, func(ctx context.Context, t *tx) (file db.StagedFile, err error) {
		if session, err = t.SessionLock(ctx, params.SessionID); err != nil {
			return file, err
		}
		if session.Phase == string(oas.PhaseCreating) { // its runner may or may not have looked
			return file, errNoRunner(session.Phase)
		}
		if other, err := t.StagedFileClash(ctx, db.StagedFileClashParams{SessionID: session.ID, Path: path}); !errors.Is(err, pgx.ErrNoRows) {
			return file, cmp.Or[error](err, apierr.Conflict.New("%.200q is staged, and a file cannot be a directory too: delete it first", other))
		}
		if _, err := t.StagedFileDelete(ctx, db.StagedFileDeleteParams{SessionID: session.ID, Path: path}); err != nil {
			return file, err
		}
		t.event.Detail = path
		return t.StagedFileCommit(ctx, id)
	})
	if apierr.Conflict.Has(err) { // after any other failure the commit is in doubt
		_ = s.Blobs.Delete(ctx, id) // or the sweep does, within the hour
	}
	if err != nil {
		return nil, err
	}
	prompt(s.sweep)
	if session.Phase == string(oas.PhaseRunning) {
		err = s.deliverStaged(context.WithoutCancel(ctx), &file)
	}
	return new(rows.StagedFile(&file)), err
}

// deliverStaged withdraws a file that the runner refuses, since it would fail every later start.
// No other failure matters: a busy runner has copied it first, and one that is lost has a successor.
func (s *Server) deliverStaged(ctx context.Context, file *db.StagedFile) error {
	refusal := s.reload(ctx, &client.ReloadSessionParams{FilesOnly: new(true)})
	if !apierr.Invalid.Has(refusal) {
		return nil
	}
	err := s.write(ctx, func(ctx context.Context, t *tx) error {
		t.event.Detail = file.Path + ": undone, since the runner refused it"
		_, err := t.StagedFileDelete(ctx, db.StagedFileDeleteParams{SessionID: file.SessionID, Path: file.Path})
		return err
	})
	return cmp.Or[error](err, apierr.Invalid.New("the session's runner refused the file, so it is not staged: %v", refusal))
}

// DeleteStagedFile deletes a staged file.
func (s *Server) DeleteStagedFile(ctx context.Context, params oas.DeleteStagedFileParams) error {
	path, err := stagedPath(params.Path)
	if err != nil {
		return err
	}
	defer prompt(s.sweep)
	return s.write(ctx, func(ctx context.Context, t *tx) error {
		deleted, err := t.StagedFileDelete(ctx, db.StagedFileDeleteParams{SessionID: params.SessionID, Path: path})
		if t.event.Detail = path; err == nil && deleted == 0 {
			return notFound("staged file", path)
		}
		return err
	})
}

func (s *Server) storeFailed(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	s.Log.ErrorContext(ctx, "the file store failed", "operation_id", callOf(ctx).id, "error", err)
	return apierr.Unavailable.New("the server's file store is full or out of reach: try again; its log has the cause")
}

// sweepFiles removes the bytes of staged files that are deleted. Replicas may do so side by side.
func (s *Server) sweepFiles(ctx context.Context) {
	s.every(ctx, sweepEvery, s.sweep, "remove deleted files", func() error {
		ids, err := s.db.StagedFilesToSweep(ctx)
		for i := 0; i < len(ids) && err == nil; i++ {
			if err = s.Blobs.Delete(ctx, ids[i]); err == nil {
				err = s.db.StagedFileForget(ctx, ids[i])
			}
		}
		return err
	})
}
