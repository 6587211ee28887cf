package harness

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

var (
	shellBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	serverLine = regexp.MustCompile(`(?m)^.*(ambient up|make.* run).*\n`)
)

// Follow runs the shell blocks of a page of the manual in a directory, and returns what they print.
// The line that starts the platform gets a terminal of its own. The shell runs under the prefix, if there is one.
func (p *Platform) Follow(page, dir string, adapt *strings.Replacer, prefix ...string) string {
	p.t.Helper()
	text, err := os.ReadFile(filepath.Join(Root(), page))
	require.NoError(p.t, err)
	var blocks strings.Builder
	for _, block := range shellBlock.FindAllStringSubmatch(string(text), -1) {
		blocks.WriteString(block[1])
	}
	script := adapt.Replace(blocks.String())
	environ := slices.Concat(p.Environ, []string{"AMBIENT_DATA_DIR=" + p.Data, "AMBIENT_LISTEN=127.0.0.1:0", "AMBIENT_GRPC_LISTEN=127.0.0.1:0"})
	shell := func(commands string) *Process {
		command := slices.Concat(prefix, []string{"sh", "-ec", `cd "$0"` + "\n" + commands, dir})
		return Start(p.t, environ, "", command[0], command[1:]...)
	}
	at := serverLine.FindStringIndex(script)
	require.NotNil(p.t, at, "%s starts no platform", page)
	before := shell(script[:at[0]]).Succeed()
	p.Server = shell("exec env " + script[at[0]:at[1]])
	p.Server.Await("Ambient is up")
	return before + shell(script[at[1]:]).Succeed()
}

// TutorialOutput matches what the tutorial's commands print.
const TutorialOutput = `(?s)agent/helper created.*count\.sh counts to ten.*seq 10.*approved.*scheduled-session/morning created.*helper`
