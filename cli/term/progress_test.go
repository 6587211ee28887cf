package term_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/ambient-fleet/ambient/cli/term"
)

func TestProgressShowsOnlySlowWorkAndOnlyOnATerminal(t *testing.T) {
	for name, c := range map[string]struct {
		terminal bool
		lasts    time.Duration
		want     string
	}{
		"quick": {true, 900 * time.Millisecond, ""},
		"piped": {false, time.Minute, ""},
		"slow":  {true, 1500 * time.Millisecond, "\r\x1b[KUpload… 1 s, 0.5 of 2.0 MB\r\x1b[K"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var shown strings.Builder
			progress := term.Streams{Err: &term.Output{Writer: &shown, Color: c.terminal}}.Busy("Upload", 2e6)
			_, _ = progress.Write(make([]byte, 5e5))
			time.Sleep(c.lasts) // on the bubble's clock
			progress.Done()
			assert.Equal(t, c.want, shown.String(), name)
		})
	}
}
