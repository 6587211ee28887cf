// Package kustomize builds a kustomization of manifests.
//
// Patches are applied by kustomize's own filters. Files are gathered here and not by its builder,
// krusty, which fetches URLs whatever file system it is given, refuses a resource that is listed
// twice, forgets lines, and takes time that grows with the square of the number of resources.
package kustomize

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/ambient-fleet/ambient/internal/fleet/manifest"
)

// maxEntries ends a build whose bases each include the next one twice.
const maxEntries = 5 * manifest.Limit

// Build builds the kustomization in a directory of fsys, and reads nothing outside fsys.
func Build(ctx context.Context, fsys fs.FS, dir string) (_ []manifest.Manifest, emptyFiles []string, _ error) {
	return build(ctx, checkout{fsys}, dir)
}

// BuildOnDisk builds the kustomization in a directory of this machine.
func BuildOnDisk(ctx context.Context, dir string) (_ []manifest.Manifest, emptyFiles []string, _ error) {
	return build(ctx, disk{}, dir)
}

type builder struct {
	files   files
	reader  manifest.Reader
	open    []string // the kustomizations that are being built
	entries int
}

func build(ctx context.Context, in files, dir string) (_ []manifest.Manifest, emptyFiles []string, _ error) {
	name, isDir, err := find(in, ".", dir)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", dir, err)
	} else if !isDir {
		return nil, nil, fmt.Errorf("%s is a file: name the directory that has the kustomization.yaml", dir)
	}
	b, built := &builder{files: in}, &set{}
	if found, err := b.kustomize(ctx, name, built); err != nil {
		return nil, nil, err
	} else if !found {
		return nil, nil, fmt.Errorf("%s has no kustomization.yaml: add one that lists its files under resources", dir)
	}
	return built.manifests, b.reader.EmptyFiles, nil
}

var (
	lists     = []string{"bases", "resources", "components", "patchesStrategicMerge", "patches", "patchesJson6902", "labels"}
	supported = slices.Concat([]string{"apiVersion", "kind", "metadata", "commonLabels", "commonAnnotations"}, lists)
	refused   = []string{
		"generators", "transformers", "validators", "helmCharts", "helmGlobals", "helmChartInflationGenerator", "configMapGenerator",
		"secretGenerator", "generatorOptions", "configurations", "crds", "openapi", "images", "imageTags", "replicas", "replacements",
		"vars", "namespace", "namePrefix", "nameSuffix", "sortOptions", "buildMetadata",
	}
)

// kustomize runs the directory's kustomization, if it has one, on the set.
func (b *builder) kustomize(ctx context.Context, dir string, into *set) (found bool, err error) {
	k, err := b.load(dir)
	if k == nil || err != nil {
		return false, err
	}
	const maxDepth = 40
	if slices.Contains(b.open, dir) {
		return true, k.Errorf("the kustomization includes itself")
	} else if len(b.open) > maxDepth {
		return true, k.Errorf("kustomizations are nested more than %d deep: flatten them, or look for one that includes itself through a link", maxDepth)
	}
	b.open = append(b.open, dir)
	defer func() { b.open = b.open[:len(b.open)-1] }()

	for _, key := range slices.Concat(lists, []string{"commonLabels", "commonAnnotations"}) {
		field := k.Get(key)
		if field.Empty() {
			continue
		}
		entries := []*manifest.Node{field}
		if slices.Contains(lists, key) {
			if entries = field.Children; field.Tag != manifest.List {
				return true, field.Errorf("%s: it must be a list, with a dash before each entry", key)
			}
		}
		for _, entry := range entries {
			if err := b.follow(ctx, dir, entry.Named(key), into); err != nil {
				return true, err
			}
		}
	}
	return true, nil
}

// follow does what one entry of a kustomization says. Its Key is the field that it is in.
func (b *builder) follow(ctx context.Context, dir string, entry *manifest.Node, into *set) error {
	if b.entries++; b.entries > maxEntries {
		return entry.Errorf("the kustomizations have more than %d entries in all, which is the limit", maxEntries)
	} else if err := ctx.Err(); err != nil {
		return err
	}
	switch entry.Key {
	case "bases", "resources", "components":
		return b.include(ctx, dir, entry, into)
	case "commonLabels":
		return setEverywhere(ctx, into, entry.Named("labels"))
	case "commonAnnotations":
		return setEverywhere(ctx, into, entry.Named("annotations"))
	case "labels":
		if entry.Get("pairs") == nil {
			return entry.Errorf("labels: each entry needs pairs, such as {pairs: {env: dev}}")
		}
		return setEverywhere(ctx, into, entry.Get("pairs").Named("labels"))
	}
	return b.patch(ctx, dir, entry, into)
}

// load returns nil for a directory that has no kustomization.
func (b *builder) load(dir string) (*manifest.Node, error) {
	for _, file := range manifest.KustomizationFiles {
		name, _, err := find(b.files, dir, file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("%s/%s: %w", dir, file, err)
		}
		documents, err := b.parse(name)
		if err != nil {
			return nil, err
		} else if len(documents) != 1 || documents[0].Tag != manifest.Map {
			return nil, fmt.Errorf("%s: a kustomization must be one map, such as {resources: [lead.yaml]}", name)
		}
		for _, field := range documents[0].Children {
			if slices.Contains(refused, field.Key) {
				return nil, field.Errorf("%s: Ambient does not support it: use resources and patches", field.Key)
			} else if !slices.Contains(supported, field.Key) {
				return nil, manifest.Unknown(field, supported)
			}
		}
		return documents[0], nil
	}
	return nil, nil
}

func (b *builder) parse(name string) ([]*manifest.Node, error) {
	file, err := b.files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return b.reader.Parse(manifest.Position{File: name}, file)
}

// locate is find, with an error that says where the entry stands.
func (b *builder) locate(dir string, entry *manifest.Node) (name string, isDir bool, err error) {
	if entry.Text == "" {
		return "", false, entry.Errorf("%s: each entry must be a path", entry.Key)
	}
	if name, isDir, err = find(b.files, dir, entry.Text); err != nil && remote.MatchString(entry.Text) {
		return "", false, entry.Errorf("%s: %w", entry.Key, err) // a URL may hold a password
	} else if err != nil {
		return "", false, entry.Errorf("%s: %.256q: %w", entry.Key, entry.Text, err)
	}
	return name, isDir, nil
}

func (b *builder) include(ctx context.Context, dir string, entry *manifest.Node, into *set) error {
	name, isDir, err := b.locate(dir, entry)
	if err != nil {
		return err
	} else if !isDir {
		return b.read(name, into)
	}
	// A component patches what is there already, and a base only what it brings.
	if entry.Key == "components" {
		found, err := b.kustomize(ctx, name, into)
		if !found && err == nil {
			return entry.Errorf("components: %s has no kustomization.yaml", name)
		}
		return err
	}
	base := &set{}
	if found, err := b.kustomize(ctx, name, base); err != nil {
		return err
	} else if found {
		return into.add(base.manifests)
	}
	listed, err := fs.ReadDir(b.files, name)
	if err != nil {
		return err
	}
	for _, file := range manifest.Files(listed) {
		if err := b.follow(ctx, name, &manifest.Node{Position: entry.Position, Key: entry.Key, Text: file}, into); err != nil {
			return err
		}
	}
	return nil
}

func (b *builder) read(name string, into *set) error {
	file, err := b.files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	manifests, err := b.reader.Read(name, file)
	if err != nil {
		return err
	}
	return into.add(manifests)
}
