package handlers

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/internal/fleet"
)

// claimObjects makes the application the manager of those objects that have none.
func (t *tx) claimObjects(ctx context.Context, app *db.Application, records []fleet.Record) error {
	encoded, _ := json.Marshal(records) // they are all strings
	return t.ApplicationObjectsClaim(ctx, db.ApplicationObjectsClaimParams{Server: app.DestinationAmbientURL, ApplicationID: app.ID, Records: encoded})
}

// keepObjects makes the records all that the application manages.
func (t *tx) keepObjects(ctx context.Context, app *db.Application, records []fleet.Record) error {
	if lostItsProject(app) {
		records = slices.DeleteFunc(records, func(record fleet.Record) bool { return record.Kind != fleet.Credential })
	}
	encoded, _ := json.Marshal(records)
	if err := t.ApplicationObjectsKeep(ctx, db.ApplicationObjectsKeepParams{ApplicationID: app.ID, Records: encoded}); err != nil {
		return err
	}
	return t.claimObjects(ctx, app, records)
}

// rivalsOf names the other applications that manage objects in this one's destination.
func (t *tx) rivalsOf(ctx context.Context, app *db.Application) (map[fleet.Key]string, error) {
	claimed, err := t.ApplicationObjectsOfRivals(ctx, db.ApplicationObjectsOfRivalsParams{
		Server: app.DestinationAmbientURL, Project: app.DestinationProject, ApplicationID: app.ID,
	})
	rivals := map[fleet.Key]string{}
	for _, row := range claimed {
		rivals[fleet.Key{Kind: row.Kind, Project: row.Project, Name: row.Name}] = row.Application
	}
	return rivals, err
}
