// Package console serves the web console's bundle.
package console

import (
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzhttp"

	bundle "github.com/ambient-fleet/ambient/gen/console"
)

// Path is where the console is served.
const Path = "/ui/"

// The console shows what agents wrote. Whatever slipped through could run nothing and load nothing from elsewhere.
const securityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// Handler serves the files under assets/, and the one page at every other path, so that any link can be reloaded.
func Handler() http.Handler {
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", securityPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cache-Control", "no-cache")
		name := strings.TrimPrefix(r.URL.Path, Path)
		if strings.HasPrefix(name, "assets/") {
			header.Set("Cache-Control", "max-age=31536000, immutable") // an asset's name holds its hash
		} else if name != "licences.txt" {
			name = "index.html"
		}
		http.ServeFileFS(w, r, bundle.Files, name)
	}))
}
