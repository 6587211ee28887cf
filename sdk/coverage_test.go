package sdk_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/clibind"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/gen/openapi"
)

// bare is what a name has in common in every language.
func bare(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

func declared(t *testing.T, path, pattern string) (names []string) {
	t.Helper()
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(source, -1) {
		names = append(names, bare(string(match[1])))
	}
	return names
}

func TestEveryOperationIsInEachSDKAndHasACommand(t *testing.T) {
	t.Parallel()
	offered := map[string][]string{
		"TypeScript": declared(t, "../gen/typescript/operations.gen.ts", `readonly (\w+) = \(input`),
		"Python":     declared(t, "../gen/python/operations.py", `(?m)^    def (\w+)\(`),
	}
	for method := range reflect.TypeFor[*client.Client]().Methods() {
		offered["Go"] = append(offered["Go"], bare(strings.TrimSuffix(method.Name, "WithBody")))
	}
	for _, op := range clibind.Operations {
		if len(op.Commands) > 0 { // package cli tests that each one runs
			offered["acpctl"] = append(offered["acpctl"], bare(op.ID))
		}
	}
	require.Len(t, offered, 4)

	var schema struct {
		Paths map[string]map[string]json.RawMessage
	}
	require.NoError(t, json.Unmarshal(openapi.JSON, &schema))
	require.NotEmpty(t, schema.Paths)
	for path, item := range schema.Paths {
		delete(item, "parameters")
		for method, declaration := range item {
			var op struct{ OperationID string }
			require.NoError(t, json.Unmarshal(declaration, &op))
			for language, names := range offered {
				assert.True(t, slices.Contains(names, bare(op.OperationID)), "%s lacks %s %s", language, method, path)
			}
		}
	}
}

func TestImportingItBringsOnlyAFewSmallModules(t *testing.T) {
	t.Parallel()
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}", ".").Output()
	require.NoError(t, err)
	for path := range strings.FieldsSeq(string(output)) {
		assert.Regexp(t, `^github.com/(ambient-fleet/ambient/(sdk|gen/client|internal/socket)|oapi-codegen/(runtime|nullable)|cenkalti/backoff|google/uuid|apapsch/go-jsonmerge)(/|$)`, path)
	}
}
