package kustomize

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/ambient-fleet/ambient/internal/fleet/manifest"
)

// set is the manifests that a kustomization has gathered so far.
type set struct {
	manifests []manifest.Manifest
	index     map[string]int // by identity; nil once a patch may have changed one
}

// add lets a later manifest replace an earlier one of the same object.
func (s *set) add(manifests []manifest.Manifest) error {
	if s.index == nil {
		s.index = map[string]int{}
		for i, m := range s.manifests {
			s.index[identity(m)] = i
		}
	}
	for _, m := range manifests {
		if i, known := s.index[identity(m)]; known {
			s.manifests[i] = m
		} else {
			s.index[identity(m)], s.manifests = len(s.manifests), append(s.manifests, m)
		}
	}
	if len(s.manifests) > manifest.Limit {
		return manifest.ErrTooMany
	}
	return nil
}

func identity(m manifest.Manifest) string {
	parts := []string{m.Kind, m.Name, m.Root.TextOf("project_id")}
	if m.Name == "" { // a RoleBinding is what it says
		for _, field := range m.Root.Children {
			parts = append(parts, field.Key, field.Text)
		}
	}
	return strings.Join(parts, "\x00")
}

// change replaces each chosen manifest by what edit makes of it, which is nil to remove it.
func (s *set) change(ctx context.Context, chosen func(manifest.Manifest) bool, edit func(manifest.Manifest) (*manifest.Node, error)) (matched bool, err error) {
	s.index = nil
	for i, m := range s.manifests {
		if !chosen(m) {
			continue
		} else if err := ctx.Err(); err != nil {
			return false, err
		}
		root, err := edit(m)
		if matched, s.manifests[i].Root = true, nil; err == nil && root != nil {
			s.manifests[i], err = manifest.New(root)
		}
		if err != nil {
			return false, err
		}
	}
	s.manifests = slices.DeleteFunc(s.manifests, func(m manifest.Manifest) bool { return m.Root == nil })
	return matched, nil
}

// target says which manifests a patch is for. What is empty matches all.
type target struct {
	kind, name, project string
	pattern             *regexp.Regexp             // in place of name
	selectors           map[string]labels.Selector // by the field that they look at
}

var selectorFields = map[string]string{"labelSelector": "labels", "annotationSelector": "annotations"}

func parseTarget(node *manifest.Node) (t target, err error) {
	if node.Tag != manifest.Map || slices.ContainsFunc(node.Children, func(field *manifest.Node) bool { return !field.Scalar() }) {
		return t, node.Errorf("target: it must be a map of single values, such as {kind: Agent, name: lead}")
	}
	t = target{kind: node.TextOf("kind"), name: node.TextOf("name"), project: node.TextOf("project"), selectors: map[string]labels.Selector{}}
	known := []string{"kind", "name", "project", "labelSelector", "annotationSelector", "group", "version"}
	for _, field := range node.Children {
		switch {
		case !slices.Contains(known, field.Key):
			return t, manifest.Unknown(field, known)
		case field.Key == "name" && strings.ContainsAny(t.name, `*+?|[(^$\`): // a dot alone is part of a name
			t.pattern, err = regexp.Compile("^(?:" + t.name + ")$")
		case selectorFields[field.Key] != "" && field.Empty():
			return t, field.Errorf("%s: it is empty: remove it to patch all", field.Key)
		case selectorFields[field.Key] != "":
			t.selectors[selectorFields[field.Key]], err = labels.Parse(field.Text)
		}
		if err != nil {
			return t, field.Errorf("%s: %w", field.Key, err)
		}
	}
	return t, nil
}

func (t target) matches(m manifest.Manifest) bool {
	named := t.name == "" || t.name == m.Name || t.pattern != nil && t.pattern.MatchString(m.Name)
	if !named || t.kind != "" && !strings.EqualFold(t.kind, m.Kind) || t.project != "" && t.project != m.Root.TextOf("project_id") {
		return false
	}
	for field, selector := range t.selectors {
		present := labels.Set{}
		if entries := m.Root.Get(field); entries != nil {
			for _, entry := range entries.Children {
				present[entry.Key] = entry.Text
			}
		}
		if !selector.Matches(present) {
			return false
		}
	}
	return true
}

// unmatched explains why a patch changed nothing.
func (t target) unmatched(s *set) error {
	var names []string
	for _, m := range s.manifests {
		if t.kind == "" || strings.EqualFold(t.kind, m.Kind) {
			names = append(names, m.Name)
		}
	}
	advice := "correct its target, or remove it"
	if meant := manifest.Suggest(t.name, names); meant != "" && meant != t.name {
		advice = fmt.Sprintf("did you mean %s?", meant)
	}
	return fmt.Errorf("the patch for %.128q matches nothing: %s", strings.TrimSpace(t.kind+" "+t.name), advice)
}
