//go:build browser

package console

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/internal/oidctest"
)

func TestALinkSignsInOnceAndSigningOutRevokesIt(t *testing.T) {
	p := harness.New(t).Up("--no-control-plane")
	b := newBrowser(t, p.URL)
	b.open("/spend")
	b.see("acpctl console")

	link := strings.TrimPrefix(strings.TrimSpace(p.Ctl("console", "--no-browser").Succeed()), p.URL+"/ui")
	b.open(link)
	b.see(harness.Project)
	assert.Equal(t, "/", b.path(), "the code has left the address")
	assert.NotEmpty(t, p.Ctl("get", "api-tokens", "-o", "name").Succeed())

	b.press("Sign out")
	b.see("acpctl console")
	assert.Empty(t, p.Ctl("get", "api-tokens", "-o", "name").Succeed())
	b.open(link)
	b.until("the link is refused", `() => document.querySelector("[role=alert]") !== null`)
}

func TestSingleSignOnReturnsToTheDeepLink(t *testing.T) {
	issuer := oidctest.Start(t)
	p := harness.New(t).Up("--no-control-plane", "--oidc-issuer", issuer.URL, "--oidc-client-id", oidctest.ClientID, "--oidc-audience", oidctest.Audience)
	b := newBrowser(t, p.URL)
	issuer.Set(func(b *oidctest.Behaviour) { b.Deny = true })
	b.open("/")
	b.press("Sign in with single sign-on")
	b.see("The issuer did not sign you in")

	issuer.Set(func(b *oidctest.Behaviour) { b.Deny = false })
	b.open("/spend?days=7")
	b.press("Sign in with single sign-on")
	b.see(oidctest.Username, "Nothing spent")
	assert.Equal(t, "/spend?days=7", b.path())

	b.press("Fleet")
	b.see("No projects yet")
	p.Ctl("create", "role-binding", "--role", "project:viewer", "--scope", "project", "--project", harness.Project, "--user", oidctest.Username).Succeed()
	b.press("New agent")
	b.fill("Name", "intruder")
	b.press("Create")
	b.see("Your roles do not allow this")
}
