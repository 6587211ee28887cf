package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/scriptedmodel"
)

func TestDemo(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	demo := filepath.Join(harness.Root(), "examples", "demo", "demo.sh")

	output := harness.Start(t, harness.Environ(t, p.Home), "", demo, filepath.Dir(harness.Program(t, "ambient"))).Succeed()

	assert.Contains(t, output, "The model is scripted")
	assert.Regexp(t, `(?s)FAIL.*Edit\(.*Lower the case of slugs\n.*PASS\n`, output)
	assert.NoDirExists(t, filepath.Join(p.Home, ".acpctl"))
}

func TestTeam(t *testing.T) {
	t.Parallel()
	p := harness.New(t)
	team := filepath.Join(harness.Root(), "examples", "team", "team.sh")

	output := harness.Start(t, harness.Environ(t, p.Home), "", team, filepath.Dir(harness.Program(t, "ambient"))).Succeed()

	assert.Regexp(t, `(?s)From engineer.*ended as Completed.*From reviewer.*Approved.*The fix is made and reviewed`, output)
	assert.Regexp(t, `(?s)== The reviewer.*PASS.*== The engineer's inbox.*reviewer.*Thank you`, output)
}

func TestAgentFixesATestAndRemembersIt(t *testing.T) {
	t.Parallel()
	p := harness.Up(t, append(harness.DemoScripts(t), answer("What did you change?", "The tr command."))...)
	p.Ctl("create", "agent", "fixer", "--repo-url", p.DemoRepository()).Succeed()

	first := p.Ctl("run", "fixer", harness.DemoTask)

	assert.Contains(t, first.Succeed(), "The test passes")
	id := first.Await(`Started session (\w+)`)[1]
	assert.Equal(t, "Lower the case of slugs\n", p.Git(p.Workspace(id), "log", "-1", "--format=%s"))
	assert.Contains(t, p.Git(p.Workspace(id), "show", "HEAD:slug.sh"), "a-z-")

	assert.Equal(t, "The tr command.\n", p.Ctl("run", "fixer", "What did you change?").Succeed())
	second := lastRequest(p.Model)
	assert.Contains(t, second.UserTexts()[0], harness.DemoTask)
	assert.Contains(t, second.AssistantTexts(), "The test passes, and the fix is committed.")
	assert.Regexp(t, `(?s)Make the test pass.*Bash.*What did you change\?`, p.Ctl("session", "messages", id).Succeed())
}

func TestConcurrentStartsGiveOneSessionAndOneRunner(t *testing.T) {
	t.Parallel()
	p := harness.Up(t, answer("", "Hello."))
	p.Ctl("create", "agent", "popular").Succeed()

	var (
		starts sync.WaitGroup
		ids    [50]string
	)
	for i := range ids {
		start := p.Ctl("start", "popular", "--prompt", "Say hello.", "-o", "name")
		starts.Go(func() {
			start.Wait()
			ids[i] = start.Stdout.String()
		})
	}
	starts.Wait()

	for _, id := range ids {
		assert.Equal(t, ids[0], id)
	}
	assert.Equal(t, ids[0], p.Ctl("get", "sessions", "-o", "name").Succeed())
	assert.Equal(t, "Hello.\n", p.Ctl("session", "events", strings.TrimSpace(ids[0])).Succeed())
	assert.Len(t, p.Runners(), 1)
	assert.Len(t, p.Model.Requests(), 1)
}

func TestLargestPromptReachesTheModelByteForByte(t *testing.T) {
	t.Parallel()
	p := harness.Up(t, answer("", "Got it."))
	const line = "ünï \"quoted\" \\ <b>&amp; $HOME `x` 😀\ttab\r\n"
	prompt := strings.Repeat(line, 1<<20/len(line))
	prompt += strings.Repeat("x", 1<<20-len(prompt))
	p.Ctl("create", "agent", "reader").Succeed()

	id := strings.TrimSpace(p.CtlWith(prompt, "start", "reader", "--prompt-file", "-", "-o", "name").Succeed())

	assert.Equal(t, "Got it.\n", p.Ctl("session", "events", id).Succeed())
	assert.True(t, strings.Contains(lastRequest(p.Model).LastUserText(), prompt), "the prompt was changed") //nolint:testifylint // Contains would print megabytes
}

func TestMultiMegabyteLineOfOutput(t *testing.T) {
	t.Parallel()
	long := scriptedmodel.Reply{Text: strings.Repeat("word ", 1000), Repeat: 1000}
	p := harness.Up(t, scriptedmodel.Script{When: "Ramble.", Replies: []scriptedmodel.Reply{long}})
	p.Ctl("create", "agent", "talker").Succeed()

	output := p.Ctl("run", "talker", "Ramble.").Succeed()

	assert.Equal(t, 1_000_000, strings.Count(output, "word"))
}

func TestStopEndsEveryProcessAndDeleteRemovesTheFiles(t *testing.T) {
	t.Parallel()
	p := harness.Up(t, shell("", "mkdir -p a/b && chmod 500 a; setsid sleep 600 & touch started; sleep 600"))
	id := p.StartAgent("sleeper", "Wait.")
	events := p.Ctl("session", "events", id)
	harness.Eventually(t, "the tool runs", func() bool {
		_, err := os.Stat(filepath.Join(p.Workspace(id), "started"))
		return err == nil
	})

	p.Ctl("stop", id).Succeed()

	p.AwaitPhase(id, client.PhaseStopped)
	assert.Equal(t, 3, events.Wait())
	assert.Empty(t, harness.ProcessesIn(t, p.Data))
	assert.Contains(t, p.Ctl("describe", "session", id).Succeed(), "admin stopped it")
	require.DirExists(t, p.Workspace(id))

	p.Ctl("delete", "session", id).Succeed()

	awaitFilesGone(t, p, id)
}

func TestSessionFailsWithItsReason(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		variable, repository, want string
		flags                      []string
	}{
		"missing key":   {variable: "ANTHROPIC_API_KEY=", want: "ANTHROPIC_API_KEY"},
		"refused key":   {variable: "ANTHROPIC_API_KEY=sk-wrong-key-that-is-secret", want: "key"},
		"failed clone":  {repository: "file:///no/such/repository", want: "Cloning file:///no/such/repository failed"},
		"missing git":   {repository: "file:///no/such/repository", variable: "PATH=/nowhere", want: "git"},
		"broken Claude": {flags: []string{"--claude-path", "/bin/false"}, want: "Claude Code"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := harness.New(t, answer("", "Hello."))
			if c.variable != "" {
				p.Environ = append(p.Environ, c.variable)
			}
			p.Up(c.flags...)
			p.Ctl("create", "agent", "unlucky", "--repo-url", c.repository).Succeed()

			run := p.Ctl("run", "unlucky", "Say hello.")

			assert.Equal(t, 3, run.Wait())
			assert.Contains(t, run.Stderr.String(), c.want)
			id := run.Await(`Started session (\w+)`)[1]
			assert.Contains(t, p.AwaitPhase(id, client.PhaseFailed).Conditions[0].Message, c.want)
			assert.NotContains(t, run.Stderr.String()+p.Server.Stderr.String(), "sk-wrong")
		})
	}
}
