package main

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/getkin/kin-openapi/openapi3"
)

type jsonSchema = map[string]any

// manifestKinds are the Kinds that acpctl apply knows.
var manifestKinds = []string{"Project", "Credential", "Agent", "RoleBinding", "ScheduledSession", "Application"}

var manifestsTemplate = template.Must(template.New("").Parse(`
// Package manifests holds the JSON Schema of the files that acpctl apply reads.
package manifests

import _ "embed"

// Schema is the document that editors use, and that internal/fleet takes its fields from.
//
//go:embed schema.json
var Schema []byte
`))

// writeManifestSchema describes each Kind by what creating one takes. Required fields are only
// noted, in x-required, since they may lie under metadata or spec, and a patch has none.
func writeManifestSchema(doc *openapi3.T) error {
	definitions := jsonSchema{}
	var choices []jsonSchema
	for _, op := range operations(doc) {
		kind := strings.TrimPrefix(op.OperationID, "create")
		if !slices.Contains(manifestKinds, kind) {
			continue
		}
		create := doc.Components.Schemas[kind+"Create"].Value
		definitions[kind] = jsonSchema{
			"type": "object", "additionalProperties": false, "x-path": op.Path, "x-required": create.Required,
			"properties": manifestProperties(doc, kind),
		}
		choices = append(choices, jsonSchema{
			"if":   jsonSchema{"required": []string{"kind"}, "properties": jsonSchema{"kind": jsonSchema{"const": kind}}},
			"then": jsonSchema{"$ref": "#/definitions/" + kind},
		})
	}
	data, err := json.MarshalIndent(jsonSchema{
		"$schema": "http://json-schema.org/draft-07/schema#", "title": "Ambient manifest",
		"properties": jsonSchema{"kind": jsonSchema{"type": "string", "examples": manifestKinds}},
		"allOf":      choices, "definitions": definitions,
	}, "", "  ")
	if err != nil {
		return err
	}
	if err := writeFile("gen/manifests/schema.json", append(data, '\n')); err != nil {
		return err
	}
	return writeGo("gen/manifests/manifests.go", manifestsTemplate, nil)
}

func manifestProperties(doc *openapi3.T, kind string) map[string]jsonSchema {
	schemas := doc.Components.Schemas
	properties := fieldsOf(schemas[kind+"Create"].Value)
	text := func(description string) jsonSchema {
		return jsonSchema{"type": []string{"string", "null"}, "description": description}
	}
	switch kind {
	case "Agent":
		seed := schemas["InboxMessageFields"].Value
		properties["inbox"] = jsonSchema{
			"type": []string{"array", "null"}, "description": "Messages to send once.",
			"items": jsonSchema{"type": "object", "additionalProperties": false, "x-required": seed.Required, "properties": fieldsOf(seed)},
		}
	case "RoleBinding":
		properties["name"] = text("Lets a patch find the binding. It is not stored.")
		properties["scope_id"] = text("The name or id of the object of that scope.")
	case "Application":
		properties["source"] = group(properties, "source_")
		properties["destination"] = group(properties, "destination_", "credential_id")
	}
	if schemas[kind].Value.Properties["project_id"] != nil {
		properties["project_id"] = text("The project, if it is not the current one.")
	}
	addAliases(properties)
	for name := range schemas[kind].Value.Properties {
		if properties[name] == nil {
			properties[name] = jsonSchema{"readOnly": true, "description": "The server sets it, so it is ignored."}
		}
	}
	properties["apiVersion"] = jsonSchema{"readOnly": true, "description": "It is ignored."}
	properties["kind"] = jsonSchema{"readOnly": true, "const": kind}
	for _, part := range []string{"metadata", "spec"} {
		properties[part] = jsonSchema{"$ref": "#/definitions/" + kind}
	}
	return properties
}

// fieldsOf returns the properties of a request, without the id that it must leave out.
func fieldsOf(request *openapi3.Schema) map[string]jsonSchema {
	properties := map[string]jsonSchema{}
	for name, property := range request.Properties {
		if name != "id" {
			properties[name] = manifestField(property.Value)
		}
	}
	addAliases(properties)
	return properties
}

func manifestField(s *openapi3.Schema) jsonSchema {
	field := jsonSchema{
		"type": append(slices.Clone(s.Type.Slice()), "null"), "description": s.Description, "pattern": s.Pattern, "writeOnly": s.WriteOnly,
		"maxLength": s.MaxLength, "minimum": s.Min, "maximum": s.Max, "enum": s.Enum,
		"default": s.Extensions["x-default"], "x-wire": s.Extensions["x-wire"],
	}
	if choices := s.Extensions["x-choices"]; choices != nil { // an enum that its handler checks
		field["enum"] = choices
	}
	switch s.Extensions["x-wire"] {
	case "StringMap":
		field["type"] = []string{"object", "string", "null"}
		field["additionalProperties"] = jsonSchema{"type": []string{"string", "number", "boolean", "null"}}
	case "Document":
		field["type"] = []string{"object", "array", "string", "null"}
	}
	maps.DeleteFunc(field, func(_ string, value any) bool {
		written, _ := json.Marshal(value) // it was JSON to begin with
		return slices.Contains([]string{"null", `""`, "false"}, string(written))
	})
	return field
}

// addAliases lets agent stand for agent_id, and so on.
func addAliases(properties map[string]jsonSchema) {
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if short, ok := strings.CutSuffix(name, "_id"); ok && properties[short] == nil {
			properties[short] = alias(properties, name)
		}
	}
}

func alias(properties map[string]jsonSchema, name string) jsonSchema {
	field := maps.Clone(properties[name])
	if field["x-field"] == nil {
		field["x-field"] = name
	}
	return field
}

// group lets the fields with a prefix, and some others, be written as one nested object.
func group(properties map[string]jsonSchema, prefix string, others ...string) jsonSchema {
	inner := map[string]jsonSchema{}
	for name := range properties {
		if short, ok := strings.CutPrefix(name, prefix); ok || slices.Contains(others, name) {
			inner[short] = alias(properties, name)
		}
	}
	addAliases(inner)
	return jsonSchema{"type": "object", "additionalProperties": false, "properties": inner}
}
