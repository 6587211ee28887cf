package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/ambient-fleet/ambient/internal/binding"
)

// flagOptions is the x-cli of a parameter or a property.
type flagOptions struct {
	Aliases []string `json:"aliases"`
	Short   string   `json:"short"`
	Hidden  bool     `json:"hidden"` // it gets no flag
}

// ownFlags are those that acpctl adds to the flags of operations.
var ownFlags = []string{
	"all-projects", "api-url", "confirm", "help", "insecure-skip-tls-verify", "limit", "output", "project", "watch",
	"A", "h", "o", "p", "w", "y",
}

func bindInputs(bound *binding.Operation, op operation, defaults map[string]any) error {
	add := func(in binding.Input, schema *openapi3.Schema, extensions map[string]any) error {
		var options flagOptions
		if err := optionalCLI(extensions, &options); err != nil {
			return fmt.Errorf("%s: %w", in.Name, err)
		}
		// A body may repeat what the path says, and the path wins.
		if _, repeated := bound.Input(in.Name); options.Hidden || repeated {
			return nil
		}
		in = describeInput(in, schema)
		in.Aliases, in.Short = options.Aliases, options.Short
		value, hasDefault := defaults[in.Name]
		if value != nil {
			in.Default = fmt.Sprint(value)
		}
		// A patch must never move its object to the current project.
		in.Current = in.Name == binding.Project && !hasDefault && (in.In != binding.Body || op.Method != http.MethodPatch)
		bound.Inputs = append(bound.Inputs, in)
		return nil
	}

	var errs []error
	for _, ref := range op.Parameters {
		p := ref.Value
		in := binding.Input{Name: p.Name, In: binding.Location(p.In), Required: p.Required, Help: p.Description}
		in.Explode = p.Schema.Value.Items != nil && (p.Explode == nil || *p.Explode)
		errs = append(errs, add(in, p.Schema.Value, p.Extensions))
	}
	if op.RequestBody != nil {
		if media := op.RequestBody.Value.Content[jsonMedia]; media != nil {
			bound.HasBody = true
			body := media.Schema.Value
			for _, name := range slices.Sorted(maps.Keys(body.Properties)) {
				field := body.Properties[name]
				in := binding.Input{Name: name, In: binding.Body, Required: slices.Contains(body.Required, name)}
				extensions := field.Value.Extensions
				if field.Ref != "" {
					extensions = field.Extensions // those beside the $ref, not those of the schema that it names
				}
				errs = append(errs, add(in, field.Value, extensions))
			}
		} else if !bound.Custom {
			return errors.New("x-cli: a body that is not JSON needs custom: true")
		}
	}
	return errors.Join(append(errs, checkFlags(bound.Inputs))...)
}

func describeInput(in binding.Input, schema *openapi3.Schema) binding.Input {
	in.Type, in.Nullable, in.Help = typeOf(schema), schema.Nullable, cmp.Or(in.Help, schema.Description)
	in.Secret = schema.WriteOnly
	isReference := in.In == binding.Path || in.Name == "name" || strings.HasSuffix(in.Name, "_id")
	if in.Type == binding.Text && (isReference || in.In == binding.Header) {
		in.Type = binding.String
	}
	if schema.Items != nil && in.Type == binding.List {
		schema = schema.Items.Value
	}
	for _, value := range schema.Enum {
		in.Enum = append(in.Enum, fmt.Sprint(value))
	}
	return in
}

func typeOf(schema *openapi3.Schema) binding.Type {
	isString := func(s *openapi3.SchemaRef) bool { return s != nil && s.Value.Type.Is(openapi3.TypeString) }
	switch {
	case schema.Extensions["x-wire"] == "StringMap", isString(schema.AdditionalProperties.Schema):
		return binding.Map
	case schema.Extensions["x-wire"] == "StringList", isString(schema.Items):
		return binding.List
	case schema.Type.Is(openapi3.TypeInteger):
		return binding.Integer
	case schema.Type.Is(openapi3.TypeNumber):
		return binding.Number
	case schema.Type.Is(openapi3.TypeBoolean):
		return binding.Boolean
	case !schema.Type.Is(openapi3.TypeString):
		return binding.JSON
	case schema.Format == "date-time":
		return binding.Time
	case schema.MaxLength != nil, schema.Pattern != "", schema.Enum != nil:
		return binding.String
	}
	return binding.Text
}

func checkFlags(inputs []binding.Input) error {
	taken := slices.Clone(ownFlags)
	for _, in := range inputs {
		names := slices.Concat([]string{in.Flag()}, in.Aliases, strings.Fields(in.Short))
		if name, ok := in.FileFlag(); ok {
			names = append(names, name)
		}
		for _, name := range names {
			if slices.Contains(taken, name) {
				return fmt.Errorf("x-cli: %s needs the flag --%s, which is taken", in.Name, name)
			}
			taken = append(taken, name)
		}
	}
	return nil
}
