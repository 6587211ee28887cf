package manifest_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/ambient-fleet/ambient/gen/manifests"
	"github.com/ambient-fleet/ambient/internal/fleet/manifest"
)

func read(text string) ([]manifest.Manifest, error) {
	return new(manifest.Reader).Read("f.yaml", strings.NewReader(text))
}

// decode returns the values of each manifest of a known kind.
func decode(text string) (all []manifest.Values, err error) {
	found, err := read(text)
	if err != nil {
		return nil, err
	}
	var faults []error
	for _, m := range found {
		if schema := manifest.SchemaOf(m.Kind); schema != nil {
			values, found := schema.Decode(m.Root)
			all, faults = append(all, values), append(faults, found...)
		}
	}
	return all, manifest.Join(faults)
}

func TestEverySpellingMeansTheSame(t *testing.T) {
	want := []manifest.Values{{"name": "lead", "parent_agent_id": "boss", "wake_on_inbox": true, "labels": map[string]string{"a": "1.10"}}}
	const flat = "kind: Agent\nname: lead\nparent_agent_id: boss\nwake_on_inbox: true\nlabels: {a: 1.10}\n"
	for name, text := range map[string]string{
		"flat":         flat,
		"windows":      "\ufeff" + strings.ReplaceAll(flat, "\n", "\r\n"),
		"utf-16":       "\xff\xfe" + strings.Join(strings.Split(flat, ""), "\x00") + "\x00",
		"empty around": "---\n# nothing\n---\n" + flat + "---\n",
		"empty fields": flat + "prompt: ''\nannotations: {}\ninbox: []\ndescription:\n",
		"exported":     flat + "id: abc\ncreated_at: 2026-01-01T00:00:00Z\n",
		"nested":       "apiVersion: v1\nkind: agent\nmetadata: {name: lead, labels: {a: '1.10'}}\nspec: {parent_agent: boss, wake_on_inbox: yes}",
		"json":         `[{"kind": "AGENT", "name": "lead", "parent_agent_id": "boss", "wake_on_inbox": "true", "labels": "{\"a\":\"1.10\"}"}]`,
		"list":         "kind: AgentList\nshared: &s {kind: Agent, name: other, wake_on_inbox: true}\nitems:\n- {<<: *s, name: lead, parent_agent: boss, labels: {a: 1.10}}",
	} {
		got, err := decode(text)
		assert.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestLabelsKeepTheirText(t *testing.T) {
	for _, text := range []string{"1.10", "007", "0x1F", "1e3", "1_000", "True", "no", "2026-01-02", "2026-01-02T03:04:05Z", ".inf", "12:30", "99999999999999999999999"} {
		got, err := decode("kind: Agent\nname: a\nlabels:\n  " + text + ": " + text)
		require.NoError(t, err, text)
		assert.Equal(t, map[string]string{text: text}, got[0]["labels"])
	}
}

func TestAnApplicationMayBeNested(t *testing.T) {
	got, err := decode(`
kind: Application
name: shop
source: {repo_url: "https://example.com/f.git", path: prod, credential: git}
destination: {ambient_url: null, credential: staging, project: shop}`)
	require.NoError(t, err)
	assert.Equal(t, manifest.Values{
		"name": "shop", "source_repo_url": "https://example.com/f.git", "source_path": "prod",
		"source_credential_id": "git", "credential_id": "staging", "destination_project": "shop",
	}, got[0])
}

func TestFaultsGiveFileLineAndField(t *testing.T) {
	for text, want := range map[string]string{
		"promt: x":                                 "f.yaml:3: promt: there is no such field: did you mean prompt?",
		"displayName: x":                           "did you mean display_name?",
		"model: x":                                 "did you mean llm_model?",
		"lables:\n  a: b":                          "f.yaml:3: lables: there is no such field: did you mean labels?",
		"spec:\n  name: b":                         "f.yaml:4: name: line 2 sets it already",
		"name: b":                                  "f.yaml:3: name: it is on line 2 already",
		"labels:\n  a: [b]":                        "f.yaml:4: labels.a: it must be a single value",
		"labels: [a]":                              "f.yaml:3: labels: it must be an object of strings",
		"llm_temperature: 0,5":                     "f.yaml:3: llm_temperature: it must be a number from 0 to 1",
		"llm_temperature: 2":                       "from 0 to 1",
		"llm_max_tokens: 010":                      "must be a whole number",
		"llm_max_tokens: 4.000":                    "must be a whole number",
		"wake_on_inbox: maybe":                     "must be true or false",
		"prompt: !important":                       "f.yaml:3: a YAML tag",
		"prompt: {{ x }}":                          "f.yaml:3: a key must be plain text",
		`prompt: "\0"`:                             "without NUL",
		"prompt: \xe9 x":                           "save the file as UTF-8",
		"prompt:\u00a0a\nlabels: {}":               "no-break space",
		"prompt: a: b":                             "f.yaml:3: this is not valid YAML",
		"inbox:\n- bdy: x":                         "f.yaml:4: bdy: there is no such field: did you mean body?\nf.yaml:4: body: it is missing",
		"inbox: [hello]":                           "f.yaml:3: inbox: it must be a list of maps",
		"labels: &a {x: *a}":                       "within its own anchor",
		"---\nname: b":                             "f.yaml:4: kind: it is missing",
		"---\nkind: Project\nname: B":              `f.yaml:5: name: it cannot be "B"`,
		"---\n{kind: Credential, provider: gihub}": "did you mean github?\nf.yaml:4: name: it is missing",
	} {
		_, err := decode("kind: Agent\nname: a\n" + text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestLimits(t *testing.T) {
	bomb := []string{"a: &a [" + strings.Repeat("x", 1000) + "]\n"}
	for name := 'b'; name < 'z'; name++ {
		bomb = append(bomb, string(name)+": &"+string(name)+" ["+strings.Repeat("*"+string(name-1)+",", 9)+"]\n")
	}
	for want, text := range map[string]string{
		"256 MiB": strings.Join(bomb, ""),
		"10,000":  strings.Repeat("---\nkind: Agent\n", manifest.Limit+1),
		"1 MiB":   "kind: Agent\nname: a\nprompt: " + strings.Repeat("x", 1<<20+1),
		"256 KiB": "kind: Agent\nname: a\nlabels:\n  a: " + strings.Repeat("x", 256<<10),
	} {
		_, err := decode(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestTheSchemaServesEditors(t *testing.T) {
	var document any
	require.NoError(t, json.Unmarshal(manifests.Schema, &document))
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("schema.json", document))
	schema, err := compiler.Compile("schema.json")
	require.NoError(t, err)
	validate := func(text string) error {
		var value any
		require.NoError(t, yaml.Unmarshal([]byte(text), &value))
		return schema.Validate(value)
	}
	for _, file := range []string{"base/agents", "base/project", "overlays/prod/access", "overlays/prod/nightly"} {
		data, err := os.ReadFile("../../../examples/fleet/" + file + ".yaml")
		require.NoError(t, err)
		for text := range strings.SplitSeq(string(data), "---\n") {
			assert.NoError(t, validate(text), file)
		}
	}
	assert.ErrorContains(t, validate("{kind: Agent, spec: {promt: x}}"), "promt")
}

// FuzzRead holds that no input panics, and that what is read means the same once it is written out.
func FuzzRead(f *testing.F) {
	f.Add("kind: Agent\nmetadata: {name: a, labels: {x: 1.10, '<<': \" y\\n\"}}\ninbox: [{body: \"a\\r\\n\"}]\n---\nkind: Other")
	f.Add("- &a {kind: Project, name: ab, mcp_servers: {d: {command: x, args: [1]}}}\n- {<<: *a, prompt: ~}")
	f.Add("kind: Agent\nname: a\nresource_overrides: {cpu: 1.50, on: True, at: 2026-01-02}\nprompt: |+\n  a\n\n")
	f.Fuzz(func(t *testing.T, text string) {
		want, err := decode(text)
		if err != nil {
			return
		}
		found, _ := read(text)
		written, err := manifest.Marshal(found)
		require.NoError(t, err)
		got, err := decode(string(written))
		require.NoError(t, err, "%s", written)
		require.Equal(t, want, got, "%s", written)
	})
}
