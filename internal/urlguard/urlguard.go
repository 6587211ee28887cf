// Package urlguard keeps the URLs that users supply from reaching what only the server can reach.
package urlguard

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Guard decides where the server may connect for a user. The zero Guard allows only public addresses.
type Guard struct {
	Allowed []netip.Prefix // reachable although they are not public
	Files   bool           // file URLs may be used
	RootCAs *x509.CertPool // nil trusts the system's authorities
}

// Loopback holds the machine's own networks.
var Loopback = prefixes("127.0.0.0/8", "::1/128")

// ErrNotPublic is in the chain of an error that a refused address caused.
var ErrNotPublic = errors.New("is not a public address: the server's operator can allow it with --allow-network")

var (
	// special are the networks that netip calls global although the internet does not route them,
	// and the tunnels that can hide any IPv4 address.
	special = prefixes("0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4",
		"::/96", "::ffff:0:0:0/96", "64:ff9b:1::/48", "2001::/32", "2002::/16", "fec0::/10")
	nat64 = netip.MustParsePrefix("64:ff9b::/96")

	defaultPorts = map[string]string{"http": "80", "https": "443", "ssh": "22"}
)

func prefixes(texts ...string) (parsed []netip.Prefix) {
	for _, text := range texts {
		parsed = append(parsed, netip.MustParsePrefix(text))
	}
	return parsed
}

// CheckAddress refuses an address that is neither public nor allowed.
func (g Guard) CheckAddress(address netip.Addr) error {
	address = address.WithZone("").Unmap()
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	holds := func(network netip.Prefix) bool { return network.Contains(address) }
	public := address.IsGlobalUnicast() && !address.IsPrivate() && !slices.ContainsFunc(special, holds)
	if public || slices.ContainsFunc(g.Allowed, holds) {
		return nil
	}
	return fmt.Errorf("%s %w", address, ErrNotPublic)
}

// Parse reads a URL of one of the schemes, and refuses what can be refused without looking a name up.
// Its errors follow a field's name, and never quote the URL, since it may hold a password.
func (g Guard) Parse(text string, schemes ...string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || !slices.Contains(schemes, u.Scheme) || u.Scheme != "file" && u.Hostname() == "" {
		return nil, fmt.Errorf("must be a URL like %s://example.com, with one of the schemes %s", schemes[0], strings.Join(schemes, ", "))
	}
	if _, password := u.User.Password(); password || u.User != nil && u.Scheme != "ssh" {
		return nil, errors.New("must not hold a password or a token: store that as a credential")
	}
	if u.Scheme == "file" && !g.Files {
		return nil, errors.New("cannot be a file URL on this server: serve it over HTTPS")
	}
	if address, err := netip.ParseAddr(u.Hostname()); err == nil {
		if err := g.CheckAddress(address); err != nil {
			return nil, fmt.Errorf("cannot be used, because %w", err)
		}
	}
	return u, nil
}

// Dial connects over TCP. It checks each address that the name resolves to as it is tried, so no later answer can differ.
func (g Guard) Dial(ctx context.Context, hostPort string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: 15 * time.Second, Control: func(_, resolved string, _ syscall.RawConn) error {
		address, err := netip.ParseAddrPort(resolved)
		return cmp.Or(err, g.CheckAddress(address.Addr()))
	}}
	return dialer.DialContext(ctx, "tcp", hostPort)
}

// Client returns a client with connections of its own. It follows redirects only within an origin,
// uses no proxy, which would do the dialling, and sets no deadline.
func (g Guard) Client() *http.Client {
	return &http.Client{CheckRedirect: stayAtOrigin, Transport: &http.Transport{
		DialContext:     func(ctx context.Context, _, hostPort string) (net.Conn, error) { return g.Dial(ctx, hostPort) },
		TLSClientConfig: &tls.Config{RootCAs: g.RootCAs}, TLSHandshakeTimeout: 15 * time.Second, ForceAttemptHTTP2: true,
		MaxIdleConnsPerHost: 16, IdleConnTimeout: 30 * time.Second, MaxResponseHeaderBytes: 1 << 20,
	}}
}

func stayAtOrigin(next *http.Request, earlier []*http.Request) error {
	const most = 5
	if Origin(next.URL) != Origin(earlier[0].URL) {
		return fmt.Errorf("it redirects to %s, and nothing is sent on to another host: name that one instead", Origin(next.URL))
	} else if len(earlier) > most {
		return fmt.Errorf("it redirects more than %d times", most)
	}
	return nil
}

// HostPort returns what to dial for a URL.
func HostPort(u *url.URL) string {
	return net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), defaultPorts[u.Scheme]))
}

// Origin returns a URL's scheme, host and port, in the one spelling that all its spellings share.
func Origin(u *url.URL) string {
	return u.Scheme + "://" + strings.TrimSuffix(HostPort(u), ":"+defaultPorts[u.Scheme])
}
