package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

func TestTheExampleFleetAppliesAndThenIsUnchanged(t *testing.T) {
	t.Parallel()
	p := harness.New(t).Up("--no-control-plane")
	p.Environ = append(p.Environ, "SHOP_MODEL_KEY=not-a-key")
	for _, step := range []struct {
		flag, dir, change string
		objects           int
	}{
		{"-f", "base", "agent/lead created", 4},
		{"-k", "overlays/dev", "agent/fixer configured", 4},
		{"-k", "overlays/prod", "scheduled-session/nightly created", 8},
	} {
		dir := filepath.Join(harness.Root(), "examples", "fleet", step.dir)
		assert.Contains(t, p.Ctl("apply", step.flag, dir).Succeed(), step.change)
		assert.Regexp(t, fmt.Sprintf(`^(\S+ unchanged\n){%d}$`, step.objects), p.Ctl("apply", step.flag, dir).Succeed())
	}
	fixer, err := p.API.GetAgent(t.Context(), harness.Project, "fixer")
	require.NoError(t, err)
	assert.Equal(t, wire.StringMap{"env": "prod", "go": "1.20", "role": "worker"}, fixer.Labels)
}
