package tools

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// cluster speaks plain REST, since even client-go's dynamic client links in the typed core API.
type cluster struct {
	*service
	namespace string
}

var clusterTools = []tool[cluster]{
	reads("get", "Read a Kubernetes object. A Secret's values are left out.", cluster.get),
	reads("list", "List Kubernetes objects, with the columns of kubectl get.", cluster.list),
	reads("logs", "Read the end of a pod's log.", cluster.logs),
	writes("apply", "Create or change Kubernetes objects by server-side apply, in order.", cluster.apply),
}

type namespaceInput struct {
	Namespace string `json:"namespace,omitempty" jsonschema:"the kubeconfig's if left out"`
}

type kindInput struct {
	APIVersion string `json:"api_version,omitempty" jsonschema:"such as apps/v1; v1 if left out"`
	Kind       string `json:"kind" jsonschema:"such as Deployment"`
	namespaceInput
}

var apiVersionPattern = regexp.MustCompile(`^([a-z0-9][a-z0-9.-]*/)?v[a-z0-9]+$`)

func checkName(field, name string) error {
	if checkPath(field, name) != nil || strings.ContainsAny(name, "/%") {
		return fmt.Errorf("%s must be the name of a Kubernetes object, not %q", field, name)
	}
	return nil
}

// collection asks the cluster for the path of a kind's objects.
func (c cluster) collection(ctx context.Context, in kindInput, allNamespaces bool) (string, error) {
	version, namespace := cmp.Or(in.APIVersion, "v1"), cmp.Or(in.Namespace, c.namespace)
	if !apiVersionPattern.MatchString(version) {
		return "", fmt.Errorf("the API version must look like v1 or apps/v1, not %q", version)
	}
	if err := checkName("namespace", namespace); err != nil {
		return "", err
	}
	path := "/api/" + version
	if strings.Contains(version, "/") {
		path = "/apis/" + version
	}
	var group struct {
		Resources []struct {
			Name, Kind string
			Namespaced bool
		}
	}
	if err := c.do(ctx, request{path: path}, &group); notFound(err) {
		return "", fmt.Errorf("the cluster does not serve %s: check the API version", version)
	} else if err != nil {
		return "", err
	}
	var kinds []string
	for _, resource := range group.Resources {
		switch {
		case strings.Contains(resource.Name, "/"): // a subresource
		case !strings.EqualFold(in.Kind, resource.Kind) && in.Kind != resource.Name:
			kinds = append(kinds, resource.Kind)
		case resource.Namespaced && !allNamespaces:
			return path + "/namespaces/" + namespace + "/" + resource.Name, nil
		default:
			return path + "/" + resource.Name, nil
		}
	}
	return "", fmt.Errorf("%s has no kind %q: give another API version, or one of %s", version, in.Kind, strings.Join(kinds, ", "))
}

type objectInput struct {
	kindInput
	Name string `json:"name" jsonschema:"the object's name"`
}

// about makes a request of one object.
func (c cluster) about(ctx context.Context, in objectInput, call request, out any) error {
	if err := checkName("name", in.Name); err != nil {
		return err
	}
	path, err := c.collection(ctx, in.kindInput, false)
	if err != nil {
		return err
	}
	call.path = path + "/" + in.Name + call.path
	return c.do(ctx, call, out)
}

func (c cluster) get(ctx context.Context, in objectInput) (any, error) {
	var found unstructured.Unstructured
	if err := c.about(ctx, in, request{}, &found); err != nil {
		return nil, err
	}
	found.SetManagedFields(nil)
	unstructured.RemoveNestedField(found.Object, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
	// The credential itself may be in a Secret, where base64 would hide it from masking.
	if data, ok := found.Object["data"].(object); ok && found.GetKind() == "Secret" {
		for key := range data {
			data[key] = "(left out)"
		}
	}
	return found.Object, nil
}

type objectsInput struct {
	kindInput
	AllNamespaces bool   `json:"all_namespaces,omitempty" jsonschema:"list in every namespace"`
	Selector      string `json:"selector,omitempty" jsonschema:"a label selector, such as app=web"`
	Page          string `json:"page,omitempty" jsonschema:"as the previous answer gave it"`
}

func (c cluster) list(ctx context.Context, in objectsInput) (any, error) {
	path, err := c.collection(ctx, in.kindInput, in.AllNamespaces)
	if err != nil {
		return nil, err
	}
	type metadata struct{ Name, Namespace, Continue string }
	var table struct {
		Metadata          metadata
		ColumnDefinitions []struct {
			Name     string
			Priority int
		}
		Rows []struct {
			Cells  []any
			Object struct{ Metadata metadata }
		}
	}
	err = c.do(ctx, request{
		path:   path,
		query:  url.Values{"limit": {strconv.Itoa(5 * pageSize)}, "labelSelector": {in.Selector}, "continue": {in.Page}},
		header: http.Header{"Accept": {"application/json;as=Table;g=meta.k8s.io;v=v1"}},
	}, &table)
	items := []object{}
	for _, row := range table.Rows {
		item := object{"name": row.Object.Metadata.Name}
		if namespace := row.Object.Metadata.Namespace; namespace != "" {
			item["namespace"] = namespace
		}
		for i, column := range table.ColumnDefinitions {
			if column.Priority == 0 && i < len(row.Cells) {
				item[strings.ToLower(column.Name)] = row.Cells[i]
			}
		}
		items = append(items, item)
	}
	return listing[object]{nextPage(table.Metadata.Continue), items}, err
}

type logsInput struct {
	Pod string `json:"pod" jsonschema:"the pod's name"`
	namespaceInput
	Container string `json:"container,omitempty" jsonschema:"needed if the pod has several"`
	Lines     int    `json:"lines,omitempty" jsonschema:"how many of the last lines; 200 if left out"`
	Previous  bool   `json:"previous,omitempty" jsonschema:"read the run before the container's last restart"`
}

func (c cluster) logs(ctx context.Context, in logsInput) (any, error) {
	var log []byte
	query := url.Values{"container": {in.Container}, "tailLines": {strconv.Itoa(cmp.Or(in.Lines, 200))}, "previous": {strconv.FormatBool(in.Previous)}}
	err := c.about(ctx, objectInput{kindInput{"v1", "Pod", in.namespaceInput}, in.Pod}, request{path: "/log", query: query}, &log)
	if len(log) <= maxText {
		return string(log), err
	}
	// The end of a log matters most.
	if _, end, _ := bytes.Cut(log[len(log)-maxText:], []byte("\n")); len(end) > 0 {
		return fmt.Sprintf("[cut: %d earlier bytes]\n%s", len(log)-len(end), end), err
	}
	return cut(string(log), maxText), err
}

type applyInput struct {
	Manifest string `json:"manifest" jsonschema:"YAML or JSON; separate several objects with ---"`
	namespaceInput
	Force bool `json:"force,omitempty" jsonschema:"take over fields that another manager owns"`
}

func (c cluster) apply(ctx context.Context, in applyInput) (any, error) {
	manifests, err := parseManifests(in.Manifest)
	if err != nil {
		return nil, err
	}
	var applied strings.Builder
	for _, m := range manifests {
		kind := kindInput{m.GetAPIVersion(), m.GetKind(), namespaceInput{cmp.Or(m.GetNamespace(), in.Namespace)}}
		err := c.about(ctx, objectInput{kind, m.GetName()}, request{
			method: http.MethodPatch, body: m.Object, header: http.Header{"Content-Type": {"application/apply-patch+yaml"}},
			query: url.Values{"fieldManager": {"ambient-agent"}, "fieldValidation": {"Strict"}, "force": {strconv.FormatBool(in.Force)}},
		}, nil)
		if err != nil {
			return nil, &refusal{message: fmt.Sprintf("%sStopped at %s %s: %v", &applied, m.GetKind(), m.GetName(), explain(err))}
		}
		fmt.Fprintf(&applied, "Applied %s %s.\n", m.GetKind(), m.GetName())
	}
	return applied.String(), nil
}

// parseManifests reads them all, so that a mistake in the last leaves the first unapplied.
func parseManifests(text string) (manifests []unstructured.Unstructured, _ error) {
	for documents := yaml.NewYAMLReader(bufio.NewReader(strings.NewReader(text))); ; {
		var m unstructured.Unstructured
		document, err := documents.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err = cmp.Or(err, yaml.Unmarshal(document, &m.Object)); err != nil {
			return nil, fmt.Errorf("object %d of the manifest is not valid YAML or JSON: %w", len(manifests)+1, err)
		}
		if m.Object == nil {
			continue
		}
		if slices.Contains([]string{m.GetAPIVersion(), m.GetKind(), m.GetName()}, "") {
			return nil, fmt.Errorf("object %d of the manifest needs apiVersion, kind and metadata.name", len(manifests)+1)
		}
		manifests = append(manifests, m)
	}
	if len(manifests) == 0 {
		return nil, errors.New("the manifest is empty: give at least one object")
	}
	return manifests, nil
}
