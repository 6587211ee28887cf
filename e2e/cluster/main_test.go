//go:build cluster

// Package cluster deploys the trial overlay to the cluster in KUBECONFIG, and tests it there as a user.
package cluster

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	platform     = "ambient" // the namespace
	api          = "ambient-api"
	controlPlane = "ambient-control-plane"

	outside    = "ambient-test" // the fixture's namespace
	fixtureURL = "http://fixture." + outside + ".svc:8080"

	kubernetesURL = "https://kubernetes.default.svc"
)

var (
	platformImage = cmp.Or(os.Getenv("PLATFORM_IMAGE"), "localhost/ambient:dev")
	runnerImage   = cmp.Or(os.Getenv("RUNNER_IMAGE"), "localhost/ambient-runner:dev")
	postgresImage = cmp.Or(os.Getenv("POSTGRES_IMAGE"), "docker.io/library/postgres:17")

	modelKey = "scripted-" + rand.Text()

	// These are set before any test runs.
	kube             *kubernetes.Clientset
	ingress, fixture *httptest.Server
	token            string
)

func TestMain(m *testing.M) {
	started := time.Now()
	for _, step := range []func() error{connect, clearAway, install, signIn} {
		if err := step(); err != nil {
			log.Fatal(err, "\n", diagnosis())
		}
	}
	log.Printf("deployed in %v", time.Since(started).Round(time.Second))
	if m.Run() != 0 {
		log.Fatal(diagnosis(), "\nThe platform stays deployed until the next run.")
	}
	if err := clearAway(); err != nil {
		log.Fatal(err)
	}
}

func connect() error {
	if os.Getenv("KUBECONFIG") == "" {
		return errors.New("set KUBECONFIG to the file of a cluster that the tests may change, with its admin's rights")
	}
	access, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
	if err != nil {
		return err
	}
	access.QPS = -1
	if kube, err = kubernetes.NewForConfig(access); err != nil {
		return err
	}
	transport, err := rest.TransportFor(access)
	// Unlike kubectl port-forward, this outlives a broken connection.
	forward := func(port string) *httptest.Server {
		target := kube.CoreV1().RESTClient().Get().Namespace(outside).Resource("pods").Name("fixture:" + port).SubResource("proxy").URL()
		return httptest.NewServer(proxyTo(target, &httputil.ReverseProxy{Transport: transport, FlushInterval: -1}))
	}
	ingress, fixture = forward("8000"), forward("8080")
	return err
}

func proxyTo(target *url.URL, proxy *httputil.ReverseProxy) *httputil.ReverseProxy {
	proxy.Rewrite = func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Header["X-Authorization"] = r.In.Header["Authorization"]
		r.Out.Header.Del("Authorization")
	}
	return proxy
}

func signIn() (err error) {
	token, err = kubectl("", "exec", "-n", platform, "deployment/"+api, "--", "ambient", "token", "alice")
	return err
}

func kubectl(stdin string, args ...string) (string, error) {
	cmd := exec.Command("kubectl", args...)
	cmd.Stdin = strings.NewReader(stdin)
	return output(cmd)
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%.200s: %w: %s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(stdout)), err
}

// diagnosis returns as much as can be had of the cluster's state.
func diagnosis() string {
	if kube == nil {
		return ""
	}
	pods, _ := kubectl("", "get", "pods", "--all-namespaces")
	logs, _ := kubectl("", "logs", "-n", platform, "-l", "app.kubernetes.io/name", "--prefix", "--tail=30", "--ignore-errors")
	return pods + "\n" + logs
}
