package harness

import (
	"encoding/json"
	"slices"

	"github.com/stretchr/testify/require"
)

// Credential stores a token under its provider's name, binds it to a project, and returns its id.
func (p *Platform) Credential(project, provider, token string, flags ...string) string {
	p.t.Helper()
	var created struct{ ID string }
	create := slices.Concat([]string{"credential", "create", provider, "--provider", provider, "--token-file", "-", "-o", "json"}, flags)
	require.NoError(p.t, json.Unmarshal([]byte(p.CtlWith(token, create...).Succeed()), &created))
	p.Ctl("credential", "bind", provider, "--project", project).Succeed()
	return created.ID
}
