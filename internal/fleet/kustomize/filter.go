package kustomize

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/filters/patchjson6902"
	"sigs.k8s.io/kustomize/api/filters/patchstrategicmerge"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/ambient-fleet/ambient/internal/fleet/manifest"
)

// merger applies one strategic merge patch to many manifests. The filter is slow, so it gets only the
// fields that the patch names, and only once for all manifests in which those have the same shape.
type merger map[string]*yaml.Node

// merge returns nil if the patch deletes the manifest.
func (m merger) merge(patch, root *manifest.Node) (*manifest.Node, error) {
	untouched := func(field *manifest.Node) bool { return patch.Get(field.Key) == nil && patch.Get("$patch") == nil }
	// Given an apiVersion, the filter would load all of Kubernetes' schemas to look for the kind.
	touched := root.Without("apiVersion")
	touched.Children = slices.DeleteFunc(touched.Children, untouched)
	var s standIns
	changes := patch.YAML(func(scalar *manifest.Node) *yaml.Node {
		if scalar.Tag == manifest.Null || scalar.Key == "$patch" { // these are orders, and not values
			return &yaml.Node{Kind: yaml.ScalarNode, Tag: scalar.Tag, Value: cmp.Or(scalar.Text, "null")}
		}
		return s.hide(scalar)
	})
	before := touched.YAML(s.hide)
	key := string(appendShape(appendShape(nil, changes), before))
	if m[key] == nil {
		result, err := run(patchstrategicmerge.Filter{Patch: yaml.NewRNode(changes)}, before)
		if result == nil {
			return nil, misfit(patch, root, err)
		}
		m[key] = result
	}
	changed := s.restore(m[key], root, patch, patch.Position)
	merged := &manifest.Node{Position: root.Position, Tag: manifest.Map}
	for _, field := range root.Children {
		if untouched(field) {
			merged.Children = append(merged.Children, field)
		} else if field = changed.Get(field.Key); field != nil {
			merged.Children = append(merged.Children, field)
		}
	}
	added := slices.DeleteFunc(changed.Children, func(field *manifest.Node) bool { return root.Get(field.Key) != nil })
	merged.Children = append(merged.Children, added...)
	return merged, nil
}

func appendShape(shape []byte, node *yaml.Node) []byte {
	shape = strconv.AppendQuote(append(shape, node.Tag...), node.Value)
	for _, inner := range node.Content {
		shape = appendShape(shape, inner)
	}
	return append(shape, ';')
}

// run returns nil if the filter fails, or leaves nothing.
func run(filter kio.Filter, document *yaml.Node) (*yaml.Node, error) {
	results, err := filter.Filter([]*yaml.RNode{yaml.NewRNode(document)})
	if err != nil || len(results) == 0 || results[0].IsNilOrEmpty() {
		return nil, err
	}
	return results[0].YNode(), nil
}

// misfit explains a filter's error, if there is one.
func misfit(patch, root *manifest.Node, err error) error {
	if err == nil {
		return nil
	}
	complaint, _, _ := strings.Cut(err.Error(), "\n")
	return patch.Errorf("the patch does not fit the manifest at %s: %.200s", root.Position, complaint)
}

// operate applies one operation of a JSON Patch, whose paths may be those of either form of manifest.
func operate(operation, root *manifest.Node, schema *manifest.Schema) (*manifest.Node, error) {
	op := operation.TextOf("op")
	needed, known := map[string]string{"add": "value", "replace": "value", "test": "value", "move": "from", "copy": "from", "remove": "path"}[op]
	if !known || operation.Get(needed) == nil || !strings.HasPrefix(operation.TextOf("path"), "/") {
		return nil, operation.Errorf("this is no JSON Patch operation: write it like {op: replace, path: /prompt, value: Hello}")
	} else if op == "copy" { // each one could double the manifest
		return nil, operation.Errorf("op: copy is not supported: use add")
	}
	var s standIns
	text, err := yaml.NewRNode(operation.YAML(func(scalar *manifest.Node) *yaml.Node {
		if scalar.Key == "value" || !slices.Contains(operation.Children, scalar) {
			return s.hide(scalar)
		}
		word := scalar.Text
		if pointer, ok := strings.CutPrefix(word, "/"); ok && schema != nil {
			word = "/" + strings.Join(schema.FlatPath(strings.Split(pointer, "/")), "/")
		}
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: manifest.String, Value: word}
	})).MarshalJSON()
	if err != nil {
		return nil, operation.Errorf("the patch cannot be read: %w", err)
	}
	result, err := run(patchjson6902.Filter{Patch: "[" + string(text) + "]"}, root.YAML(s.hide))
	if result == nil {
		return nil, misfit(operation, root, err)
	}
	return s.restore(result, root, nil, operation.Position), nil
}

// standIns gives the filters a number in place of each scalar. They go by way of JSON and take
// over each other's quotes, which would turn the label 1.10 into 1.1, or 007 into 7.
type standIns struct {
	scalars []*manifest.Node
	numbers map[[2]string]int // equal values get the same one, for JSON Patch's test
}

func (s *standIns) hide(scalar *manifest.Node) *yaml.Node {
	if s.numbers == nil {
		s.numbers = map[[2]string]int{}
	}
	value := [2]string{scalar.Tag, scalar.Text}
	if _, known := s.numbers[value]; !known {
		s.numbers[value], s.scalars = len(s.scalars), append(s.scalars, scalar)
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: manifest.String, Value: "#" + strconv.Itoa(s.numbers[value]), Style: yaml.DoubleQuotedStyle}
}

// restore turns a filter's result back into a node. A value is where the patch has it, else where
// it was before, and else at the given position.
func (s *standIns) restore(result *yaml.Node, before, patch *manifest.Node, at manifest.Position) *manifest.Node {
	node := &manifest.Node{Position: at, Tag: manifest.Null}
	if from := cmp.Or(patch, before); from != nil {
		node.Position = from.Position
	}
	switch result.Kind {
	case yaml.MappingNode:
		node.Tag = manifest.Map
		for pair := range slices.Chunk(result.Content, 2) {
			key := pair[0].Value
			child := s.restore(pair[1], before.Get(key), patch.Get(key), at)
			child.Key, node.Children = key, append(node.Children, child)
		}
	case yaml.SequenceNode:
		node.Tag = manifest.List
		for i, item := range result.Content {
			node.Children = append(node.Children, s.restore(item, itemOf(before, i), itemOf(patch, i), at))
		}
	default:
		if i, err := strconv.Atoi(strings.TrimPrefix(result.Value, "#")); err == nil && uint(i) < uint(len(s.scalars)) {
			node.Tag, node.Text = s.scalars[i].Tag, s.scalars[i].Text
		}
		if patch == nil && before != nil && before.Text != node.Text {
			node.Position = at
		}
	}
	return node
}

func itemOf(list *manifest.Node, i int) *manifest.Node {
	if list == nil || list.Tag != manifest.List || i >= len(list.Children) {
		return nil
	}
	return list.Children[i]
}
