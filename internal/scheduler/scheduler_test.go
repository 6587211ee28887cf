package scheduler_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/internal/scheduler"
)

const (
	newYork  = "America/New_York"    // 02:00 to 03:00 on 8 March 2026, 02:00 to 01:00 on 1 November
	santiago = "America/Santiago"    // 00:00 to 01:00 on 6 September 2026, 00:00 to 23:00 on 5 April
	lordHowe = "Australia/Lord_Howe" // 02:00 to 02:30 on 4 October 2026, 02:00 to 01:30 on 5 April
	layout   = "2006-01-02 15:04 -0700"
)

func parse(t *testing.T, expression, zone string) scheduler.Schedule {
	t.Helper()
	schedule, err := scheduler.Parse(expression, zone)
	require.NoError(t, err)
	return schedule
}

func moment(t *testing.T, text string) time.Time {
	t.Helper()
	at, err := time.Parse(layout, text)
	require.NoError(t, err)
	return at
}

func TestNext(t *testing.T) {
	// Each time is the next after the one before it.
	for name, c := range map[string]struct{ expression, zone, times string }{
		"the gap in New York":           {"30 2 * * *", newYork, "2026-03-07 02:30 -0500, 2026-03-08 03:00 -0400, 2026-03-09 02:30 -0400"},
		"several times in one gap":      {"0,30 2,3 * * *", newYork, "2026-03-08 00:00 -0500, 2026-03-08 03:00 -0400, 2026-03-08 03:30 -0400"},
		"the repeat in New York":        {"30 1 * * *", newYork, "2026-10-31 01:30 -0400, 2026-11-01 01:30 -0400, 2026-11-02 01:30 -0500"},
		"from within the repeat":        {"30 1 * * *", newYork, "2026-11-01 01:10 -0500, 2026-11-02 01:30 -0500"},
		"hourly through the repeat":     {"@hourly", newYork, "2026-11-01 00:00 -0400, 2026-11-01 01:00 -0400, 2026-11-01 01:00 -0500, 2026-11-01 02:00 -0500"},
		"no midnight in Santiago":       {"@daily", santiago, "2026-09-05 00:00 -0400, 2026-09-06 01:00 -0300, 2026-09-07 00:00 -0300"},
		"that Sunday in Santiago":       {"0 0 * * 0", santiago, "2026-08-30 00:00 -0400, 2026-09-06 01:00 -0300, 2026-09-13 00:00 -0300"},
		"the repeat in Santiago":        {"30 23 * * *", santiago, "2026-04-03 23:30 -0300, 2026-04-04 23:30 -0300, 2026-04-05 23:30 -0400"},
		"hourly on that day alone":      {"30 * 4 4 *", santiago, "2026-04-04 23:30 -0300, 2026-04-04 23:30 -0400, 2027-04-04 00:30 -0400"},
		"half an hour's gap":            {"15 2 * * *", lordHowe, "2026-10-03 02:15 +1030, 2026-10-04 02:30 +1100, 2026-10-05 02:15 +1100"},
		"just after half an hour's gap": {"45 2 * * *", lordHowe, "2026-10-03 02:45 +1030, 2026-10-04 02:45 +1100"},
		"half an hour's repeat":         {"45 1 * * *", lordHowe, "2026-04-04 01:45 +1100, 2026-04-05 01:45 +1100, 2026-04-06 01:45 +1030"},
		"hourly through half an hour":   {"20,40 * * * *", lordHowe, "2026-04-05 01:40 +1100, 2026-04-05 01:40 +1030, 2026-04-05 02:20 +1030"},
		"an interval ignores clocks":    {"@every 24h", newYork, "2026-03-07 09:00 -0500, 2026-03-08 10:00 -0400"},
		"day or weekday":                {"0 0 13 * FRI", "UTC", "2026-01-08 00:00 +0000, 2026-01-09 00:00 +0000, 2026-01-13 00:00 +0000"},
		"Sunday is also 7":              {" 0 0 * * 7\n", "UTC", "2026-01-01 00:00 +0000, 2026-01-04 00:00 +0000"},
		"a month's last day":            {"0 9 L * *", newYork, "2040-11-30 09:00 -0500, 2040-12-31 09:00 -0500, 2041-01-31 09:00 -0500"},
		"a leap day":                    {"0 0 29 2 *", "UTC", "2096-02-29 00:00 +0000, 2104-02-29 00:00 +0000"},
		"the rarest date":               {"0 0 * 2 FRI#5", "UTC", "2092-02-29 00:00 +0000, 2104-02-29 00:00 +0000, 2132-02-29 00:00 +0000"},
	} {
		schedule, times := parse(t, c.expression, c.zone), strings.Split(c.times, ", ")
		for i, want := range times[1:] {
			assert.Equal(t, want, schedule.Next(moment(t, times[i])).In(schedule.Zone()).Format(layout), name)
		}
	}
}

func TestParseSaysWhatIsWrong(t *testing.T) {
	for reason, expressions := range map[string][]string{
		"give minute, hour, day": {"", "soon", "* * * *", "0 * * * * *", "60 * * * *", "*/0 * * * *", "0 0 * * 8", "@reboot"},
		"never comes":            {"0 0 30 2 *", "0 0 31 4,6 *", ", * * * *", "* , * * *", "* * * , *", "@manual"},
		"put that in timezone":   {"TZ=UTC", "TZ=UTC 0 0 * * *", "CRON_TZ=Asia/Tokyo @daily"},
		"whole seconds":          {"@every", "@every 0s", "@every -1h", "@every 1500ms", "@every 1d"},
	} {
		for _, expression := range expressions {
			_, err := scheduler.Parse(expression, "UTC")
			assert.ErrorContains(t, err, reason, expression)
		}
	}
	for _, zone := range []string{"", "Local", "localtime", "Mars/Olympus", "America", "europe/paris", "Europe//Paris", "../UTC", "+02:00"} {
		_, err := scheduler.Parse("@daily", zone)
		assert.ErrorContains(t, err, "give an IANA name", zone)
	}
}

func TestLatestCrossesALongGap(t *testing.T) {
	due, now := moment(t, "1990-01-01 00:00 +0000"), moment(t, "2026-06-01 12:34 +0000")
	for expression, want := range map[string]string{
		"@every 1s": "2026-06-01 12:34 +0000", "@every 1h": "2026-06-01 12:00 +0000", "* * * * *": "2026-06-01 12:34 +0000",
		"* * 1 1 *": "2026-01-01 23:59 +0000",
	} {
		assert.Equal(t, want, parse(t, expression, "UTC").Latest(due, now.Add(time.Millisecond)).Format(layout), expression)
	}
}

// watchClock finds the due times as a person would, by looking at the clock every minute.
func watchClock(zone *time.Location, from, to time.Time, named func(reading time.Time) bool, hourly bool) (due []time.Time) {
	read := func(at time.Time) time.Time {
		_, offset := at.In(zone).Zone()
		return at.Add(time.Duration(offset) * time.Second)
	}
	highest := read(from)
	for at := from.Add(time.Minute); at.Before(to); at = at.Add(time.Minute) {
		fires := hourly && named(read(at))
		for highest.Before(read(at)) {
			highest = highest.Add(time.Minute)
			fires = fires || named(highest)
		}
		if fires {
			due = append(due, at)
		}
	}
	return due
}

func TestNextAndLatestAgreeWithWatchingTheClock(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 0))
	for range 200 {
		minute, step, hour := random.IntN(30), 1+random.IntN(29), []int{23, 0, 1, 2, 3}[random.IntN(5)]
		expression, hourly := fmt.Sprintf("%d/%d %d * * *", minute, step, hour), random.IntN(3) == 0
		span := 30 * time.Hour
		if hourly {
			expression, span = fmt.Sprintf("%d/%d * * * *", minute, step), 3*time.Hour
		}
		zone := []string{newYork, santiago, lordHowe, "Antarctica/Troll"}[random.IntN(4)]
		schedule := parse(t, expression, zone)
		change, _ := time.Date(2026+random.IntN(30), time.Month(5+6*random.IntN(2)), 20, 0, 0, 0, 0, schedule.Zone()).ZoneBounds()
		due := watchClock(schedule.Zone(), change.UTC().Add(-span), change.Add(span), func(reading time.Time) bool {
			return (hourly || reading.Hour() == hour) && reading.Minute() >= minute && (reading.Minute()-minute)%step == 0
		}, hourly)

		require.Greater(t, len(due), 1)
		for i, want := range due[1:] {
			between := due[i].Add(time.Duration(random.Int64N(int64(want.Sub(due[i])))))
			got := []time.Time{schedule.Next(due[i]), schedule.Next(between), schedule.Latest(due[0], between)}
			require.Equal(t, []time.Time{want, want, due[i]}, got, "%s in %s at %s", expression, zone, between)
		}
	}
}

func FuzzWhatParsesIsDueAgain(f *testing.F) {
	for _, expression := range []string{"30 2 * * *", "*/5 22-2 LW * MON#L", "@every 90s", "@weekly", "0 0 29 2 *", "TZ=", ", , , , ,"} {
		f.Add(expression, santiago, uint32(1788667200))
	}
	f.Fuzz(func(t *testing.T, expression, zone string, seconds uint32) {
		schedule, err := scheduler.Parse(expression, zone)
		if err != nil {
			require.Regexp(t, `^(schedule|timezone) "`, err.Error())
			return
		}
		now := time.Unix(int64(seconds), 0)
		first := schedule.Next(now)
		second := schedule.Next(first)
		require.True(t, first.After(now) && second.After(first), "%s, %s, %s", now, first, second)
		require.Equal(t, first, schedule.Latest(first, second.Add(-time.Nanosecond)))
		require.Equal(t, second, schedule.Latest(first, second))
	})
}
