package bench

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/e2e/harness"
	"github.com/ambient-fleet/ambient/gen/client"
)

// BenchmarkSchedules measures how late runs are recorded when 100 schedules are due at the same minute, on two replicas.
func BenchmarkSchedules(b *testing.B) {
	const schedules = 100
	l := newLoad(b, "--no-control-plane")
	l.Ambient("serve", "--listen", "127.0.0.1:0", "--grpc-listen", "127.0.0.1:0", "--internal-listen", "127.0.0.1:0").Await("serving")
	name := func(i int) string { return fmt.Sprint("minutely-", i) }
	for i := range schedules {
		l.create("/projects/"+project+"/scheduled-sessions", `{"name": "`+name(i)+`", "schedule": "* * * * *", "session_prompt": "Look around."}`)
	}
	latest := make([]float64, rounds)
	for round := range rounds {
		for i := range schedules {
			var runs []client.ScheduleRun
			harness.Eventually(b, "it has run", func() bool {
				page, err := l.API.ListScheduleRuns(b.Context(), project, name(i), nil)
				require.NoError(b, err)
				runs = page.Items
				return len(runs) > round
			})
			run := runs[0] // the newest
			require.Equal(b, "fired", run.Outcome)
			latest[round] = max(latest[round], run.CreatedAt.Sub(run.DueAt).Seconds())
		}
	}
	report("the last of 100 schedules is late by, s", latest, "limit", []float64{1})
}
