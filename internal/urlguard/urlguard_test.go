package urlguard_test

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/internal/urlguard"
)

// CheckAddress and Parse are functions of their arguments, so these tests connect to nothing.
func TestOnlyPublicAddressesPassUnlessTheyAreAllowed(t *testing.T) {
	var strict urlguard.Guard
	for text := range strings.FieldsSeq(`127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1
		198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1
		::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::`) {
		assert.ErrorIs(t, strict.CheckAddress(netip.MustParseAddr(text)), urlguard.ErrNotPublic, text)
	}
	for text := range strings.FieldsSeq("203.0.113.7 172.32.0.1 2001:db8::1 ::ffff:203.0.113.7 64:ff9b::203.0.113.7") {
		assert.NoError(t, strict.CheckAddress(netip.MustParseAddr(text)), text)
	}
	lenient := urlguard.Guard{Allowed: []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16")}}
	assert.NoError(t, lenient.CheckAddress(netip.MustParseAddr("::ffff:10.1.2.3")))
	assert.ErrorIs(t, lenient.CheckAddress(netip.MustParseAddr("10.2.2.3")), urlguard.ErrNotPublic)
}

func TestParseRefusesWithoutQuotingTheURL(t *testing.T) {
	for text, want := range map[string]string{
		"gopher://example.com/hunter2":   "one of the schemes https, ssh, file",
		"https:///hunter2":               "must be a URL",
		"https://a:hunter2%@example.com": "must be a URL",
		"https://me:hunter2@example.com": "store that as a credential",
		"https://hunter2@example.com":    "store that as a credential",
		"ssh://git:hunter2@example.com":  "store that as a credential",
		"file:///hunter2":                "cannot be a file URL",
		"https://[::1]/hunter2":          "--allow-network",
	} {
		_, err := urlguard.Guard{}.Parse(text, "https", "ssh", "file")
		require.ErrorContains(t, err, want, text)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAnOriginHasOneSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"HTTPS://Example.com:443/a": "https://example.com", "http://example.com:443": "http://example.com:443",
		"ssh://git@example.com/a": "ssh://example.com", "http://[::1]:8080": "http://[::1]:8080",
	} {
		u, err := url.Parse(text)
		require.NoError(t, err)
		assert.Equal(t, want, urlguard.Origin(u))
	}
}

func counting(t *testing.T) (*httptest.Server, *atomic.Int32) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	t.Cleanup(server.Close)
	return server, &requests
}

func TestANameIsCheckedWhenItIsDialled(t *testing.T) {
	server, requests := counting(t)

	_, err := urlguard.Guard{}.Client().Get(strings.Replace(server.URL, "127.0.0.1", "localhost", 1))

	assert.ErrorIs(t, err, urlguard.ErrNotPublic)
	assert.Zero(t, requests.Load())
}

func TestRedirectsStayAtTheirOrigin(t *testing.T) {
	other, requests := counting(t)
	mux := http.NewServeMux()
	mux.Handle("/away", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	mux.Handle("/moved", http.RedirectHandler("/here", http.StatusFound))
	mux.HandleFunc("/here", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	server := httptest.NewServer(mux)
	defer server.Close()
	client := urlguard.Guard{Allowed: urlguard.Loopback}.Client()

	res, err := client.Get(server.URL + "/moved")
	require.NoError(t, err)
	assert.Equal(t, http.StatusNoContent, res.StatusCode)
	_, err = client.Get(server.URL + "/loop")
	assert.ErrorContains(t, err, "more than 5 times")
	_, err = client.Get(server.URL + "/away")
	assert.ErrorContains(t, err, "nothing is sent on to another host")
	assert.Zero(t, requests.Load())
}
