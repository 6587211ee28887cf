package handlers

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/gen/permissions"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/handlers/search"
	"github.com/ambient-fleet/ambient/sdk"
)

// listing says how to list one Kind. Their SQL varies with the request, so sqlc cannot generate it.
type listing[Row, Item any] struct {
	kind, table, order string
	// scopes names, for each scope whose bindings can reach a row, the column that holds that object's id.
	scopes map[policy.Scope]string
	show   func(*Row) Item
	// derived are the fields that can be searched although no column holds them as they are shown.
	derived   search.Columns
	permanent bool   // its rows are never deleted
	tally     string // a table whose totals add up to the number of each project's rows
}

// page converts to each of the generated list types.
type page[Item any] struct {
	Kind              string
	Page, Size, Total int32
	Items             []Item
}

// filter is a column and the values that it may have. With none, it lets every row through.
type filter struct {
	column string
	values []string
}

func equal(column, value string) filter {
	if value == "" {
		return filter{}
	}
	return filter{column, []string{value}}
}

// list returns the page that the call asks for, of the rows that its caller may see.
func (l listing[Row, Item]) list(ctx context.Context, s *Server, filters ...filter) (*page[Item], error) {
	query, err := l.query(callOf(ctx), filters)
	if err != nil {
		return nil, err
	}
	return readPage(ctx, s.Pool, query, "*", l.show)
}

// pageQuery finds one page of a list.
type pageQuery struct {
	kind         string
	count        string // a whole statement
	from         string // what follows the columns in the one that reads the rows
	args         []any
	number, size int32
}

func (l listing[Row, Item]) query(c *call, filters []filter) (pageQuery, error) {
	where := conditions{all: []string{"true"}}
	order, err := l.narrow(c, &where)
	if err != nil {
		return pageQuery{}, err
	}
	for _, f := range filters {
		if len(f.values) > 0 {
			where.all = append(where.all, where.among(f.column, f.values))
		}
	}
	if c.rule.On == permissions.Each {
		where.within(c.grants.Reach(c.rule.Needs), l.scopes)
	}
	matching := " WHERE " + strings.Join(where.all, " AND ")
	from := " FROM " + l.table + matching
	if !l.permanent {
		from += " AND deleted_at IS NULL"
	}
	query := pageQuery{kind: l.kind + "List", count: "SELECT count(*)" + from, from: from + " ORDER BY " + order, args: where.args}
	if l.tally != "" && !where.splitProjects {
		query.count = "SELECT coalesce(sum(total), 0)::bigint FROM " + l.tally + matching
	}
	query.number, query.size = c.paging()
	return query, nil
}

type batchSender interface {
	SendBatch(ctx context.Context, batch *pgx.Batch) pgx.BatchResults
}

// readPage reads the total, and some columns of the page's rows, in one trip.
func readPage[Row, Item any](ctx context.Context, conn batchSender, q pageQuery, columns string, show func(*Row) Item) (*page[Item], error) {
	result := &page[Item]{Kind: q.kind, Page: q.number, Items: []Item{}}
	var batch pgx.Batch
	batch.Queue(q.count, q.args...).QueryRow(func(row pgx.Row) error { return row.Scan(&result.Total) })
	paged := conditions{args: slices.Clone(q.args)}
	limit := fmt.Sprintf(" LIMIT %s OFFSET %s", paged.arg(q.size), paged.arg(int64(q.number-1)*int64(q.size)))
	batch.Queue("SELECT "+columns+q.from+limit, paged.args...).Query(func(found pgx.Rows) error {
		result.Items = slices.Grow(result.Items, int(min(q.size, result.Total)))
		for found.Next() {
			row, err := pgx.RowToStructByName[Row](found)
			if err != nil {
				return err
			}
			result.Items = append(result.Items, show(&row))
			result.Size++
		}
		return found.Err()
	})
	return result, conn.SendBatch(ctx, &batch).Close()
}

// paging reads two parameters that the generated server has already found to be numbers.
func (c *call) paging() (number, size int32) {
	read := func(name string, otherwise int32) int32 {
		if n, err := strconv.ParseInt(c.query.Get(name), 10, 32); err == nil {
			return int32(n)
		}
		return otherwise
	}
	if size = read("size", 100); size < 0 || size > sdk.MaxPageSize {
		size = sdk.MaxPageSize
	}
	return max(1, read("page", 1)), size
}

// conditions builds a WHERE clause. Values only ever become arguments.
type conditions struct {
	all           []string
	args          []any
	splitProjects bool // they may let through some of a project's rows and not others
}

func (c *conditions) arg(value any) string {
	c.args = append(c.args, value)
	return "$" + strconv.Itoa(len(c.args))
}

func (c *conditions) among(column string, values []string) string {
	c.splitProjects = c.splitProjects || column != "project_id"
	if len(values) == 1 {
		return column + " = " + c.arg(values[0]) // which lets an index give the order
	}
	return column + " = ANY(" + c.arg(values) + ")"
}

// within keeps the rows that the caller's bindings reach. It is reaches.cel, in SQL.
func (c *conditions) within(reach policy.Reach, scopes map[policy.Scope]string) {
	if reach.Everywhere {
		return
	}
	reached := []string{"false"}
	for _, scope := range policy.Scopes {
		if column, ids := scopes[scope], reach.IDs[scope]; column != "" && len(ids) > 0 {
			reached = append(reached, c.among(column, ids))
		}
	}
	c.all = append(c.all, "("+strings.Join(reached, " OR ")+")")
}
