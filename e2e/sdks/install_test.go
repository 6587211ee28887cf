//go:build sdks

package sdks

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
)

// Each installer puts its SDK and its program into an empty directory, and returns the command that runs the program.
var installers = map[string]func(t *testing.T, dir string) []string{
	"Go": func(t *testing.T, dir string) []string {
		execute(t, ".", "go", "build", "-o", filepath.Join(dir, "scenario"), "./go")
		return []string{filepath.Join(dir, "scenario")}
	},
	"TypeScript": func(t *testing.T, dir string) []string {
		packed := strings.Fields(execute(t, harness.Root(), "npm", "pack", "--workspace", "sdk/typescript", "--silent", "--pack-destination", dir))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"type": "module"}`), 0o600))
		execute(t, dir, "npm", "install", "--offline", "--no-audit", "--no-fund", "./"+packed[len(packed)-1])
		execute(t, ".", "cp", "scenario.ts", dir)
		tools := filepath.Join(harness.Root(), "node_modules")
		execute(t, dir, filepath.Join(tools, ".bin", "tsc"), "--strict", "--module", "nodenext", "--target", "es2023",
			"--typeRoots", filepath.Join(tools, "@types"), "--types", "node", "scenario.ts")
		return []string{"node", filepath.Join(dir, "scenario.js")}
	},
	"Python": func(t *testing.T, dir string) []string {
		pip := []string{"-m", "pip", "--disable-pip-version-check"}
		execute(t, dir, "python3", append(pip, "wheel", "--no-index", "--no-build-isolation", filepath.Join(harness.Root(), "sdk", "python"))...)
		execute(t, dir, "python3", "-m", "venv", "--without-pip", "env")
		python := filepath.Join(dir, "env", "bin", "python")
		execute(t, dir, "python3", append(pip, "--python", python, "install", "--no-index", "--find-links", ".", "ambient-sdk")...)
		execute(t, ".", "cp", "scenario.py", dir)
		return []string{python, filepath.Join(dir, "scenario.py")}
	},
}

func execute(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "docs/sdks.md says what this test needs\n%s\n%s", cmd, output)
	return string(output)
}

func TestEverySDK(t *testing.T) {
	for language, install := range installers {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			command := install(t, t.TempDir())
			t.Run("plays the scenario", func(t *testing.T) { play(t, command[0], command[1:]...) })
			t.Run("outlasts any cut", func(t *testing.T) { replay(t, command[0], command[1:]...) })
		})
	}
}
