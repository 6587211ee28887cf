package providertest_test

import (
	"io"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"github.com/ambient-fleet/ambient/internal/providertest"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
	"github.com/ambient-fleet/ambient/runnerd/sidecar/credential"
)

func TestVertexAnswersAServiceAccount(t *testing.T) {
	fake := providertest.NewVertex("access", scriptedmodel.New(scriptedmodel.Config{}))
	server := httptest.NewServer(fake)
	defer server.Close()
	account, err := fake.ServiceAccount(server.URL)
	require.NoError(t, err)
	tokens, _, err := credential.Credential{Token: account}.Google(t.Context(), "https://www.googleapis.com/auth/cloud-platform")
	require.NoError(t, err)
	post := func(call, fields string) string {
		body := `{"anthropic_version": "vertex-2023-10-16", "messages": [{"role": "user", "content": "Hello"}], ` + fields + "}"
		response, err := oauth2.NewClient(t.Context(), tokens).Post(server.URL+"/v1/projects/p/locations/r/publishers/anthropic/models/"+call, "application/json", strings.NewReader(body))
		require.NoError(t, err)
		defer response.Body.Close()
		answer, _ := io.ReadAll(response.Body)
		return string(answer)
	}

	assert.Contains(t, post("claude-sonnet-4-5@20250929:streamRawPredict", `"max_tokens": 99, "stream": true`), "event: message_stop")
	assert.Contains(t, post("claude-sonnet-4-5@20250929:rawPredict", `"max_tokens": 99`), "end_turn")
	assert.Contains(t, post("count-tokens:rawPredict", `"model": "claude-sonnet-4-5"`), "input_tokens")
	assert.Equal(t, providertest.VertexCall{Project: "p", Region: "r", Model: "count-tokens", Method: "rawPredict"}, fake.Calls()[2])
	fake.SetToken("another")
	assert.Contains(t, post("count-tokens:rawPredict", `"model": "claude-sonnet-4-5"`), "Bad credentials")
}
