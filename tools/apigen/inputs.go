package main

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"go.yaml.in/yaml/v3"
)

const wirePackage = module + "/sdk/wire"

// The values of x-runner. An operation without one is the API server's alone.
const (
	runnerOnly = "only"
	runnerAlso = "also"
)

// writeServerInput writes the schema as ogen should see it, without the operations whose x-runner is omitted.
func writeServerInput(bundled []byte, path, omitted string) error {
	var file yaml.Node
	if err := yaml.Unmarshal(bundled, &file); err != nil {
		return err
	}
	root := file.Content[0]
	omitOperations(child(root, "paths"), omitted)
	// ogen would check callers after reading their bodies. Our own middleware does it before.
	set(root, "security", []string{})
	schemas := child(child(root, "components"), "schemas")
	for name, schema := range entries(schemas) {
		if wireType := child(schema, "x-wire"); wireType != nil {
			set(schemas, name.Value, map[string]any{
				"type": "string", "nullable": true, "x-ogen-type": wirePackage + "." + wireType.Value,
			})
		}
	}
	inlineScalars(root, schemas)
	data, err := yaml.Marshal(root)
	if err != nil {
		return err
	}
	return writeFile(path, data)
}

func omitOperations(paths *yaml.Node, omitted string) {
	retain(paths, func(item *yaml.Node) bool {
		operations := 0
		retain(item, func(op *yaml.Node) bool {
			if child(op, "operationId") == nil {
				return true
			}
			keep := cmp.Or(child(op, "x-runner"), &yaml.Node{}).Value != omitted
			if keep {
				operations++
			}
			return keep
		})
		return operations > 0
	})
}

func retain(mapping *yaml.Node, keep func(value *yaml.Node) bool) {
	var kept []*yaml.Node
	for key, value := range entries(mapping) {
		if keep(value) {
			kept = append(kept, key, value)
		}
	}
	mapping.Content = kept
}

// inlineScalars replaces references to string schemas, enums aside, by copies.
// ogen would make a named type of each, and handlers would have to convert every value.
func inlineScalars(node, schemas *yaml.Node) {
	if ref := child(node, "$ref"); ref != nil {
		schema := child(schemas, strings.TrimPrefix(ref.Value, "#/components/schemas/"))
		if kind := child(schema, "type"); kind != nil && kind.Value == "string" && child(schema, "enum") == nil {
			*node = *schema
		}
	}
	for _, inner := range node.Content {
		inlineScalars(inner, schemas)
	}
}

// writeClientInput writes the schema as oapi-codegen should see it, so that the SDK's types are
// plain Go values. Only a patch, where empty differs from absent, has pointers.
func writeClientInput(bundled []byte, path string) error {
	doc, err := load(bundled)
	if err != nil {
		return err
	}
	plain := map[*openapi3.Schema]*openapi3.Schema{}
	for _, schema := range doc.Components.Schemas {
		if wireType, ok := schema.Value.Extensions["x-wire"].(string); ok {
			plain[schema.Value] = &openapi3.Schema{Description: schema.Value.Description, Extensions: map[string]any{
				"x-go-type": "wire." + wireType, "x-go-type-import": map[string]string{"path": wirePackage},
			}}
		}
	}
	for name, schema := range doc.Components.Schemas {
		for field, property := range schema.Value.Properties {
			if !slices.Contains(schema.Value.Required, field) {
				schema.Value.Properties[field] = optionalField(name, schema.Value, property, plain[property.Value])
			}
		}
	}
	for _, schema := range doc.Components.Schemas {
		if replacement := plain[schema.Value]; replacement != nil {
			schema.Value = replacement
		}
	}
	data, err := json.Marshal(doc)
	if err != nil {
		return err
	}
	return writeFile(path, data)
}

func optionalField(ownerName string, owner *openapi3.Schema, property *openapi3.SchemaRef, wire *openapi3.Schema) *openapi3.SchemaRef {
	if wire != nil {
		return byValue(*wire) // nil is absent, and empty clears
	}
	field := *property.Value
	isResponse := slices.Contains(owner.Required, "kind") && field.Extensions["x-zero-differs"] == nil
	// An empty string clears a string, so only numbers and booleans in requests need null, and those whose zero differs from none.
	field.Nullable = field.Nullable && !isResponse && !field.Type.Is(openapi3.TypeString)
	switch {
	case field.Nullable, strings.HasSuffix(ownerName, "Patch"):
		return &openapi3.SchemaRef{Ref: property.Ref, Value: &field}
	case field.Enum != nil, field.Type.Is(openapi3.TypeObject):
		return property
	}
	return byValue(field)
}

func byValue(field openapi3.Schema) *openapi3.SchemaRef {
	extensions := map[string]any{"x-go-type-skip-optional-pointer": true, "x-omitempty": false, "x-omitzero": true}
	maps.Copy(extensions, field.Extensions)
	field.Extensions = extensions
	return field.NewRef()
}
