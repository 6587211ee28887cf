package handlers

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/input"
	"github.com/ambient-fleet/ambient/sdk/record"
)

// RunSession is AG-UI's run endpoint: it stores the newest message and streams the run that answers it.
func (s *Server) RunSession(ctx context.Context, req *oas.RunInput, params oas.RunSessionParams, w http.ResponseWriter) error {
	if !callOf(ctx).grants.Allow("session_message:list", callOf(ctx).found.at) {
		return errForbidden
	}
	stream := &eventStream{session: params.SessionID, threadID: req.ThreadId.Value, runID: req.RunId.Value, waits: waits{interrupts: true}}
	if len(req.Resume) > 0 {
		return s.streamEvents(ctx, w, stream, func(ctx context.Context) (int64, error) { return stream.resume(ctx, s, req.Resume) })
	}
	if len(req.Messages) == 0 || req.Messages[len(req.Messages)-1].Role != record.TypeUser {
		return apierr.Invalid.New("messages must end with one whose role is user")
	}
	last := req.Messages[len(req.Messages)-1]
	text, err := textOf(last.Content)
	if err = cmp.Or(err, input.CheckText("id", last.ID.Value)); err != nil {
		return err
	}
	return s.streamEvents(ctx, w, stream, func(ctx context.Context) (int64, error) {
		key := ""
		if last.ID.Value != "" {
			key = "agui " + last.ID.Value
		}
		stored, err := s.push(ctx, db.SessionMessage{SessionID: params.SessionID, EventType: record.TypeUser, Payload: text}, key)
		if err != nil {
			return 0, err
		}
		return stored.Seq, nil
	})
}

func textOf(content []byte) (text string, err error) {
	var parts []struct{ Type, Text string }
	if json.Unmarshal(content, &text) != nil && json.Unmarshal(content, &parts) == nil {
		texts := make([]string, len(parts))
		for i, part := range parts {
			if texts[i] = part.Text; part.Type != "text" {
				return "", apierr.Invalid.New("content can hold only text: put any other file in the workspace")
			}
		}
		text = strings.Join(texts, "\n")
	}
	if text == "" {
		return "", apierr.Invalid.New("the last message's content must be text, and not empty")
	}
	return text, input.CheckText("content", text)
}
