package ambient

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"github.com/ambient-fleet/ambient/internal/apiserver"
)

// tlsFlags put a server's listeners behind a certificate.
type tlsFlags struct {
	certificate
	internal bool
}

func (f *tlsFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.certFile, "tls-cert-file", "", "The PEM `file` with the certificate chain of the public listeners. A renewed one needs no restart.")
	flags.StringVar(&f.keyFile, "tls-key-file", "", "The PEM `file` with that certificate's key.")
}

// load reads the certificate, if the flags ask for TLS.
func (f *tlsFlags) load() (wanted bool, err error) {
	switch {
	case f.certFile == "" && f.keyFile == "" && !f.internal:
		return false, nil
	case f.certFile == "" || f.keyFile == "":
		return true, errors.New("TLS needs both --tls-cert-file and --tls-key-file")
	}
	if err := f.reload(); err != nil {
		return true, fmt.Errorf("%w: correct --tls-cert-file or --tls-key-file", err)
	}
	return true, nil
}

// secure returns the listeners, with TLS where the flags ask for it.
func (f *tlsFlags) secure(listeners apiserver.Listeners) (apiserver.Listeners, error) {
	if _, overTCP := listeners.Internal.Addr().(*net.TCPAddr); f.internal && !overTCP {
		return listeners, errors.New("--internal-tls needs a host and port in --internal-listen")
	}
	if wanted, err := f.load(); !wanted || err != nil {
		return listeners, err
	}
	for i, listener := range listeners.Public {
		listeners.Public[i] = f.wrap(listener)
	}
	if f.internal {
		listeners.Internal = f.wrap(listeners.Internal)
	}
	return listeners, nil
}

// certificate follows a pair of files. It reads them at each handshake, which costs little beside
// the handshake, and holds however they are replaced.
type certificate struct {
	certFile, keyFile string

	mu              sync.Mutex
	certPEM, keyPEM []byte // as last read, sound or not
	pair            *tls.Certificate
}

// reload reports a fault once, and keeps the last pair that was sound.
func (c *certificate) reload() error {
	certPEM, certErr := os.ReadFile(c.certFile)
	keyPEM, keyErr := os.ReadFile(c.keyFile)
	if c.pair != nil && bytes.Equal(certPEM, c.certPEM) && bytes.Equal(keyPEM, c.keyPEM) {
		return nil
	}
	c.certPEM, c.keyPEM = certPEM, keyPEM
	pair, err := tls.X509KeyPair(certPEM, keyPEM)
	if err == nil {
		c.pair = &pair
	}
	return cmp.Or(certErr, keyErr, err)
}

func (c *certificate) current(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.reload(); err != nil {
		slog.Warn("keeping the previous TLS certificate", "error", err)
	}
	return c.pair, nil
}

// tlsListener knows the host and port at which this machine reaches it under a certified name.
type tlsListener struct {
	net.Listener
	host string
}

// hostOf returns a listener's address, as a gRPC client needs it.
func hostOf(listener net.Listener) string {
	if secure, ok := listener.(tlsListener); ok {
		return secure.host
	}
	return listener.Addr().String()
}

// wrap leaves a Unix socket as it is: nothing sent to one leaves the machine.
func (c *certificate) wrap(listener net.Listener) net.Listener {
	address, ok := listener.Addr().(*net.TCPAddr)
	if !ok {
		return listener
	}
	return tlsListener{
		Listener: tls.NewListener(listener, &tls.Config{GetCertificate: c.current, NextProtos: []string{"h2", "http/1.1"}}),
		host:     net.JoinHostPort(c.nameFor(address.IP), strconv.Itoa(address.Port)),
	}
}

// nameFor returns the most direct name of an address that the certificate is good for.
func (c *certificate) nameFor(ip net.IP) string {
	leaf, names := c.pair.Leaf, []string{ip.String()}
	if ip.IsUnspecified() {
		names = []string{"127.0.0.1"}
	}
	if ip.IsUnspecified() || ip.IsLoopback() {
		names = append(names, "localhost")
	}
	names = append(names, leaf.DNSNames...)
	certified := func(name string) bool { return !strings.Contains(name, "*") && leaf.VerifyHostname(name) == nil }
	return names[max(0, slices.IndexFunc(names, certified))]
}
