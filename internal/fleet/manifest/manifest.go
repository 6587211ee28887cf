// Package manifest reads the YAML that describes a fleet, and checks it against the API's schema.
package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Limit is the most manifests in one apply.
const Limit = 10_000

// ErrTooMany is the error for more than Limit manifests.
var ErrTooMany = errors.New("there are more than 10,000 manifests, which is the limit: apply them in parts")

// KustomizationFiles are the names that a kustomization may have.
var KustomizationFiles = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// Manifest is one document. If its kind is known, Kind is spelt as the API does and Root is flat.
type Manifest struct {
	Kind, Name string
	Root       *Node
}

// New returns the manifest that a document holds.
func New(document *Node) (Manifest, error) {
	if document.Tag != Map {
		return Manifest{}, document.Errorf("a manifest must be a map with a kind and a name, such as {kind: Agent, name: lead}")
	}
	m := Manifest{Kind: document.TextOf("kind"), Name: NameOf(document), Root: document}
	if m.Kind == "" {
		return m, document.Errorf("kind: it is missing: choose from %s", strings.Join(Kinds(), ", "))
	}
	schema := SchemaOf(m.Kind)
	if schema == nil {
		return m, nil
	}
	root, err := schema.Flatten(document)
	return Manifest{Kind: schema.Kind, Name: root.TextOf("name"), Root: root}, err
}

// NameOf returns the name in a document of either form.
func NameOf(document *Node) string {
	return cmp.Or(document.TextOf("name"), document.Get("metadata").TextOf("name"))
}

// Read returns the manifests of a stream. A list of them, such as acpctl get prints, is taken apart.
func (r *Reader) Read(name string, stream io.Reader) ([]Manifest, error) {
	documents, err := r.Parse(Position{File: name}, stream)
	if err != nil {
		return nil, err
	}
	var manifests []Manifest
	var faults []error
	for _, document := range documents {
		items := []*Node{document}
		if listed := document.Get("items"); listed != nil && listed.Tag == List && strings.HasSuffix(document.TextOf("kind"), "List") {
			items = listed.Children
		} else if document.Tag == List {
			items = document.Children
		}
		for _, item := range items {
			m, err := New(item)
			manifests, faults = append(manifests, m), append(faults, err)
		}
	}
	if len(manifests) > Limit {
		return nil, ErrTooMany
	} else if len(manifests) == 0 && !slices.Contains(r.EmptyFiles, name) {
		r.EmptyFiles = append(r.EmptyFiles, name)
	}
	return manifests, Join(faults)
}

// ReadPath returns the manifests of a file, or of the YAML files directly in a directory.
func (r *Reader) ReadPath(name string) ([]Manifest, error) {
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		return r.readFile(name)
	}
	entries, err := os.ReadDir(name)
	if err != nil {
		return nil, err
	}
	var manifests []Manifest
	var faults []error
	for _, file := range Files(entries) {
		found, err := r.readFile(filepath.Join(name, file))
		manifests, faults = append(manifests, found...), append(faults, err)
	}
	return manifests, Join(faults)
}

func (r *Reader) readFile(name string) ([]Manifest, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return r.Read(name, file)
}

// Files returns the names of a directory's files that hold manifests.
func Files(entries []fs.DirEntry) (names []string) {
	for _, entry := range entries {
		name := entry.Name()
		isYAML := slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(path.Ext(name)))
		if isYAML && !entry.IsDir() && name[0] != '.' && !slices.Contains(KustomizationFiles, name) {
			names = append(names, name)
		}
	}
	return names
}

// Join is errors.Join, cut to as many as a person would read.
func Join(faults []error) error {
	const most = 20
	var kept []error
	seen := map[string]bool{} // one patch gives the same fault to each manifest that it changes
	for _, fault := range faults {
		if fault != nil && !seen[fault.Error()] {
			seen[fault.Error()], kept = true, append(kept, fault)
		}
	}
	if len(kept) > most {
		kept = append(kept[:most], fmt.Errorf("and %d more", len(kept)-most))
	}
	return errors.Join(kept...)
}
