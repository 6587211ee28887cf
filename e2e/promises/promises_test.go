// Package promises holds this version to what earlier ones offered and stored. make baseline
// records that in testdata, and make breaking compares the API's schemas.
package promises

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/cli"
	"github.com/ambient-fleet/ambient/internal/ambient"
	"github.com/ambient-fleet/ambient/internal/postgres/pgtest"
)

var record = flag.Bool("record", false, "add this version to testdata")

func TestMain(m *testing.M) { pgtest.Main(m) }

// offered returns a line for each command: its words, and after a colon its flags.
func offered(cmd *cobra.Command) (lines []string) {
	line := cmd.CommandPath() + ":"
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if line += " --" + flag.Name; flag.Shorthand != "" {
			line += " -" + flag.Shorthand
		}
	})
	lines = append(lines, line+"\n")
	for _, child := range cmd.Commands() {
		lines = append(lines, offered(child)...)
	}
	return lines
}

func TestEveryCommandAndFlagIsStillThere(t *testing.T) {
	const path = "testdata/commands.txt"
	programs := map[string]*cobra.Command{"acpctl": cli.Commands(), "ambient": ambient.Commands()}
	baseline, err := os.ReadFile(path)
	require.NoError(t, err)
	for line := range strings.Lines(string(baseline)) {
		command, flags, _ := strings.Cut(line, ":")
		words := strings.Fields(command)
		cmd, rest, err := programs[words[0]].Find(words[1:])
		if !assert.True(t, err == nil && len(rest) == 0, "%s is gone", command) {
			continue
		}
		assert.Subset(t, strings.Fields(offered(cmd)[0]), strings.Fields(flags), command)
	}
	if *record && !t.Failed() {
		require.NoError(t, os.WriteFile(path, []byte(strings.Join(slices.Concat(offered(programs["acpctl"]), offered(programs["ambient"])), "")), 0o644))
	}
}
