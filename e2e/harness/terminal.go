package harness

import (
	"io"
	"os"
	"regexp"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
)

// Terminal is a process whose three streams are a pseudo-terminal. Stdout has all that appears on it.
type Terminal struct {
	*Process

	keyboard *os.File
}

// CtlOnTerminal starts acpctl as a person does, but without colours.
func (p *Platform) CtlOnTerminal(args ...string) Terminal {
	p.t.Helper()
	outside, inside, err := pty.Open()
	require.NoError(p.t, err)
	defer inside.Close()
	p.t.Cleanup(func() { _ = outside.Close() })
	process := newProcess(p.t, append([]string{"NO_COLOR=1"}, p.Environ...), Program(p.t, "acpctl"), args)
	process.cmd.Stdin, process.cmd.Stdout, process.cmd.Stderr = inside, inside, inside
	go io.Copy(&process.Stdout, outside) //nolint:errcheck // It always ends with one, when the terminal closes.
	return Terminal{process.start(), outside}
}

// Type enters a line.
func (t Terminal) Type(line string) {
	t.t.Helper()
	_, err := t.keyboard.WriteString(line + "\n")
	require.NoError(t.t, err)
}

// Await waits until the terminal shows a match. It may do so just after the process has ended.
func (t Terminal) Await(pattern string) {
	t.t.Helper()
	Eventually(t.t, "the terminal shows "+pattern, func() bool { return regexp.MustCompile(pattern).MatchString(t.Stdout.String()) })
}
