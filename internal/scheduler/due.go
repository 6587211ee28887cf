package scheduler

import "time"

const (
	everyHour = 1<<24 - 1 // as a spec's bits
	// day is more than any zone's offset, and less than half the time between two changes of one.
	day = 24 * time.Hour
)

// Zone returns the zone whose clocks the schedule follows.
func (s Schedule) Zone() *time.Location { return s.zone }

// Next returns the first due time after the given one.
//
// A time that the clocks skip is due at the moment that they do. One that they show twice is due the
// first time, and the second too only if the schedule names every hour.
func (s Schedule) Next(after time.Time) time.Time {
	if s.spec == nil {
		return after.Truncate(time.Second).Add(s.every).UTC()
	}
	// If the clocks are about to go back, readings that have passed will come again.
	reading := after.UTC().Add(min(s.offset(after), s.offset(after.Add(day))))
	var repeat time.Time
	for {
		reading = s.spec.Next(reading)
		switch first, last := s.moments(reading); {
		case !repeat.IsZero() && first.After(repeat):
			return repeat
		case first.After(after):
			return first
		case repeat.IsZero() && last.After(after) && s.spec.Hour&everyHour == everyHour:
			repeat = last
		}
	}
}

// moments returns when the zone's clocks first and last show a reading, or else when they skip it.
func (s Schedule) moments(reading time.Time) (first, last time.Time) {
	before, after := s.offset(reading.Add(-day)), s.offset(reading.Add(day))
	first, last = reading.Add(-before), reading.Add(-after)
	switch shownBefore, shownAfter := s.offset(first) == before, s.offset(last) == after; {
	case shownBefore && shownAfter:
		return first, last
	case shownBefore:
		return first, first
	case shownAfter:
		return last, last
	}
	change, _ := first.In(s.zone).ZoneBounds()
	return change.UTC(), change.UTC()
}

func (s Schedule) offset(at time.Time) time.Duration {
	_, seconds := at.In(s.zone).Zone()
	return time.Duration(seconds) * time.Second
}

// Latest returns the last due time that is not after now, given one that is not. A long gap costs
// little more than a short one.
func (s Schedule) Latest(due, now time.Time) time.Time {
	if s.spec == nil {
		return due.Add(now.Sub(due).Truncate(s.every))
	}
	for back := time.Minute; back < now.Sub(due); back *= 2 {
		if recent := s.Next(now.Add(-back)); !recent.After(now) {
			due = recent
		}
	}
	for next := s.Next(due); !next.After(now); next = s.Next(due) {
		due = next
	}
	return due
}
