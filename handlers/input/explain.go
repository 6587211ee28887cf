package input

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/ogen-go/ogen/ogenerrors"

	"github.com/ambient-fleet/ambient/gen/openapi"
	"github.com/ambient-fleet/ambient/handlers/apierr"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

// operations is loaded when it is first needed, since few good requests need it.
var operations = sync.OnceValue(func() map[string]*openapi3.Operation {
	doc, err := openapi3.NewLoader().LoadFromData(openapi.JSON)
	if err != nil {
		panic(err) // the generator validated it
	}
	byID := map[string]*openapi3.Operation{}
	for _, item := range doc.Paths.Map() {
		for _, op := range item.Operations() {
			op.Parameters = append(op.Parameters, item.Parameters...)
			byID[op.OperationID] = op
		}
	}
	return byID
})

// Takes reports whether an operation has a parameter in its query string.
func Takes(operation, parameter string) bool {
	return operations()[operation].Parameters.GetByInAndName(openapi3.ParameterInQuery, parameter) != nil
}

// Explain turns the generated server's complaint about a request into a refusal that a person can
// act on. The server's own words describe its decoder, and may quote a secret from the body.
func Explain(operation string, body []byte, complaint error) error {
	if bad, ok := errors.AsType[*ogenerrors.DecodeParamError](complaint); ok {
		parameter := operations()[operation].Parameters.GetByInAndName(bad.In.String(), bad.Name)
		if parameter.Required {
			return apierr.BadRequest.New("%s is required, and must be %s", bad.Name, describe(parameter.Schema.Value))
		}
		return apierr.BadRequest.New("%s must be %s", bad.Name, describe(parameter.Schema.Value))
	}
	if _, ok := errors.AsType[*ogenerrors.DecodeRequestError](complaint); ok {
		return explainBody(operations()[operation].RequestBody.Value.Content.Get("application/json").Schema.Value, body, complaint)
	}
	return complaint
}

var decodedField = regexp.MustCompile(`decode field "(\w+)": (.*)`)

func explainBody(schema *openapi3.Schema, body []byte, complaint error) error {
	var raw map[string]json.RawMessage
	if len(body) == 0 {
		return apierr.Malformed.New("the request needs a JSON object as its body")
	} else if err := json.Unmarshal(body, &raw); err != nil || raw == nil {
		return ExplainJSON(err)
	}
	if match := decodedField.FindStringSubmatch(complaint.Error()); match != nil && schema.Properties[match[1]] != nil {
		switch name, property := match[1], schema.Properties[match[1]].Value; {
		case errors.Is(complaint, wire.ErrTooLarge):
			return apierr.TooLarge.New("%s %v", name, wire.ErrTooLarge)
		case property.Extensions["x-wire"] != nil:
			return apierr.Invalid.New("%s %s", name, match[2]) // the words of package wire
		default:
			return apierr.Invalid.New("%s must be %s", name, describe(property))
		}
	}
	var fields map[string]any
	_ = json.Unmarshal(body, &fields) // it leaves out only numbers that are out of range
	bad, ok := errors.AsType[*openapi3.SchemaError](schema.VisitJSON(fields))
	if !ok || len(bad.JSONPointer()) == 0 {
		return apierr.Invalid.New("the body does not fit this operation's schema")
	}
	name := strings.Join(bad.JSONPointer(), ".")
	switch {
	case bad.SchemaField == "required":
		return apierr.Malformed.New("%s is required", name)
	case bad.SchemaField == "pattern" && bad.Schema.Description != "":
		return apierr.Invalid.New("%s is not valid. %s", name, bad.Schema.Description)
	case bad.Schema.MaxLength != nil && *bad.Schema.MaxLength == 0:
		return apierr.Invalid.New("%s must be left out. %s", name, bad.Schema.Description)
	case bad.SchemaField == "minLength":
		return apierr.Invalid.New("%s must not be empty", name)
	case bad.SchemaField == "pattern":
		return apierr.Invalid.New("%s: %s", name, bad.Reason)
	}
	return apierr.Invalid.New("%s must be %s", name, describe(bad.Schema))
}

// describe words what a schema accepts.
func describe(schema *openapi3.Schema) string {
	switch {
	case schema.Enum != nil:
		names := make([]string, len(schema.Enum))
		for i, name := range schema.Enum {
			names[i] = fmt.Sprint(name)
		}
		return "one of " + strings.Join(names, ", ")
	case schema.Format == "date-time":
		return "a time such as 2026-01-02T15:04:05Z"
	case schema.Type.Is("array"):
		return "a list, each item " + describe(schema.Items.Value)
	case schema.Type.Is("boolean"):
		return "true or false"
	case schema.Type.Is("integer"):
		return "a whole number" + bounds(schema)
	case schema.Type.Is("number"):
		return "a number" + bounds(schema)
	case schema.Type.Is("object"):
		return "an object"
	case schema.MaxLength != nil:
		return fmt.Sprintf("a string of at most %d characters", *schema.MaxLength)
	}
	return "a string"
}

func bounds(schema *openapi3.Schema) string {
	switch {
	case schema.Min != nil && schema.Max != nil:
		return fmt.Sprintf(" from %.0f to %.0f", *schema.Min, *schema.Max)
	case schema.Min != nil && schema.Format == "int32":
		return fmt.Sprintf(" from %.0f to %d", *schema.Min, math.MaxInt32)
	case schema.Min != nil:
		return fmt.Sprintf(" of at least %.0f", *schema.Min)
	}
	return ""
}
