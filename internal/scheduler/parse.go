// Package scheduler says when a schedule is due. It reads no clock and keeps no state.
package scheduler

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // a container may have no zone files

	cron "github.com/netresearch/go-cron"
)

// The rarest date, a fifth Friday in February, may be forty years away.
var parser = cron.MustNewParser(cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.DowOrDom | cron.Extended | cron.Descriptor).
	WithMaxSearchYears(40)

// zoneName leaves out what only some machines have among their zone files, such as localtime.
var zoneName = regexp.MustCompile(`^[A-Z][\w+-]*(/[A-Z][\w+-]*)*$`)

// Schedule is an expression in a zone.
type Schedule struct {
	zone  *time.Location
	every time.Duration      // of @every, which has no spec
	spec  *cron.SpecSchedule // of readings of the zone's clocks, written as times in UTC
}

// Parse reads five cron fields, a word such as @daily, or @every and a duration. Its errors are for users.
func Parse(expression, timezone string) (Schedule, error) {
	zone, err := time.LoadLocation(timezone)
	if err != nil || timezone == "Local" || !zoneName.MatchString(timezone) {
		return Schedule{}, fmt.Errorf("timezone %.64q is unknown: give an IANA name, such as Europe/Paris or UTC", timezone)
	}
	schedule, text := Schedule{zone: zone}, strings.TrimSpace(expression)
	if duration, ok := strings.CutPrefix(text, "@every"); ok {
		schedule.every, err = parseInterval(duration)
	} else {
		schedule.spec, err = parseSpec(text)
	}
	if err != nil {
		return Schedule{}, fmt.Errorf("schedule %.64q %w", expression, err)
	}
	return schedule, nil
}

func parseInterval(text string) (time.Duration, error) {
	every, err := time.ParseDuration(strings.TrimSpace(text))
	if err != nil || every < time.Second || every%time.Second != 0 {
		return 0, errors.New("needs a duration of whole seconds, at least one, as in @every 90s or @every 1h30m")
	}
	return every, nil
}

func parseSpec(text string) (*cron.SpecSchedule, error) {
	if strings.Contains(text, "TZ=") {
		return nil, errors.New("names a zone: put that in timezone")
	}
	parsed, err := parser.Parse(text)
	if err != nil {
		return nil, fmt.Errorf(`cannot be read (%w): give minute, hour, day, month and weekday, as in "0 9 * * 1-5", or a word such as @daily`, err)
	}
	// The parser takes @manual, and a field that is only a comma.
	if spec, ok := parsed.(*cron.SpecSchedule); ok && spec.Minute != 0 && spec.Hour != 0 {
		if spec.Location = time.UTC; !spec.Next(time.Unix(0, 0)).IsZero() {
			return spec, nil
		}
	}
	return nil, errors.New("never comes: choose a date and a time that exist")
}
