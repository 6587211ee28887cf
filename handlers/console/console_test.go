package console_test

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/handlers/console"
)

func get(path string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	console.Handler().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
	return answer
}

func TestAnyLinkGetsThePageWhichLoadsOnlyItsOwnFiles(t *testing.T) {
	page := get("/ui/sessions/abc/files")
	require.Equal(t, http.StatusOK, page.Code)
	assert.Equal(t, "no-cache", page.Header().Get("Cache-Control"))
	policy := page.Header().Get("Content-Security-Policy")
	assert.Contains(t, policy, "default-src 'none'")
	assert.NotRegexp(t, `unsafe|\*|https?:|data:`, policy)

	links := regexp.MustCompile(`(?:src|href)="([^"]*)"`).FindAllStringSubmatch(page.Body.String(), -1)
	require.NotEmpty(t, links)
	for _, link := range links {
		require.Regexp(t, "^"+console.Path, link[1])
		file := get(link[1])
		assert.Equal(t, http.StatusOK, file.Code, link[1])
		assert.NotContains(t, file.Header().Get("Content-Type"), "html", link[1])
	}
	assert.Equal(t, http.StatusNotFound, get("/ui/assets/of-an-older-version.js").Code)
}
