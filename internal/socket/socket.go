// Package socket lets one address name either a TCP port or, as unix:///path, a Unix socket.
package socket

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"time"
)

const unixScheme = "unix://"

// Unix returns the address of the socket at path.
func Unix(path string) string { return unixScheme + path }

// Listen binds host:port or unix:///path. It replaces a socket that an earlier process left, and no other file.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	var config net.ListenConfig
	if path, ok := strings.CutPrefix(address, unixScheme); ok {
		if file, err := os.Lstat(path); err == nil && file.Mode().Type() != fs.ModeSocket {
			return nil, fmt.Errorf("%s exists and is not a socket: move it, or listen elsewhere", path)
		}
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		return config.Listen(ctx, "unix", path)
	}
	listener, err := config.Listen(ctx, "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("another program is listening on %s", address)
	}
	return listener, err
}

// Serve answers requests until ctx ends, and then cuts those that are open.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Transport returns a transport that reaches the server at url, which is http(s)://host or
// unix:///path, and the base of the URLs to request through it.
func Transport(url string) (transport *http.Transport, base string) {
	transport = http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 32
	path, ok := strings.CutPrefix(url, unixScheme)
	if !ok {
		return transport, strings.TrimSuffix(url, "/")
	}
	transport.Proxy = nil
	transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", path)
	}
	return transport, "http://localhost"
}
