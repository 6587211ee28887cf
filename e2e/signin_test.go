package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"connectrpc.com/connect"
	"connectrpc.com/grpchealth"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/oidctest"
	"github.com/ambient-fleet/ambient/internal/postgres/pgtest"
)

func TestAUserAndAControlPlaneSignInThroughAnIssuer(t *testing.T) {
	t.Parallel()
	issuer, p := oidctest.Start(t), harness.New(t, answer("", "Hello."))
	p.Environ = append(p.Environ, "AMBIENT_OIDC_ISSUER="+issuer.URL, "AMBIENT_OIDC_CONTROL_PLANE_CLIENT_ID="+oidctest.ControlPlaneID)
	issuer.Set(func(b *oidctest.Behaviour) { b.Down = true })
	p.Up("--no-control-plane", "--oidc-client-id", oidctest.ClientID, "--oidc-audience", oidctest.Audience)
	issuer.Set(func(b *oidctest.Behaviour) { b.Down, b.ExpiresIn = false, 1 })

	login := p.Ctl("login", "--no-browser")
	page, err := http.Get(login.Await(`\n  (http\S+)\n`)[1])
	require.NoError(t, err)
	require.NoError(t, page.Body.Close())
	login.Succeed()
	assert.Equal(t, oidctest.Username+"\n", p.Ctl("whoami", "-o", "name").Succeed())
	p.Ctl("create", "project", "depot").Succeed()
	p.Ctl("project", "depot").Succeed()

	p.Environ = append(p.Environ, "AMBIENT_OIDC_CLIENT_SECRET=mistaken")
	refused := p.Ambient("control-plane")
	assert.Equal(t, 1, refused.Wait())
	assert.Contains(t, refused.Stderr.String(), "invalid_client")
	assert.NotContains(t, refused.Stderr.String(), "mistaken")

	secret := filepath.Join(p.Home, "secret")
	require.NoError(t, os.WriteFile(secret, []byte(issuer.Secret+"\n"), 0o600))
	plane := p.Ambient("control-plane", "--oidc-client-secret-file", secret)
	id := p.StartAgent("greeter", "Say hello.")
	assert.Equal(t, "Hello.\n", p.Ctl("session", "events", id).Succeed())
	p.Ctl("stop", id).Succeed()
	p.AwaitPhase(id, client.PhaseStopped)
	assert.NotContains(t, plane.Stderr.String(), issuer.Secret)
}

// certify writes a new certificate for localhost, and returns the settings of a client that trusts only that.
func certify(t *testing.T, certFile, keyFile string) *tls.Config {
	t.Helper()
	chain, key, err := cert.GenerateSelfSignedCertKey("localhost", nil, nil)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(certFile, chain, 0o600))
	require.NoError(t, os.WriteFile(keyFile, key, 0o600))
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	require.True(t, trust.RootCAs.AppendCertsFromPEM(chain))
	return trust
}

// checkHealth makes a gRPC call, over HTTP/2 and a new connection.
func checkHealth(t *testing.T, address string, trust *tls.Config) error {
	transport := &http.Transport{TLSClientConfig: trust.Clone(), Protocols: new(http.Protocols)}
	transport.Protocols.SetHTTP2(true)
	defer transport.CloseIdleConnections()
	health := grpchealth.NewClient(&http.Client{Transport: transport}, "https://"+address, connect.WithGRPC())
	_, err := health.Check(t.Context(), &grpchealth.CheckRequest{})
	return err
}

func TestTLSServesRESTAndGRPCAndFollowsItsFiles(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	certFile, keyFile := filepath.Join(p.Home, "tls.crt"), filepath.Join(p.Home, "tls.key")
	first := certify(t, certFile, keyFile)
	server := p.Ambient("up", "--database-url", pgtest.URL(t), "--no-control-plane", "--listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0",
		"--tls-cert-file", certFile, "--tls-key-file", keyFile)
	server.Await(`Console  https://`) // although it does not trust its own certificate
	server.Stop(syscall.SIGTERM)

	p.Environ = append(p.Environ, "SSL_CERT_FILE="+certFile)
	p.Up("--no-control-plane", "--tls-cert-file", certFile, "--tls-key-file", keyFile)
	assert.True(t, strings.HasPrefix(p.URL, "https://localhost:"), p.URL)
	require.NoError(t, checkHealth(t, p.GRPC, first))

	require.NoError(t, os.WriteFile(keyFile, []byte("half written"), 0o600))
	require.NoError(t, checkHealth(t, p.GRPC, first))
	p.Server.Await("keeping the previous TLS certificate")

	second := certify(t, certFile, keyFile)
	assert.NoError(t, checkHealth(t, p.GRPC, second))
	assert.ErrorContains(t, checkHealth(t, p.GRPC, first), "unknown authority")
	p.Ctl("whoami").Succeed()
}

func TestTLSOnTheInternalListener(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	certFile, keyFile := filepath.Join(p.Home, "tls.crt"), filepath.Join(p.Home, "tls.key")
	trust := certify(t, certFile, keyFile)
	server := p.Ambient("serve", "--database-url", pgtest.URL(t), "--tls-cert-file", certFile, "--tls-key-file", keyFile, "--internal-tls",
		"--listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0", "--internal-listen", "127.0.0.1:0")
	assert.NoError(t, checkHealth(t, server.Await(`internal_url=https://(\S+)`)[1], trust))
}

func TestMistakenSignInFlagsSayWhatToDo(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Environ = append(p.Environ, "AMBIENT_LISTEN=127.0.0.1:0", "AMBIENT_GRPC_LISTEN=127.0.0.1:0")
	issuer, absent := oidctest.Start(t).URL, filepath.Join(p.Home, "absent")
	for advice, args := range map[string][]string{
		"needs both --tls-cert-file": {"serve", "--tls-key-file", absent},
		"correct --tls-cert-file":    {"serve", "--tls-cert-file", absent, "--tls-key-file", absent},
		"needs an audience":          {"serve", "--oidc-issuer", issuer},
		"need both --oidc-issuer":    {"control-plane", "--oidc-client-secret-file", absent},
		"has no secret":              {"control-plane", "--oidc-issuer", issuer, "--oidc-control-plane-client-id", "plane"},
		"choose one":                 {"control-plane", "--oidc-client-secret-file", absent, "--token-file", absent},
	} {
		command := p.Ambient(args[0], args[1:]...)
		assert.Equal(t, 1, command.Wait(), advice)
		assert.Contains(t, command.Stderr.String(), advice)
	}
}
