package view

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ambient-fleet/ambient/cli/term"
	"github.com/ambient-fleet/ambient/gen/clibind"
	"github.com/ambient-fleet/ambient/sdk"
)

const maxCell = 64 // more than any name or id takes

// Differs reports whether a change to an object would show. A table holds only some fields.
func (p *Printer) Differs(before, now Object) bool {
	if before == nil || p.Format.Encoded() {
		return !reflect.DeepEqual(before, now)
	}
	return slices.ContainsFunc(p.columns(), func(column string) bool { return cellText(before, column) != cellText(now, column) })
}

func (p *Printer) columns() []string {
	shape := clibind.Shapes[p.Shape]
	if len(p.Only) > 0 {
		return p.Only
	} else if p.Format == Wide {
		return slices.Concat(shape.Columns, shape.Wide)
	}
	return shape.Columns
}

// table prints a row for each object, after a header if these are the first. Columns only ever
// grow, so that the rows of a stream line up as far as they can.
func (p *Printer) table(values []any) {
	columns := p.columns()
	var rows [][]string
	for _, value := range values {
		object, _ := value.(Object)
		row := make([]string, len(columns))
		for i, column := range columns {
			row[i] = p.cell(object, column)
		}
		rows = append(rows, row)
	}
	style := term.Plain
	if p.widths == nil && len(rows) > 0 {
		p.widths, style = make([]int, len(columns)), term.Bold
		rows = slices.Insert(rows, 0, header(columns))
	}
	for _, row := range rows {
		for i, cell := range row {
			p.widths[i] = max(p.widths[i], term.Width(cell))
		}
	}
	for _, row := range rows {
		for i := range len(row) - 1 {
			row[i] = pad(row[i], p.widths[i])
		}
		p.Out.Print(style, strings.Join(row, "   ")+"\n")
		style = term.Plain
	}
}

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-term.Width(text)))
}

var impliedSuffix = regexp.MustCompile(`_(id|at|name)$`)

func header(columns []string) []string {
	titles := make([]string, len(columns))
	for i, column := range columns {
		if column == "conditions" {
			column = "reason"
		}
		column = snake(column)
		titles[i] = strings.ToUpper(impliedSuffix.ReplaceAllString(column, ""))
		if slices.Contains(titles[:i], titles[i]) {
			titles[i] = strings.ToUpper(column)
		}
	}
	return titles
}

func cellText(object Object, column string) string {
	if column == "conditions" {
		return reason(object)
	}
	if items, ok := object[column].([]any); ok {
		names := make([]string, len(items))
		for i, item := range items {
			fields, _ := item.(Object)
			names[i] = cmp.Or(plain(fields["name"]), plain(item))
		}
		return strings.Join(names, " ")
	}
	return scalar(object, column)
}

// scalar is plain, but knows an amount of money by its field's name.
func scalar(object Object, field string) string {
	text := plain(object[field])
	if amount, err := strconv.ParseFloat(text, 64); err == nil && strings.HasSuffix(field, "_usd") {
		return sdk.Dollars(amount)
	}
	return text
}

func (p *Printer) cell(object Object, column string) string {
	text := cellText(object, column)
	if when, ok := p.time(object, column); ok {
		text = when.UTC().Format(time.RFC3339)
		if p.Out.Terminal {
			text = Relative(time.Since(when))
		}
	}
	if text = term.Line(text); p.Format != Wide {
		text = term.Shorten(text, maxCell)
	}
	return cmp.Or(text, "-")
}

func (p *Printer) time(object Object, field string) (time.Time, bool) {
	if !slices.Contains(clibind.Shapes[p.Shape].Times, field) {
		return time.Time{}, false
	}
	when, err := time.Parse(time.RFC3339Nano, plain(object[field]))
	return when, err == nil
}

// Relative words an age as "5m ago", or a negative one as "in 5m".
func Relative(age time.Duration) string {
	const day = 24 * time.Hour
	var span string
	switch size := age.Abs(); {
	case size < time.Second:
		return "now"
	case size < time.Minute:
		span = fmt.Sprintf("%ds", size/time.Second)
	case size < time.Hour:
		span = fmt.Sprintf("%dm", size/time.Minute)
	case size < 2*day:
		span = fmt.Sprintf("%dh", size/time.Hour)
	default:
		span = fmt.Sprintf("%dd", size/day)
	}
	if age < 0 {
		return "in " + span
	}
	return span + " ago"
}
