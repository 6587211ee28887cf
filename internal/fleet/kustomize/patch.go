package kustomize

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ambient-fleet/ambient/internal/fleet/manifest"
)

// patch applies an entry of patches, or of one of the older fields that it replaced.
func (b *builder) patch(ctx context.Context, dir string, entry *manifest.Node, to *set) error {
	documents, err := b.loadPatch(dir, entry)
	if err != nil {
		return err
	} else if len(documents) == 0 {
		return entry.Errorf("%s: the patch is empty", entry.Key)
	}
	for _, document := range documents {
		t := target{kind: document.TextOf("kind"), name: manifest.NameOf(document)}
		if node := entry.Get("target"); !node.Empty() {
			if t, err = parseTarget(node); err != nil {
				return err
			}
			t.kind = cmp.Or(t.kind, document.TextOf("kind"))
		} else if t.kind == "" && t.name == "" {
			return entry.Errorf("%s: the patch needs a target, such as {kind: Agent, name: lead}", entry.Key)
		}
		matched, err := to.change(ctx, t.matches, applier(document))
		if err != nil {
			return err
		} else if !matched {
			return entry.Errorf("%s: %w", entry.Key, t.unmatched(to))
		}
	}
	return nil
}

func (b *builder) loadPatch(dir string, entry *manifest.Node) ([]*manifest.Node, error) {
	known := []string{"path", "patch", "target"}
	for _, field := range entry.Children {
		if !slices.Contains(known, field.Key) {
			return nil, manifest.Unknown(field, known)
		}
	}
	file, inline := entry.Get("path"), entry.Get("patch")
	if entry.Scalar() && strings.Contains(entry.Text, "\n") {
		inline = entry
	} else if entry.Scalar() {
		file = entry
	}
	switch {
	case file.Empty() == inline.Empty():
		return nil, entry.Errorf("%s: each entry needs either a path or a patch", entry.Key)
	case file.Empty() && !inline.Scalar():
		return []*manifest.Node{inline}, nil
	case file.Empty():
		after := inline.Position
		if !inline.Block {
			after.Line--
		}
		return b.reader.Parse(after, strings.NewReader(inline.Text))
	}
	name, _, err := b.locate(dir, file)
	if err != nil {
		return nil, err
	}
	return b.parse(name)
}

func applier(patch *manifest.Node) func(manifest.Manifest) (*manifest.Node, error) {
	strategic := merger{}
	return func(m manifest.Manifest) (*manifest.Node, error) { return apply(strategic, patch, m) }
}

// apply returns the patched manifest, or nil if the patch deletes it.
func apply(strategic merger, patch *manifest.Node, m manifest.Manifest) (_ *manifest.Node, err error) {
	schema := manifest.SchemaOf(m.Kind)
	switch {
	case patch.Tag == manifest.List:
		root := m.Root
		for i := 0; i < len(patch.Children) && root != nil; i++ {
			root, err = operate(patch.Children[i], root, schema)
		}
		return root, err
	case patch.Tag != manifest.Map:
		return nil, patch.Errorf("a patch must be a map of fields, or a list of JSON Patch operations")
	case schema != nil:
		if patch, err = schema.Flatten(patch); err != nil {
			return nil, err
		}
	}
	// The patch's own kind and name only say what it is for.
	patch = patch.Without("apiVersion", "kind", "name")
	for _, key := range []string{"kind", "name"} {
		if own := m.Root.Get(key); own != nil {
			patch.Children = append(patch.Children, own)
		}
	}
	return strategic.merge(patch, m.Root)
}

// setEverywhere merges labels or annotations into every manifest that can have them.
func setEverywhere(ctx context.Context, in *set, entries *manifest.Node) error {
	patch := &manifest.Node{Position: entries.Position, Tag: manifest.Map, Children: []*manifest.Node{entries}}
	_, err := in.change(ctx, func(m manifest.Manifest) bool {
		schema := manifest.SchemaOf(m.Kind)
		return schema != nil && schema.Fields[entries.Key] != nil
	}, applier(patch))
	return err
}
