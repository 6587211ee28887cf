package manifest

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/ambient-fleet/ambient/gen/manifests"
)

// Schema describes the manifests of one kind, or an object within them.
type Schema struct {
	Kind     string            `json:"-"`
	Path     string            `json:"x-path"` // of the API's collection
	Required []string          `json:"x-required"`
	Fields   map[string]*Field `json:"properties"`
}

// Field is the part of JSON Schema that tools/apigen writes.
type Field struct {
	Type             json.RawMessage
	Description      string
	Pattern          string
	Enum             []string
	MaxLength        int
	Minimum, Maximum *float64
	Default          any
	ReadOnly         bool
	WriteOnly        bool
	Items            *Schema
	Wire             string            `json:"x-wire"`
	StandsFor        string            `json:"x-field"`    // it is another spelling of that field
	Group            map[string]*Field `json:"properties"` // it holds other spellings
	Ref              string            `json:"$ref"`       // it holds more fields of the same manifest
}

func (f *Field) is(jsonType string) bool { return strings.Contains(string(f.Type), jsonType) }

var schemas = sync.OnceValue(func() map[string]*Schema {
	var document struct{ Definitions map[string]*Schema }
	if err := json.Unmarshal(manifests.Schema, &document); err != nil {
		panic(err) // the generator wrote it
	}
	for kind, schema := range document.Definitions {
		schema.Kind = kind
	}
	return document.Definitions
})

// Kinds returns the kinds that can be applied.
func Kinds() []string { return slices.Sorted(maps.Keys(schemas())) }

// SchemaOf returns the schema of a kind, in whatever case that is written, or nil.
func SchemaOf(kind string) *Schema {
	for name, schema := range schemas() {
		if strings.EqualFold(name, kind) {
			return schema
		}
	}
	return nil
}

// Flatten lifts what lies under metadata, spec and the like, and gives each field the API's name.
// A field that it does not know stays, for Decode to complain of.
func (s *Schema) Flatten(document *Node) (*Node, error) {
	flat := &Node{Position: document.Position, Tag: Map}
	seen := map[string]*Node{}
	var lift func(from *Node, fields map[string]*Field, prefix string) error
	lift = func(from *Node, fields map[string]*Field, prefix string) error {
		for _, entry := range from.Children {
			field := cmp.Or(fields[entry.Key], &Field{})
			name := cmp.Or(field.StandsFor, prefix+entry.Key)
			var err error
			switch nested := field.Ref != "" || field.Group != nil; {
			case nested && entry.Tag != Map && entry.Tag != Null:
				err = entry.Errorf("%s: it must be a map", entry.Key)
			case field.Ref != "":
				err = lift(entry, fields, prefix)
			case nested:
				err = lift(entry, field.Group, entry.Key+"_")
			case seen[name] != nil:
				err = entry.Errorf("%s: line %d sets it already: remove one", ShowKey(entry.Key), seen[name].Line)
			default:
				seen[name] = entry
				flat.Children = append(flat.Children, entry.Named(name))
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return flat, lift(document, s.Fields, "")
}

// FlatPath returns the path that a value has once its manifest is flat.
func (s *Schema) FlatPath(path []string) []string {
	for fields := s.Fields; len(path) > 0 && fields[path[0]] != nil; path = path[1:] {
		switch field := fields[path[0]]; {
		case field.Ref == "" && field.Group == nil, len(path) == 1:
			return slices.Concat([]string{cmp.Or(field.StandsFor, path[0])}, path[1:])
		case field.Group != nil:
			fields = field.Group
		}
	}
	return path
}
