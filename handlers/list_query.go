package handlers

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/handlers/search"
)

var searchTypes = map[reflect.Type]search.Type{
	reflect.TypeFor[string](): search.Text, reflect.TypeFor[bool](): search.Bool, reflect.TypeFor[time.Time](): search.Time,
	reflect.TypeFor[int32](): search.Integer, reflect.TypeFor[int64](): search.Integer, reflect.TypeFor[float64](): search.Number,
	reflect.TypeFor[map[string]string](): search.Map,
}

// fieldsOf returns the names of an API type's fields.
func fieldsOf[Item any]() (names []string) {
	for field := range reflect.TypeFor[Item]().Fields() {
		names = append(names, field.Tag.Get("json"))
	}
	return names
}

// columns are those that an item shows, so a search can reveal nothing that a read would not.
func (l listing[Row, Item]) columns() search.Columns {
	columns, shown := search.Columns{}, fieldsOf[Item]()
	for field := range reflect.TypeFor[Row]().Fields() {
		name, goType := field.Tag.Get("db"), field.Type
		if goType.Kind() == reflect.Pointer {
			goType = goType.Elem()
		}
		if searchType, ok := searchTypes[goType]; ok && slices.Contains(shown, name) {
			columns[name] = search.Column{SQL: pgx.Identifier{name}.Sanitize(), Type: searchType}
		}
	}
	maps.Copy(columns, l.derived)
	return columns
}

// narrow adds a call's search and label selector to where, and returns the order that it asks for.
func (l listing[Row, Item]) narrow(c *call, where *conditions) (order string, err error) {
	if err := checkFields(c.fields(), fieldsOf[Item]); err != nil {
		return "", err
	}
	query, selector, orderBy := c.query.Get("search"), c.query.Get("labelSelector"), c.query.Get("orderBy")
	if query == "" && selector == "" && orderBy == "" {
		return l.order, nil
	}
	columns := l.columns()
	if _, labeled := columns["labels"]; selector != "" && !labeled {
		return "", apierr.BadRequest.New("a %s has no labels: use search in place of labelSelector", l.kind)
	}
	matches, searchErr := columns.Where(query, where.arg)
	selected, selectorErr := search.Selector(selector, "labels", where.arg)
	where.splitProjects = query != "" || selector != ""
	where.all = append(where.all, cmp.Or(matches, "true"), cmp.Or(selected, "true"))
	if order, err = columns.OrderBy(orderBy); order != "" {
		order += ", "
	}
	return order + l.order, cmp.Or(searchErr, selectorErr, err)
}

// fields returns those that a list's items are cut down to, or none for all.
func (c *call) fields() []string {
	return strings.FieldsFunc(c.query.Get("fields"), func(r rune) bool { return r == ',' || r == ' ' })
}

func checkFields(asked []string, valid func() []string) error {
	for _, name := range asked {
		if !slices.Contains(valid(), name) {
			return apierr.BadRequest.New("fields: there is no %.64q; choose among %s", name, strings.Join(valid(), ", "))
		}
	}
	return nil
}

// serveProjected cuts down the items in a list's response. The generated types cannot leave out a required field.
func serveProjected(w http.ResponseWriter, r *http.Request, next http.Handler, fields []string) {
	whole := httptest.NewRecorder()
	next.ServeHTTP(whole, r)
	body := whole.Body.Bytes()
	var list struct {
		Kind  string                       `json:"kind"`
		Page  int32                        `json:"page"`
		Size  int32                        `json:"size"`
		Total int32                        `json:"total"`
		Items []map[string]json.RawMessage `json:"items"`
	}
	if whole.Code == http.StatusOK && json.Unmarshal(body, &list) == nil {
		for _, item := range list.Items {
			maps.DeleteFunc(item, func(name string, _ json.RawMessage) bool { return name != "id" && !slices.Contains(fields, name) })
		}
		body, _ = json.Marshal(list) // it was JSON a moment ago
	}
	maps.Copy(w.Header(), whole.Header())
	w.WriteHeader(whole.Code)
	_, _ = w.Write(body)
}
