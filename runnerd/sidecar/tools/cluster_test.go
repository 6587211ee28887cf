package tools_test

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ambient-fleet/ambient/runnerd/sidecar/credential"
	"github.com/ambient-fleet/ambient/runnerd/sidecar/tools"
)

func kubeconfig(server, cluster, user string) credential.Credential {
	return credential.Credential{Token: fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: c,
  contexts: [{name: c, context: {cluster: c, user: u, namespace: team}}],
  clusters: [{name: c, cluster: {server: %q, %s}}], users: [{name: u, user: {%s}}]}`, server, cluster, user)}
}

func TestCluster(t *testing.T) {
	const apply = "?fieldManager=ambient-agent&fieldValidation=Strict&force=false"
	answers := map[string]string{
		"GET /api/v1": `{"resources": [{"name": "pods/log", "kind": "Pod", "namespaced": true}, {"name": "pods", "kind": "Pod", "namespaced": true},
			{"name": "secrets", "kind": "Secret", "namespaced": true}, {"name": "namespaces", "kind": "Namespace"}]}`,
		"GET /apis/apps/v1":                     `{"resources": [{"name": "deployments", "kind": "Deployment", "namespaced": true}]}`,
		"GET /api/v1/namespaces/team/secrets/s": `{"kind": "Secret", "metadata": {"name": "s", "managedFields": [{}]}, "data": {"token": "c2VjcmV0"}}`,
		"GET /api/v1/pods?continue=a&labelSelector=app%3Dweb&limit=100": `{"metadata": {"continue": "b"}, "columnDefinitions": [{"name": "Status"}, {"name": "IP", "priority": 1}],
			"rows": [{"cells": ["Running", "none"], "object": {"metadata": {"name": "web", "namespace": "team"}}}]}`,
		"GET /api/v1/namespaces/team/pods/web/log?previous=false&tailLines=200": strings.Repeat("early\n", 20_000) + "last\n",
		"PATCH /api/v1/namespaces/new" + apply:                                  `{}`,
		"PATCH /apis/apps/v1/namespaces/new/deployments/web" + apply:            `{}`,
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer "+token, r.Header.Get("Authorization"))
		assert.Equal(t, r.Method == http.MethodPatch, r.Header.Get("Content-Type") == "application/apply-patch+yaml")
		answer, ok := answers[r.Method+" "+r.RequestURI]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, answer)
	}))
	defer server.Close()
	authority := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	agent := connect(t, tools.BuiltIn["kubeconfig"], kubeconfig(server.URL, "certificate-authority-data: "+authority, "token: "+token))

	assert.JSONEq(t, `{"kind": "Secret", "metadata": {"name": "s"}, "data": {"token": "(left out)"}}`, agent.ok("get", args{"kind": "secret", "name": "s"}))
	assert.Contains(t, agent.fails("get", args{"kind": "Deployment", "name": "web"}), "Pod, Secret, Namespace")
	pods := agent.page("list", args{"kind": "pods", "all_namespaces": true, "selector": "app=web", "page": "a"})
	assert.Equal(t, []args{{"name": "web", "namespace": "team", "status": "Running"}}, pods.Items)
	assert.Contains(t, pods.Next, `page="b"`)
	assert.Regexp(t, `^\[cut: \d+ earlier bytes\]\n(early\n)+last\n$`, agent.ok("logs", args{"pod": "web"}))

	const manifest = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: new}}\n---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}\n"
	assert.Equal(t, "Applied Namespace new.\nApplied Deployment web.\n", agent.ok("apply", args{"manifest": manifest, "namespace": "new"}))
	assert.Contains(t, agent.fails("apply", args{"manifest": manifest}), "Applied Namespace new.\nStopped at Deployment web: Kubernetes answered 404")
	assert.Equal(t, "object 3 of the manifest needs apiVersion, kind and metadata.name", agent.fails("apply", args{"manifest": manifest + "---\nkind: Pod"}))

	for _, bad := range []string{"..", "web/exec", "%2e%2e", "../v1"} {
		assert.Contains(t, agent.fails("get", args{"kind": "Pod", "name": bad}), "name must be")
		assert.Contains(t, agent.fails("list", args{"kind": "Pod", "namespace": bad}), "namespace must be")
		assert.Contains(t, agent.fails("list", args{"kind": "Pod", "api_version": bad}), "version must look")
	}
}

func TestAKubeconfigMustStandAlone(t *testing.T) {
	server := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a refused kubeconfig was used") }))
	for want, with := range map[string]credential.Credential{
		"has exec.*--flatten":                  kubeconfig(server, "", "exec: {command: absent}"),
		"has auth-provider.*--flatten":         kubeconfig(server, "", "auth-provider: {name: oidc}"),
		"has tokenFile.*--flatten":             kubeconfig(server, "", "tokenFile: absent"),
		"has client-certificate.*--flatten":    kubeconfig(server, "", "client-certificate: absent"),
		"has client-key.*--flatten":            kubeconfig(server, "", "client-key: absent"),
		"has certificate-authority.*--flatten": kubeconfig(server, "certificate-authority: absent", ""),
		"must be a kubeconfig":                 {Token: token},
		"needs a current-context":              {},
	} {
		assert.Regexp(t, want, connect(t, tools.BuiltIn["kubeconfig"], with).fails("list", args{"kind": "Pod"}))
		_, err := tools.External("kubeconfig", externalCommand)(t.Context(), newServer(), with)
		assert.Regexp(t, want, err)
	}
}
