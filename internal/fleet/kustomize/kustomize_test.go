package kustomize_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/internal/fleet/kustomize"
	"github.com/ambient-fleet/ambient/internal/fleet/manifest"
)

const agents = `kind: Agent
name: lead
prompt: Lead.
labels: {v: 1.10, role: lead}
inbox: [{body: one}, {body: two}]
---
kind: Agent
metadata: {name: fixer}
`

// repository has a base, and in dev an overlay. More files come as a name and its content.
func repository(overlay string, more ...string) fstest.MapFS {
	files := fstest.MapFS{
		"base/kustomization.yml": {Data: []byte("resources: [agents.yaml]")},
		"base/agents.yaml":       {Data: []byte(agents)},
		"dev/kustomization.yaml": {Data: []byte("bases: [../base]\n" + overlay)},
	}
	for i := 0; i < len(more); i += 2 {
		files[more[i]] = &fstest.MapFile{Data: []byte(more[i+1])}
	}
	return files
}

func build(t *testing.T, files fs.FS) (map[string]manifest.Values, error) {
	built, _, err := kustomize.Build(t.Context(), files, "dev")
	byName := map[string]manifest.Values{}
	for _, m := range built {
		values, faults := manifest.SchemaOf(m.Kind).Decode(m.Root)
		if faults != nil {
			return nil, manifest.Join(faults)
		}
		require.Nil(t, byName[m.Name])
		byName[m.Name] = values
	}
	return byName, err
}

func TestPatches(t *testing.T) {
	type labels = map[string]string
	for name, test := range map[string]struct {
		overlay, patch string
		agent, field   string
		want           any
	}{
		"scalars overwrite": {"patches: [{path: p.yaml, target: {kind: Agent, name: lead}}]", "prompt: 007", "lead", "prompt", "007"},
		"maps merge":        {"patches: [{path: p.yaml}]", "{kind: agent, name: lead, labels: {n: 1.0}}", "lead", "labels", labels{"v": "1.10", "role": "lead", "n": "1.0"}},
		"lists replace":     {"patches: [{path: p.yaml}]", "{name: lead, inbox: [{body: three}]}", "lead", "inbox", []manifest.Values{{"body": "three"}}},
		"null removes":      {"patches: [{path: p.yaml}]", "{name: lead, labels: {role: null}}", "lead", "labels", labels{"v": "1.10"}},
		"no name means all": {"patches: [{path: p.yaml, target: {kind: Agent}}]", "{name: any, prompt: All.}", "fixer", "prompt", "All."},
		"either form":       {"patchesStrategicMerge: [p.yaml]", "{kind: Agent, metadata: {name: lead}, spec: {prompt: New.}}", "lead", "prompt", "New."},
		"by pattern":        {"patches: [{path: p.yaml, target: {name: 'fix.*'}}]", "prompt: New.", "lead", "prompt", "Lead."},
		"by label":          {"patches: [{path: p.yaml, target: {labelSelector: role=lead}}]", "prompt: New.", "fixer", "prompt", nil},
		"inline":            {"patches: [{patch: 'prompt: New.', target: {kind: Agent}}]", "", "fixer", "prompt", "New."},
		"delete":            {"patches: [{path: p.yaml}]", "{name: lead, $patch: delete}", "lead", "name", nil},
		"replace a map":     {"patches: [{path: p.yaml}]", "{name: lead, labels: {$patch: replace, a: b}}", "lead", "labels", labels{"a": "b"}},
		"common labels":     {"commonLabels: {env: 01}", "", "fixer", "labels", labels{"env": "01"}},
		"listed again":      {"resources: [../base/agents.yaml, p.yaml]", "{kind: Agent, name: lead}", "lead", "prompt", nil},
		"a bare directory":  {"resources: [../more]", "", "third", "name", "third"},
		"a component":       {"components: [../part]", "", "fixer", "annotations", labels{"a": "b"}},
		"json patch": {
			"patches: [{path: p.yaml, target: {name: lead}}]",
			"[{op: test, path: /spec/prompt, value: Lead.}, {op: add, path: /metadata/labels/n, value: 1.50}, {op: remove, path: /labels/role}]",
			"lead", "labels", labels{"v": "1.10", "n": "1.50"},
		},
	} {
		got, err := build(t, repository(test.overlay, "dev/p.yaml", test.patch,
			"more/a.yml", "{kind: Agent, name: third}", "part/kustomization.yaml", "commonAnnotations: {a: b}"))
		assert.NoError(t, err, name)
		assert.Equal(t, test.want, got[test.agent][test.field], name)
	}
}

func TestFaultsGiveFileAndLine(t *testing.T) {
	for overlay, want := range map[string]string{
		"patches:\n- path: typo.yaml":                                      "dev/typo.yaml:3: lables: there is no such field",
		"patches:\n- target: {name: lead}\n  patch: |\n    promt: x":       "dev/kustomization.yaml:5: promt:",
		"patches:\n- {path: ops.yaml, target: {name: lead}}":               "dev/ops.yaml:2: promt:",
		"patches:\n- {path: ops.yaml, target: {name: fixer}}":              "dev/ops.yaml:1: the patch does not fit the manifest at base/agents.yaml:7",
		"resources: [bad.yaml]\ncommonLabels: {a: b}":                      "dev/bad.yaml:3: llm_temperature:",
		"patches:\n- {path: typo.yaml, target: {kind: Agent, name: laed}}": `dev/kustomization.yaml:3: patches: the patch for "Agent laed" matches nothing: did you mean lead?`,
		"patches:\n- {path: typo.yaml, target: {kind: Project}}":           "matches nothing",
		"patches:\n- {path: typo.yaml, target: {nam: lead}}":               "did you mean name?",
		"patches:\n- patch: 'prompt: x'":                                   "needs a target",
		"resources: [gone.yaml]":                                           `dev/kustomization.yaml:2: resources: "gone.yaml": file does not exist`,
		"patches:\n- {path: typo.yaml, target: {labelSelector: }}":         "labelSelector: it is empty",
		"resources: bad.yaml":                                              "must be a list",
		"resorces: []":                                                     "did you mean resources?",
		"resources: [.]":                                                   "includes itself",
		"helmCharts: []":                                                   "helmCharts: Ambient does not support it",
		"generators: [plugin.yaml]":                                        "generators: Ambient does not support it",
	} {
		_, err := build(t, repository(overlay,
			"dev/typo.yaml", "kind: Agent\nname: lead\nlables:\n  a: b",
			"dev/ops.yaml", "- {op: remove, path: /prompt}\n- {op: add, path: /promt, value: x}",
			"dev/bad.yaml", "kind: Agent\nname: bad\nllm_temperature: 3"))
		assert.ErrorContains(t, err, want, overlay)
	}
}

func TestNothingComesFromOutside(t *testing.T) {
	outside := t.TempDir()
	secret := filepath.Join(outside, "secret.yaml")
	require.NoError(t, os.WriteFile(secret, []byte("{kind: Agent, name: lead, prompt: secret}"), 0o600))
	root := filepath.Join(outside, "repo")
	require.NoError(t, os.CopyFS(root, repository("")))
	for link, target := range map[string]string{
		"up.yaml": "../../secret.yaml", "absolute.yaml": secret, "top": "..", "chain": "top/..", "loop": "loop", "inside.yaml": "top/base/agents.yaml",
	} {
		require.NoError(t, os.Symlink(target, filepath.Join(root, "dev", link)))
	}
	try := func(overlay string) error {
		require.NoError(t, os.WriteFile(filepath.Join(root, "dev", "kustomization.yaml"), []byte(overlay), 0o600))
		_, err := build(t, os.DirFS(root))
		return err
	}
	for entry, want := range map[string]string{
		"../../secret.yaml": "outside", secret: "outside", "up.yaml": "outside", "absolute.yaml": "outside", "chain/secret.yaml": "outside",
		"chain": "outside", "loop": "circle", "file://" + secret: "never fetched", "git@example.invalid:a/b": "never fetched",
	} {
		for _, form := range []string{"resources: [%q]", "bases: [%q]", "components: [%q]", "patches: [{path: %q}]", "patchesStrategicMerge: [%q]"} {
			assert.ErrorContains(t, try(fmt.Sprintf(form, entry)), want, form, entry)
		}
	}
	_, _, err := kustomize.Build(t.Context(), os.DirFS(root), "..")
	assert.ErrorContains(t, err, "outside")
	assert.NoError(t, try("resources: [inside.yaml]"))

	require.Error(t, try("resources: [up.yaml]"))
	own, _, err := kustomize.BuildOnDisk(t.Context(), filepath.Join(root, "dev"))
	require.NoError(t, err, "a user's own overlay may name any of their files")
	assert.Len(t, own, 1)
}

func TestBasesThatDoubleAreCutOff(t *testing.T) {
	files := repository("resources: [../0]", "30/kustomization.yaml", "{}")
	for i := range 30 {
		files[fmt.Sprint(i, "/kustomization.yaml")] = &fstest.MapFile{Data: fmt.Appendf(nil, "resources: [../%d, ../%[1]d]", i+1)}
	}
	_, err := build(t, files)
	assert.ErrorContains(t, err, "which is the limit")
}

func TestPatchesTheLargestFleet(t *testing.T) {
	var many strings.Builder
	for i := range manifest.Limit - 2 {
		fmt.Fprintf(&many, "---\n{kind: Agent, name: a%d}\n", i)
	}
	got, err := build(t, repository("resources: [many.yaml]\ncommonLabels: {a: b}", "dev/many.yaml", many.String()))
	require.NoError(t, err)
	assert.Len(t, got, manifest.Limit)
	assert.Equal(t, map[string]string{"a": "b"}, got["a9000"]["labels"])
}
