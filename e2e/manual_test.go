package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ambient-fleet/ambient/e2e/harness"
)

func TestTheREADMEsCommandsWork(t *testing.T) {
	t.Parallel()
	p := harness.New(t, answer("Make the tests pass.", "They pass."))
	harness.Program(t, "ambient")
	// The programs are built. In a home with no Go cache, make would build them again.
	printed := p.Follow("README.md", harness.Root(), strings.NewReplacer(
		"ANTHROPIC_API_KEY=... make run", "make --old-file=build run", "make demo", "make --old-file=build demo", "https://example.com/shop.git", p.DemoRepository(),
	))
	assert.Regexp(t, `(?s)The agent fixed the code.*The reviewer.*They pass\.`, printed)
}

func TestTheTutorialsCommandsWork(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	p.Environ = append(p.Environ, "PATH="+filepath.Dir(harness.Program(t, "ambient"))+":"+os.Getenv("PATH"))
	assert.Regexp(t, harness.TutorialOutput, p.Follow("docs/tutorial.md", t.TempDir(), strings.NewReplacer()))
}
