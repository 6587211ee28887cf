package workspace

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// Proxy fetches from one host in git's place.
type Proxy struct {
	For    string // the start of its repositories' URLs
	URL    string
	Header string // that it demands
}

func (w Workspace) gitConfig() string { return filepath.Join(w.StateDir, "gitconfig") }

// UseProxies makes both the runner's git and the agent's go through the proxies. A repository keeps its real URL.
func (w Workspace) UseProxies(proxies []Proxy) error {
	var config strings.Builder
	config.WriteString("[include]\npath = /etc/gitconfig\n") // which this file stands in for
	for _, proxy := range proxies {
		host, err := url.Parse(proxy.For)
		if err != nil {
			return err
		}
		fmt.Fprintf(&config, "[http %q]\nextraHeader = %q\nproxy =\n[url %[1]q]\n", proxy.URL, proxy.Header)
		for _, start := range []string{proxy.For, "git@" + host.Hostname() + ":", "ssh://git@" + host.Hostname() + "/"} {
			fmt.Fprintf(&config, "insteadOf = %q\n", start)
		}
	}
	if err := os.MkdirAll(w.StateDir, 0o700); err != nil {
		return err
	}
	// A git that runs meanwhile must not see half of it.
	if err := os.WriteFile(w.gitConfig()+".new", []byte(config.String()), 0o600); err != nil {
		return err
	}
	return os.Rename(w.gitConfig()+".new", w.gitConfig())
}
