package handlers

import (
	"cmp"
	"context"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
)

// ListSessions lists sessions, newest first.
func (s *Server) ListSessions(ctx context.Context, params oas.ListSessionsParams) (*oas.SessionList, error) {
	phases := filter{column: "phase"}
	for _, phase := range params.Phase {
		phases.values = append(phases.values, string(phase))
	}
	return s.listSessions(ctx, phases, equal("project_id", cmp.Or(params.ProjectID.Value, params.XAmbientProject.Value)))
}

// ListAgentSessions lists an agent's sessions, newest first.
func (s *Server) ListAgentSessions(ctx context.Context, _ oas.ListAgentSessionsParams) (*oas.SessionList, error) {
	return s.listSessions(ctx, equal("agent_id", callOf(ctx).found.at.Agent))
}

// listSessions asks which versions of which rows make up the page, and then reads only those that it has not
// shown lately. A session has many columns, and most sessions of a page have ended and change no more.
func (s *Server) listSessions(ctx context.Context, filters ...filter) (list *oas.SessionList, err error) {
	query, err := sessions.query(callOf(ctx), filters)
	if err != nil {
		return nil, err
	}
	oneSnapshot := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	err = pgx.BeginTxFunc(ctx, s.Pool, oneSnapshot, func(tx pgx.Tx) error {
		found, err := readPage(ctx, tx, query, "id, xmin", func(v *rowVersion) rowVersion { return *v })
		if err != nil {
			return err
		}
		list = &oas.SessionList{Kind: found.Kind, Page: found.Page, Size: found.Size, Total: found.Total}
		list.Items, err = s.listed.show(ctx, db.New(tx), found.Items)
		return err
	})
	return list, err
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

// listedSessions holds sessions as lists have shown them. Requests share them, so none may change one.
type listedSessions struct {
	*lru.Cache[rowVersion, *oas.Session]
}

func newListedSessions() listedSessions {
	cache, _ := lru.New[rowVersion, *oas.Session](mostListed) // fails only for a size below one
	return listedSessions{cache}
}

// show needs queries that see the snapshot in which the versions were read.
func (l listedSessions) show(ctx context.Context, queries *db.Queries, versions []rowVersion) ([]oas.Session, error) {
	items := make([]oas.Session, len(versions))
	var missing []string
	places := map[string]int{}
	for i, version := range versions {
		if shown, known := l.Get(version); known {
			items[i] = *shown
		} else {
			missing, places[version.ID] = append(missing, version.ID), i
		}
	}
	if len(missing) == 0 {
		return items, nil
	}
	found, err := queries.SessionsByID(ctx, missing)
	for i := range found {
		shown, place := showSession(&found[i]), places[found[i].ID]
		items[place] = shown
		if text, err := shown.MarshalJSON(); err == nil && len(text) <= mostListedBytes {
			l.Add(versions[place], &shown)
		}
	}
	return items, err
}
