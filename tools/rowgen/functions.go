package main

import (
	"go/token"
	"regexp"
	"strings"
)

func (w *writer) constructor(kind string, row fields) {
	w.line("\n// New%s returns a row that is created now, with nothing set.", kind)
	w.line("func New%s(id string) db.%[1]s {\nnow := time.Now()\nreturn db.%[1]s{\nID: id,", kind)
	for _, column := range row {
		switch {
		case column.goType == "time.Time":
			w.line("%s: now,", column.name)
		case column.isMap(), column.isSlice() && column.goType != "[]byte":
			w.line("%s: %s{},", column.name, column.goType) // nil would be stored as NULL
		}
	}
	w.line("}\n}")
}

func (w *writer) presenter(kind string, row fields) {
	w.line("\n// %s returns the row as the API shows it. Empty columns are left out.", kind)
	w.line("func %s(row *db.%[1]s) (out oas.%[1]s) {", kind)
	for _, f := range w.api[kind] {
		column, stored := row.byKey(f.key)
		switch {
		case f.key == "kind":
			w.line("out.Kind = %q", kind)
		case f.key == "href":
			w.line("out.Href = %q + row.ID", "/api/ambient/v1/"+plural(kind)+"/")
		case stored:
			w.present(f, column)
		}
	}
	w.line("return out\n}")
}

func (w *writer) present(f, column field) {
	value, isSet := "row."+column.name, ""
	switch {
	case column.isPointer():
		isSet, value = value+" != nil", "*"+value
	case column.isMap(), column.isSlice():
		isSet = "len(" + value + ") > 0"
	case column.goType == "string":
		isSet = value + ` != ""`
	case strings.HasPrefix(column.goType, "int"):
		isSet = value + " != 0"
	}
	if strings.HasSuffix(column.goType, "time.Time") {
		value = "row." + column.name + ".UTC()"
	}
	inner, wrapped := w.api[f.goType].byName("Value")
	_, optional := w.api[f.goType].byName("Set")
	switch {
	case !wrapped:
		w.line("out.%s = %s", f.name, convert(value, column.goType, f.goType))
	case isSet == "":
		w.line("out.%s.SetTo(%s)", f.name, convert(value, column.goType, inner.goType))
	case optional:
		w.line("if %s {\nout.%s.SetTo(%s)\n}", isSet, f.name, convert(value, column.goType, inner.goType))
	default:
		w.line("out.%s.SetToNull()", f.name)
		w.line("if %s {\nout.%s.SetTo(%s)\n}", isSet, f.name, convert(value, column.goType, inner.goType))
	}
}

func (w *writer) applier(request, kind string, row fields) {
	w.line("\n// Apply%s copies the fields that the request holds. Null clears a column.", request)
	w.line("func Apply%s(row *db.%s, req *oas.%[1]s) {", request, kind)
	for _, f := range w.api[request] {
		if column, stored := row.byKey(f.key); stored && f.key != "id" {
			w.apply(f, column)
		}
	}
	w.line("}")
}

func (w *writer) apply(f, column field) {
	value, valueType, hasValue := "req."+f.name, f.goType, "true"
	if inner, wrapped := w.api[f.goType].byName("Value"); wrapped {
		w.line("if %s.Set {", value)
		defer w.line("}")
		if _, nullable := w.api[f.goType].byName("Null"); nullable {
			hasValue = "!" + value + ".Null"
		}
		value, valueType = value+".Value", inner.goType
	}
	if column.isPointer() {
		value = convert(value, valueType, column.goType[1:])
	}
	switch {
	case column.isMap():
		w.line("row.%s = %s{}\nmaps.Copy(row.%[1]s, %[3]s)", column.name, column.goType, value)
	case column.goType == "[]byte":
		w.line("row.%s = append([]byte(nil), %s...)", column.name, value)
	case column.isSlice():
		w.line("row.%s = append(%s{}, %s...)", column.name, column.goType, value)
	case column.goType == "*string":
		w.line("row.%s = nil\nif %s != \"\" {\nrow.%[1]s = new(%[2]s)\n}", column.name, value)
	case column.isPointer() && hasValue != "true":
		w.line("row.%s = nil\nif %s {\nrow.%[1]s = new(%[3]s)\n}", column.name, hasValue, value)
	case column.isPointer():
		w.line("row.%s = new(%s)", column.name, value)
	default:
		w.line("row.%s = %s", column.name, convert(value, valueType, column.goType))
	}
}

// convert returns the expression for a value as another type. If there is none, gen/rows will not compile.
func convert(value, from, to string) string {
	if strings.TrimPrefix(from, "*") == to {
		return value
	}
	if token.IsExported(to) {
		to = "oas." + to
	}
	return to + "(" + value + ")"
}

var wordStart = regexp.MustCompile(`(.)([A-Z][a-z])`)

func plural(kind string) string {
	return strings.TrimSuffix(strings.ToLower(wordStart.ReplaceAllString(kind, "${1}_$2")), "s") + "s"
}
