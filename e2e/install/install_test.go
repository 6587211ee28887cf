//go:build install

// Package install follows the tutorial with programs that were installed as users install them. It takes what is committed.
package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/internal/claudecode/claudetest"
)

func TestTheTutorialWorksAfterEachWayToInstall(t *testing.T) {
	clone := t.TempDir()
	shell(t, clone, `git clone -q "file://$1" .`, harness.Root())
	for way, install := range map[string]string{
		"make install": `make install PREFIX="$1"`,
		"an archive":   `make dist PLATFORMS=` + runtime.GOOS + "/" + runtime.GOARCH + ` && tar -xzf dist/*.tar.gz -C "$1" --strip-components=1`,
	} {
		t.Run(way, func(t *testing.T) {
			p := harness.New(t)
			shell(t, clone, install, p.Home)
			shell(t, p.Home, `cp "$1" claude`, claudetest.Path(t))
			p.Environ = []string{"HOME=" + p.Home, "PATH=" + filepath.Join(p.Home, "bin") + ":/usr/bin:/bin", "AMBIENT_CLAUDE_PATH=" + filepath.Join(p.Home, "claude")}
			var asOrdinaryUser []string
			if os.Geteuid() == 0 {
				shell(t, p.Home, "chown -R 65534:65534 .")
				asOrdinaryUser = []string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}
			}
			assert.Regexp(t, harness.TutorialOutput, p.Follow("docs/tutorial.md", p.Home, strings.NewReplacer(), asOrdinaryUser...))
		})
	}
}

func shell(t *testing.T, dir, script string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", script, output)
}
