package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ambient-fleet/ambient/handlers"
	"github.com/ambient-fleet/ambient/internal/gitops/gittest"
	"github.com/ambient-fleet/ambient/internal/urlguard"
)

func TestApplicationScripts(t *testing.T) {
	t.Parallel()
	w := newWorld(t, func(config *handlers.Config) { config.Guard.Allowed = urlguard.Loopback })
	repo := gittest.New(t)
	repo.Commit(gittest.Files{"fleet/kustomization.yaml": "resources: [lead.yaml]", "fleet/lead.yaml": "{kind: Agent, name: lead, prompt: Lead.}"})
	url := repo.Serve("")
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/gitops",
		Cmds: w.commands(),
		Setup: func(env *testscript.Env) error {
			env.Vars = append(append(env.Vars, w.env...), "REPO="+url)
			nested := fmt.Appendf(nil, "kind: Application\nname: nested\nsource: {repo_url: %q, path: fleet}\n"+
				"destination: {ambient_url: null, project: other}\nretry_limit: 0\nauto_sync: false", url)
			return os.WriteFile(filepath.Join(env.WorkDir, "nested.yaml"), nested, 0o600)
		},
	})
}
