package runnerd

import (
	"bytes"
	"context"
	"encoding/json"
	"io"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/runnerd/uplink"
	"github.com/ambient-fleet/ambient/sdk"
	"github.com/ambient-fleet/ambient/sdk/record"
)

// api is the calls that a runner makes. They wait out any outage.
type api struct{ *uplink.Uplink }

func (a *api) session(ctx context.Context) (session client.Session, err error) {
	err = a.Call(ctx, "read its session", func(ctx context.Context) error {
		session, err = a.GetSession(ctx, a.SessionID)
		return err
	})
	return session, err
}

func (a *api) record(ctx context.Context, idempotencyKey string, message client.RecordCreate) error {
	return a.Call(ctx, "record a message", func(ctx context.Context) error {
		_, err := a.RecordSessionMessage(ctx, a.SessionID, &client.RecordSessionMessageParams{IdempotencyKey: &idempotencyKey}, message)
		return err
	})
}

func (a *api) report(ctx context.Context, progress client.Progress) error {
	return a.Call(ctx, "report its progress", func(ctx context.Context) error {
		return a.ReportSessionProgress(ctx, a.SessionID, progress)
	})
}

func (a *api) stagedFiles(ctx context.Context) (files []client.StagedFile, err error) {
	for file, err := range sdk.All(func(page int32) ([]client.StagedFile, int32, error) {
		var list client.StagedFileList
		err := a.Call(ctx, "list its staged files", func(ctx context.Context) (err error) {
			list, err = a.ListStagedFiles(ctx, a.SessionID, &client.ListStagedFilesParams{Page: &page})
			return err
		})
		return list.Items, list.Total, err
	}) {
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (a *api) stagedFile(ctx context.Context, path string) (io.Reader, error) {
	var content bytes.Buffer
	err := a.Call(ctx, "read a staged file", func(ctx context.Context) error {
		res, err := a.Raw.GetStagedFile(ctx, a.SessionID, path)
		if err != nil {
			return err
		}
		defer res.Body.Close()
		content.Reset()
		_, err = content.ReadFrom(res.Body)
		return err
	})
	return &content, err
}

// follow passes on each message of one type after the given seq, in order, and always ends with an error.
func (a *api) follow(ctx context.Context, purpose, eventType string, afterSeq int64, each func(client.SessionMessage) error) error {
	return a.Retry(ctx, purpose, func() error {
		for message, err := range a.FollowMessages(ctx, a.SessionID, afterSeq) {
			if err == nil && message.EventType == eventType {
				err = each(message)
			}
			if err != nil {
				return err
			}
			afterSeq = message.Seq
		}
		return ctx.Err()
	})
}

func (a *api) followUserMessages(ctx context.Context, afterSeq int64, messages chan<- client.SessionMessage) error {
	return a.follow(ctx, "follow its messages", record.TypeUser, afterSeq, func(message client.SessionMessage) error {
		if err := a.holdWhileStopping(ctx); err != nil {
			return err
		}
		return handOver(ctx, message, messages)
	})
}

// followApprovals has a stream of its own, since the other stands still while a message waits for its turn.
func (a *api) followApprovals(ctx context.Context, afterSeq int64, notices chan<- record.Notice) error {
	return a.follow(ctx, "follow its approvals", record.TypeSystem, afterSeq, func(message client.SessionMessage) error {
		var notice record.Notice
		if json.Unmarshal([]byte(message.Payload), &notice) != nil || notice.Approval == "" {
			return nil
		}
		return handOver(ctx, notice, notices)
	})
}

func handOver[T any](ctx context.Context, value T, to chan<- T) error {
	select {
	case to <- value:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// openApprovals returns those that an earlier runner asked for and did not use, newest first.
func (a *api) openApprovals(ctx context.Context, session client.Session) (approvals []client.Approval, err error) {
	if session.StartTime.IsZero() {
		return nil, nil
	}
	err = a.Call(ctx, "list its approvals", func(ctx context.Context) error {
		list, err := a.ListApprovals(ctx, &client.ListApprovalsParams{SessionID: &session.ID, Search: new("closed = false")})
		approvals = list.Items
		return err
	})
	return approvals, err
}

// holdWhileStopping leaves a message that follows a stop for the next start, however late the runner's signal comes.
func (a *api) holdWhileStopping(ctx context.Context) error {
	session, err := a.session(ctx)
	if err != nil || session.Phase != client.PhaseStopping {
		return err
	}
	<-ctx.Done()
	return ctx.Err()
}
