package handlers

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/handlers/apierr"
)

// GetDeletedSession confirms that a session existed and was deleted.
func (s *Server) GetDeletedSession(ctx context.Context, params oas.GetDeletedSessionParams) (*oas.DeletedSession, error) {
	deletedAt, err := s.db.SessionDeletedAt(ctx, params.ID)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, notFound("deleted session", params.ID)
	}
	return &oas.DeletedSession{ID: params.ID, DeletedAt: orZero(deletedAt).UTC()}, err
}

// GetDeletedProject confirms that a project existed and was deleted.
func (s *Server) GetDeletedProject(ctx context.Context, params oas.GetDeletedProjectParams) (*oas.DeletedProject, error) {
	createdAt, err := time.Parse(time.RFC3339Nano, params.CreatedAt)
	if err != nil {
		return nil, apierr.BadRequest.New("created_at must be a time such as 2026-01-02T15:04:05Z")
	}
	deletedAt, err := s.db.ProjectDeletedAt(ctx, db.ProjectDeletedAtParams{Name: params.Name, CreatedAt: createdAt})
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, notFound("deleted project", params.Name)
	}
	return &oas.DeletedProject{Name: params.Name, DeletedAt: orZero(deletedAt).UTC()}, err
}
