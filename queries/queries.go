// Package queries holds the database's migrations, and the SQL from which sqlc generates gen/db.
//
// Where a Kind's Save query takes every column in the table's order, its parameters
// convert from the row's own type, and creating and changing share one mapping.
package queries

import "embed"

// Migrations holds goose migrations, in the folder migrations. A released one is never edited.
//
//go:embed migrations/*.sql
var Migrations embed.FS
