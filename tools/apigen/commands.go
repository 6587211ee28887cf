package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/ambient-fleet/ambient/internal/binding"
)

const jsonMedia = "application/json"

// command is an operation's x-cli.
type command struct {
	Commands []string       `json:"commands"`
	Args     []string       `json:"args"`
	Example  string         `json:"example"`
	Defaults map[string]any `json:"defaults"` // null stops project_id from being the current project
	Custom   bool           `json:"custom"`
}

var bindingsTemplate = template.Must(template.New("").Funcs(template.FuncMap{"literal": literal}).Parse(`
// Package clibind says how acpctl calls each operation of the API, and how it shows the answers.
package clibind

import "` + module + `/internal/binding"

// Operations holds every operation, ordered by id.
var Operations = {{literal .Operations}}

// Shapes holds the schemas that operations answer with, by name.
var Shapes = {{literal .Shapes}}
`))

func writeBindings(doc *openapi3.T) error {
	var all []binding.Operation
	results, owners := shapes{}, map[string]string{}
	for _, op := range operations(doc) {
		bound, err := bind(op, results)
		if err != nil {
			return fmt.Errorf("%s: %w", op.OperationID, err)
		}
		for _, words := range bound.Commands {
			if owner, taken := owners[words]; taken {
				return fmt.Errorf("%s: x-cli: %q is already the command of %s", bound.ID, words, owner)
			}
			owners[words] = bound.ID
		}
		all = append(all, bound)
	}
	data := map[string]any{"Operations": all, "Shapes": map[string]binding.Shape(results)}
	return writeGo("gen/clibind/clibind.go", bindingsTemplate, data)
}

func bind(op operation, results shapes) (binding.Operation, error) {
	var cmd command
	if err := extension(op.Extensions, "x-cli", &cmd); err != nil {
		return binding.Operation{}, err
	}
	if len(cmd.Commands) == 0 {
		return binding.Operation{}, errors.New("x-cli: commands must name at least one command")
	}
	bound := binding.Operation{
		ID: op.OperationID, Method: op.Method, Path: op.Path,
		Summary: op.Summary, Description: op.Description, Example: cmd.Example,
		Commands: cmd.Commands, Args: cmd.Args, Custom: cmd.Custom,
		Public: op.Security != nil && len(*op.Security) == 0,
	}
	if err := errors.Join(bindInputs(&bound, op, cmd.Defaults), bindResult(&bound, op, results)); err != nil {
		return bound, err
	}
	for _, name := range slices.AppendSeq(slices.Clone(cmd.Args), maps.Keys(cmd.Defaults)) {
		if _, ok := bound.Input(name); !ok {
			return bound, fmt.Errorf("x-cli: %s is neither a parameter nor a field of the body", name)
		}
	}
	return bound, nil
}

func bindResult(bound *binding.Operation, op operation, results shapes) error {
	responses := op.Responses.Map()
	for _, code := range slices.Sorted(maps.Keys(responses)) {
		status, err := strconv.Atoi(code)
		if err != nil || status/100 != 2 {
			continue
		}
		response := responses[code].Value
		var cli struct {
			Remark string `json:"remark"`
		}
		if err := optionalCLI(response.Extensions, &cli); err != nil {
			return err
		}
		if cli.Remark != "" {
			bound.Remarks = with(bound.Remarks, status, cli.Remark)
		}

		media := response.Content[jsonMedia]
		if media == nil {
			if len(response.Content) > 0 && !bound.Custom {
				return errors.New("x-cli: an answer that is not JSON needs custom: true")
			}
			continue
		}
		schema := media.Schema
		items := schema.Value.Properties["items"]
		if _, takesPage := bound.Input("page"); takesPage && items != nil {
			schema, bound.Paged = items, true
		}
		if bound.Result, err = results.add(schema, bound.ID+"Result"); err != nil {
			return err
		}
	}
	return nil
}

// shapes collects the schemas that answers hold.
type shapes map[string]binding.Shape

// add returns the name of the schema's shape, or of its items'. Only objects have one.
func (s shapes) add(schema *openapi3.SchemaRef, nameIfInline string) (string, error) {
	if items := schema.Value.Items; items != nil {
		return s.add(items, nameIfInline)
	}
	fields := schema.Value.Properties
	if len(fields) == 0 {
		return "", nil
	}
	name, isRef := strings.CutPrefix(schema.Ref, "#/components/schemas/")
	if !isRef {
		name = nameIfInline
	}
	if _, known := s[name]; known {
		return name, nil
	}
	s[name] = binding.Shape{} // ends the descent into a schema that holds itself

	var cli struct {
		Key     string   `json:"key"` // if it is not the first column
		Columns []string `json:"columns"`
		Wide    []string `json:"wide"`
		Print   string   `json:"print"`
	}
	if err := optionalCLI(schema.Value.Extensions, &cli); err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	for _, field := range slices.Concat(cli.Columns, cli.Wide, strings.Fields(cli.Print), strings.Fields(cli.Key)) {
		if fields[field] == nil {
			return "", fmt.Errorf("%s: x-cli: %s is not one of its fields", name, field)
		}
	}
	shape := binding.Shape{Name: name, Key: cli.Key, Columns: cli.Columns, Wide: cli.Wide, Print: cli.Print}
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		nested, err := s.add(fields[field], name+"."+field)
		switch value := fields[field].Value; {
		case err != nil:
			return "", err
		case nested != "":
			shape.Nested = with(shape.Nested, field, nested)
		case value.Extensions["x-wire"] != nil:
			shape.Encoded = append(shape.Encoded, field)
		case typeOf(value) == binding.Time:
			shape.Times = append(shape.Times, field)
		}
	}
	s[name] = shape
	return name, nil
}

func optionalCLI(extensions map[string]any, into any) error {
	if _, ok := extensions["x-cli"]; !ok {
		return nil
	}
	return extension(extensions, "x-cli", into)
}

// with sets a key of a map that may be nil.
func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	if m == nil {
		m = map[K]V{}
	}
	m[key] = value
	return m
}
