package compat_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The original acpctl leaves enabled out, passes the agent as it was typed, and tries a name as an id before it searches.
func TestTheRequestsOfTheScheduledSessionCommands(t *testing.T) {
	alice := start(t)
	const schedules = "/projects/shop/scheduled-sessions"
	created := alice.want(201, "POST "+schedules,
		`{"name":"leap","project_id":"shop","agent_id":"fixer","schedule":"0 9 29 2 *","timezone":"America/New_York","session_prompt":"Fix it."}`)
	holds(t, created, `{"kind":"ScheduledSession","project_id":"shop","agent_id":"`+alice.get(fixer).id()+`","enabled":true}`)
	assert.Regexp(t, ksuid, created.id())
	assert.Regexp(t, `^\d{4}-02-29T14:00:00Z$`, created["next_run_at"])
	assert.Equal(t, created, alice.get(schedules+"/leap"))
	assert.Equal(t, []object{created}, alice.search(schedules, "name = 'leap'"))
	holds(t, alice.get(schedules), `{"kind":"ScheduledSessionList","total":1}`)

	schedule := schedules + "/" + created.id()
	const patch = `{"description":"d","schedule":"0 9 * * 1-5","session_prompt":"p","enabled":false,"timeout":5,"inactivity_timeout":6,"stop_on_run_finished":false}`
	holds(t, alice.want(200, "PATCH "+schedule, patch), patch)
	holds(t, alice.want(200, "POST "+schedule+"/resume", ""), `{"name":"leap","enabled":true}`)
	holds(t, alice.want(200, "POST "+schedule+"/suspend", ""), `{"name":"leap","enabled":false}`)

	holds(t, alice.want(200, "POST "+schedule+"/trigger", ""), `{"status":"triggered"}`)
	runs := alice.get(schedule + "/runs")
	holds(t, runs, `{"kind":"SessionList","total":1}`)
	holds(t, runs.items()[0], `{"kind":"Session","phase":"Pending","prompt":"p","timeout":5}`)

	alice.want(204, "DELETE "+schedule, "")
	alice.want(404, "GET "+schedule, "")
}
