package handlers

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
)

// ListSessions lists sessions, newest first.
func (s *Server) ListSessions(ctx context.Context, params oas.ListSessionsParams, w http.ResponseWriter) error {
	phases := filter{column: "phase"}
	for _, phase := range params.Phase {
		phases.values = append(phases.values, string(phase))
	}
	return s.listSessions(ctx, w, phases, equal("project_id", cmp.Or(params.ProjectID.Value, params.XAmbientProject.Value)))
}

// ListAgentSessions lists an agent's sessions, newest first.
func (s *Server) ListAgentSessions(ctx context.Context, _ oas.ListAgentSessionsParams, w http.ResponseWriter) error {
	return s.listSessions(ctx, w, equal("agent_id", callOf(ctx).found.at.Agent))
}

// listSessions asks which versions of which rows make up the page, and then reads only those that it has not
// shown lately. A session has many columns, and most sessions of a page have ended and change no more.
func (s *Server) listSessions(ctx context.Context, w http.ResponseWriter, filters ...filter) error {
	query, err := sessions.query(callOf(ctx), filters)
	if err != nil {
		return err
	}
	var (
		found *page[rowVersion]
		items [][]byte
	)
	oneSnapshot := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	if err := pgx.BeginTxFunc(ctx, s.Pool, oneSnapshot, func(tx pgx.Tx) (err error) {
		if found, err = readPage(ctx, tx, query, "id, xmin", func(v *rowVersion) rowVersion { return *v }); err == nil {
			items, err = s.listed.encode(ctx, db.New(tx), found.Items)
		}
		return err
	}); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	_, _ = fmt.Fprintf(w, `{"kind":%q,"page":%d,"size":%d,"total":%d,"items":[`, found.Kind, found.Page, found.Size, found.Total)
	_, _ = w.Write(bytes.Join(items, []byte(",")))
	_, _ = io.WriteString(w, "]}")
	return nil
}

// rowVersion names a row's content: whatever changes a row gives it another xmin.
type rowVersion struct {
	ID   string
	Xmin uint32
}

// The bounds of listedSessions.
const (
	mostListed      = 2000
	mostListedBytes = 8 << 10 // of one session's JSON
)

// listedSessions holds the JSON of sessions that lists have shown.
type listedSessions struct{ *lru.Cache[rowVersion, []byte] }

func newListedSessions() listedSessions {
	cache, _ := lru.New[rowVersion, []byte](mostListed) // fails only for a size below one
	return listedSessions{cache}
}

// encode needs queries that see the snapshot in which the versions were read.
func (l listedSessions) encode(ctx context.Context, queries *db.Queries, versions []rowVersion) ([][]byte, error) {
	items, missing := make([][]byte, len(versions)), map[string]int{}
	for i, version := range versions {
		if items[i], _ = l.Get(version); items[i] == nil {
			missing[version.ID] = i
		}
	}
	if len(missing) == 0 {
		return items, nil
	}
	found, err := queries.SessionsByID(ctx, slices.Collect(maps.Keys(missing)))
	for i := 0; i < len(found) && err == nil; i++ {
		place := missing[found[i].ID]
		if items[place], err = new(showSession(&found[i])).MarshalJSON(); err == nil && len(items[place]) <= mostListedBytes {
			l.Add(versions[place], items[place])
		}
	}
	return items, err
}
