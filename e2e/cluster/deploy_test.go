//go:build cluster

package cluster

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/template"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/handlers/keyring"
)

// testLabel marks the namespaces that the tests made, and so may delete.
const testLabel = "ambient-code/test"

// settings are those of the control plane that a test may change.
type settings struct {
	image         string
	startDeadline time.Duration
}

var usual = settings{image: runnerImage, startDeadline: harness.Patience}

// clearAway removes what an earlier run deployed, and refuses to touch a real installation.
func clearAway() error {
	switch namespace, err := kube.CoreV1().Namespaces().Get(context.Background(), platform, metav1.GetOptions{}); {
	case apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return err
	case namespace.Labels[testLabel] == "":
		return errors.New("this cluster has a namespace named ambient that the tests did not make: use another cluster")
	}
	for _, args := range [][]string{
		{"deployment", controlPlane, "-n", platform, "--cascade=foreground"}, // or it would make its namespaces again
		{"namespaces", "-l", "ambient-code/installation=" + platform, "--wait=false"},
		{"validatingadmissionpolicybinding,validatingadmissionpolicy,clusterrolebinding,clusterrole", controlPlane, "ambient-namespace-manager"},
		{"namespaces", "-l", testLabel},
		{"namespaces", "-l", "ambient-code/installation=" + platform},
	} {
		if _, err := kubectl("", slices.Concat([]string{"delete", "--ignore-not-found", "--timeout=3m"}, args)...); err != nil {
			return err
		}
	}
	return nil
}

func install() error {
	ctx := context.Background()
	for _, name := range []string{platform, outside} {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{testLabel: "true"}}}
		if _, err := kube.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "ambient"}, StringData: map[string]string{
		"signing-key": rand.Text() + rand.Text(), "keyring": string(keyring.Generate()), "database-password": rand.Text(), "model-key": modelKey,
	}}
	if _, err := kube.CoreV1().Secrets(platform).Create(ctx, secret, metav1.CreateOptions{}); err != nil {
		return err
	}
	if err := apply(usual); err != nil {
		return err
	}
	if err := startFixture(); err != nil {
		return err
	}
	return errors.Join(awaitReplicas(api, 2), awaitReplicas(controlPlane, 2))
}

// apply lays testdata over the trial overlay.
func apply(s settings) error {
	dir, err := os.MkdirTemp("", "ambient-overlay-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(filepath.Join(dir, "deploy"), os.DirFS(filepath.Join(harness.Root(), "deploy"))); err != nil {
		return err
	}
	own, err := kube.DiscoveryV1().EndpointSlices("default").Get(context.Background(), "kubernetes", metav1.GetOptions{})
	if err != nil {
		return err
	}
	values := map[string]any{
		"PlatformImage": platformImage, "PostgresImage": postgresImage, "RunnerImage": runnerImage, "SessionImage": s.image, "StartDeadline": s.startDeadline,
		"FixtureURL": fixtureURL, "ModelKey": modelKey, "KubernetesIP": own.Endpoints[0].Addresses[0], "KubernetesPort": *own.Ports[0].Port,
	}
	files := template.Must(template.New("").Funcs(template.FuncMap{
		"name": func(image string) string { return image[:strings.LastIndex(image, ":")] },
		"tag":  func(image string) string { return image[strings.LastIndex(image, ":")+1:] },
	}).ParseGlob("testdata/*.yaml"))
	for _, file := range files.Templates() {
		var text bytes.Buffer
		if err := errors.Join(file.Execute(&text, values), os.WriteFile(filepath.Join(dir, file.Name()), text.Bytes(), 0o600)); err != nil {
			return err
		}
	}
	_, err = kubectl("", "apply", "--server-side", "--force-conflicts", "-k", dir)
	return err
}

// startFixture sends the fixture's pod its program and the demo's repository.
func startFixture() error {
	const script = `
		arch=$(kubectl get nodes -o 'jsonpath={.items[0].status.nodeInfo.architecture}')
		dir=$(mktemp -d) && trap 'rm -r "$dir"' EXIT
		CGO_ENABLED=0 GOOS=linux GOARCH=$arch go build -o "$dir" ./fixture
		cp -R ../../examples/demo/repo "$dir/demo"
		kubectl wait -n "$1" pod/fixture --for 'jsonpath={.status.phase}=Running' --timeout=3m
		tar -C "$dir" -cf - fixture demo | kubectl exec -i -n "$1" fixture -- sh -ec '
			tar -C /tmp --no-same-owner -xf - && cd /tmp/demo
			git init -q && git add . && git -c user.name=Test -c user.email=test@localhost commit -qm "Add slug"
			touch /tmp/sent'
		kubectl wait -n "$1" pod/fixture --for condition=Ready --timeout=3m`
	_, err := output(exec.Command("sh", "-ec", script, "sh", outside))
	return err
}

func replicas(name string) ([]corev1.Pod, error) {
	pods, err := kube.CoreV1().Pods(platform).List(context.Background(), metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=" + name})
	return pods.Items, err
}

// awaitReplicas waits until a Deployment has so many pods, all ready and of its newest kind.
func awaitReplicas(name string, count int32) error {
	err := wait.PollUntilContextTimeout(context.Background(), 200*time.Millisecond, 3*time.Minute, true, func(ctx context.Context) (bool, error) {
		d, err := kube.AppsV1().Deployments(platform).Get(ctx, name, metav1.GetOptions{})
		if err != nil || d.Status.ObservedGeneration != d.Generation || d.Status.UpdatedReplicas != count {
			return false, err
		}
		pods, err := replicas(name)
		return len(pods) == int(count) && !slices.ContainsFunc(pods, notReady), err
	})
	if err != nil {
		return fmt.Errorf("wait for %d pods of %s: %w", count, name, err)
	}
	return nil
}

func notReady(pod corev1.Pod) bool {
	return pod.DeletionTimestamp != nil || !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// redeploy gives the control plane other settings. Such a test cannot be parallel.
func redeploy(t *testing.T, s settings) {
	t.Helper()
	require.NoError(t, apply(s))
	require.NoError(t, awaitReplicas(controlPlane, 2))
}

func TestOtherOverlaysBuild(t *testing.T) {
	t.Parallel()
	production, err := kubectl("", "kustomize", "../../deploy/production")
	require.NoError(t, err)
	openShift, err := kubectl("", "kustomize", "../../deploy/openshift")
	require.NoError(t, err)

	_, err = kubectl(production, "apply", "--server-side", "--force-conflicts", "--dry-run=server", "-f", "-")
	assert.NoError(t, err)
	assert.Equal(t, 1, strings.Count(production, "key: signing-key"), "only the API server has it")
	assert.NotContains(t, openShift, "runAsUser")
	assert.NotContains(t, openShift, "kind: Ingress")
	assert.Contains(t, openShift, "openShift: true")
	ingress, err := os.ReadFile("../../deploy/production/ingress.yaml")
	require.NoError(t, err)
	paths := regexp.MustCompile(`path: /[\w.]+`).FindAllString(string(ingress), -1)
	require.NotEmpty(t, paths)
	require.Contains(t, paths, "path: /api", "under which the MCP endpoint and the OAuth callback are too")
	for _, path := range paths {
		assert.Contains(t, openShift, path+"\n", "the Routes expose what the Ingress does")
	}
}
