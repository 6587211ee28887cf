// Package bench measures the built programs with authentication, RBAC and a PostgreSQL that waits
// for the disk. Each benchmark takes its own rounds, and prints medians beside their baselines.
package bench

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
)

const rounds = 3

func median(values []float64) float64 { return percentile(values, 50) }

func percentile(values []float64, p int) float64 {
	return slices.Sorted(slices.Values(values))[len(values)*p/100]
}

func report(figure string, ours []float64, baseline string, theirs []float64) {
	fmt.Printf("%-44s %10.6g  %-22s %10.6g  ratio %.3f\n", figure, round(median(ours)), baseline, round(median(theirs)), median(ours)/median(theirs))
}

// round keeps three digits.
func round(value float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64) // it has just been written as a number
	return rounded
}

// memory returns a line of a process's status in MiB: VmRSS for now, and VmHWM for the most so far.
func memory(b *testing.B, pid int, line string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	require.NoError(b, err)
	kibibytes, err := strconv.ParseFloat(string(regexp.MustCompile(line + `:\s+(\d+)`).FindSubmatch(status)[1]), 64)
	require.NoError(b, err)
	return kibibytes / 1024
}

func reportMemory(b *testing.B, figure string, pid int, line string, limit float64) {
	report(figure+", MiB", []float64{memory(b, pid, line)}, "limit", []float64{limit})
}
