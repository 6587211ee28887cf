package handlers_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
)

func TestBadInputIsRefusedByNameAndChangesNothing(t *testing.T) {
	s := newShop(t)
	before := s.start()
	session := "/sessions/" + before.ID
	long := func(n int) string { return `"` + strings.Repeat("x", n) + `"` }
	const bad, large = http.StatusBadRequest, http.StatusRequestEntityTooLarge

	for _, c := range []struct {
		route, body string
		status      int
		names       string
	}{
		{"POST /projects", ``, bad, "JSON object"},
		{"POST /projects", `{"name": "ok"`, bad, "not valid JSON"},
		{"POST /projects", `{"name": "ok"} {}`, bad, "not valid JSON"},
		{"POST /projects", `["ok"]`, bad, "JSON object"},
		{"POST /projects", `null`, bad, "JSON object"},
		{"POST /projects", `{}`, bad, "name is required"},
		{"GET /access_review", "", bad, "permission is required"},
		{"POST /projects", `{"name": 7}`, bad, "name must be a string"},
		{"POST /projects", `{"name": "Shop"}`, bad, "name is not valid. Two or more lower-case"},
		{"POST /projects", `{"name": "ok\n"}`, bad, "name is not valid"},
		{"POST /projects", `{"name": "../ok"}`, bad, "name is not valid"},
		{"POST /projects", `{"name": ` + long(64) + `}`, bad, "name must be a string of at most 63"},
		{"POST /projects", `{"name": "ok", "id": "mine"}`, bad, "id must be left out"},
		{"POST /projects", `{"name": "ok", "prompt": "a\u0000b"}`, bad, "prompt must be UTF-8"},
		{"POST /projects", `{"name": "ok", "prompt": "a` + "\xff" + `b"}`, bad, "prompt must be UTF-8"},
		{"POST /projects", `{"name": "ok", "prompt": ` + long(mebibyte+1) + `}`, large, "prompt is 1048577 bytes"},
		{"POST /projects", `{"name": "ok", "prompt": ` + long(8*mebibyte) + `}`, large, "prompt is too large"},
		{"PATCH /projects/shop", `{"labels": {"a": 1}}`, bad, "labels must be an object of strings"},
		{"PATCH /projects/shop", `{"labels": "a=b"}`, bad, "labels must be an object of strings"},
		{"PATCH /projects/shop", `{"labels": {"\u0000": "b"}}`, bad, "labels must be UTF-8"},
		{"PATCH /projects/shop", `{"labels": {"a": ` + long(256<<10) + `}}`, large, "labels is over the limit"},
		{"PATCH " + agentPath, `{"name": "a/b"}`, bad, "name is not valid"},
		{"PATCH " + agentPath, `{"llm_temperature": 1.5}`, bad, "llm_temperature must be a number from 0 to 1"},
		{"PATCH " + agentPath, `{"llm_temperature": 1e999}`, bad, "llm_temperature"},
		{"PATCH " + agentPath, `{"llm_max_tokens": 2147483648}`, bad, "llm_max_tokens must be a whole number"},
		{"PATCH " + agentPath, `{"llm_max_tokens": 1.5}`, bad, "llm_max_tokens must be a whole number"},
		{"PATCH " + agentPath, `{"resource_overrides": 7}`, bad, "resource_overrides must be a JSON object or array"},
		{"POST " + agentPath + "/start", `{"start": "yes"}`, bad, "start must be true or false"},
		{"POST " + agentPath + "/inbox", `{"body": ""}`, bad, "body must not be empty"},
		{"POST " + agentPath + "/inbox", `{"body": ` + long(mebibyte+1) + `}`, large, "body is"},
		{"POST /sessions", `{"name": "ok"}`, bad, "project_id is required"},
		{"POST /sessions", `{"name": "ok", "project_id": 7}`, bad, "project_id must be a string"},
		{"PATCH " + session, `{"name": "two\nlines"}`, bad, "name is not valid"},
		{"PATCH " + session + "/status", `{}`, bad, "no status field"},
		{"PATCH " + session + "/status", `{"phase": "running"}`, bad, "phase must be one of Pending"},
		{"PATCH " + session + "/status", `{"start_time": "noon"}`, bad, "start_time must be a time"},
		{"POST " + session + "/messages", `{"payload": "x", "event_type": "assistant"}`, bad, "event_type must be user"},
		{"POST " + session + "/messages", `{"payload": ` + long(mebibyte+1) + `}`, large, "payload is"},
		{"GET " + session + "/messages?after_seq=-1", ``, bad, "after_seq must be a whole number"},
		{"GET " + session + "/events?follow=maybe", ``, bad, "follow must be true or false"},
		{"GET " + session + "/export?format=pdf", ``, bad, "format must be one of json, markdown"},
		{"PATCH " + session + "/displayname", `{"name": "two\nlines"}`, bad, "name is not valid"},
		{"POST " + session + "/clone", `{"name": "two\nlines"}`, bad, "name is not valid"},
		{"POST " + session + "/model", `{}`, bad, "model is required"},
		{"POST " + session + "/workflow", `{"git_url": "https://example.com/a.git", "path": "../b"}`, bad, "path must lie inside"},
		{"POST " + session + "/repos", `{"url": "https://example.com/a.git", "name": "../b"}`, bad, "name must be letters"},
		{"POST " + session + "/feedback", `{"metaType": "shrug"}`, bad, "metaType must be one of thumbs_up"},
		{"POST " + session + "/feedback", `{"metaType": "thumbs_up", "payload": {"comment": ` + long(256<<10) + `}}`, large, "payload"},
		{"POST " + session + "/run", `{"messages": []}`, bad, "messages must end with"},
		{"POST " + session + "/run", `{"messages": [{"role": "assistant", "content": "x"}]}`, bad, "messages must end with"},
		{"POST " + session + "/run", `{"messages": [{"role": "user"}]}`, bad, "content must be text"},
		{"POST " + session + "/run", `{"messages": [{"role": "user", "content": [{"type": "image"}]}]}`, bad, "content can hold only text"},
		{"POST " + session + "/run", `{"messages": [{"role": "user", "content": "a\u0000"}]}`, bad, "must be UTF-8"},
		{"POST " + session + "/run", `{"messages": [{"role": "user", "id": "a\u0000", "content": "a"}]}`, bad, "must be UTF-8"},
		{"POST " + session + "/run", `{"messages": [{"role": "user", "content": ` + long(mebibyte+1) + `}]}`, large, "content is"},
		{"GET /sessions?page=first", ``, bad, "page must be a whole number"},
		{"GET /sessions?phase=Asleep", ``, bad, "phase must be a list, each item one of"},
		{"GET /sessions?project_id=%00", ``, bad, "project_id must be UTF-8"},
		{"GET /sessions?project_id=%zz", ``, bad, "query string"},
		{"GET /sessions/%ff", ``, bad, "session_id must be UTF-8"},
		{"GET /projects//agents", ``, bad, "project_id is required"},
		{"GET /nowhere", ``, http.StatusNotFound, "no route"},
		{"PUT /projects", ``, http.StatusMethodNotAllowed, "GET,POST"},
	} {
		got := s.call(s.alice, c.route, c.body)
		assert.Equal(t, c.status, got.status, "%s %.80s", c.route, c.body)
		assert.Contains(t, got.reason, c.names, "%s %.80s", c.route, c.body)
	}
	assert.Contains(t, s.call(s.alice, "GET "+session+"/messages", "", "Last-Event-ID", "x").reason, "Last-Event-ID must be")
	assert.Contains(t, s.call(s.alice, "POST "+session+"/messages", `{"payload": "x"}`, "Idempotency-Key", long(256)).reason, "Idempotency-Key must be")

	assert.Equal(t, before, s.session(before.ID))
	assert.EqualValues(t, 1, must(s.alice.ListProjects(s.ctx, nil))(t).Total)
	assert.Empty(t, s.unread())
}

// One session that the SDK cannot decode would hide every other from the control plane.
func TestWhatIsAcceptedCanBeReadBack(t *testing.T) {
	s := newShop(t)
	id := s.scratch()
	values := []string{
		`null`, `true`, `-1`, `1e999`, `""`, `"\ud800"`, `"\u0000"`, `[]`, `{}`, `[null]`, `{"\ud800": "\udc00"}`, `[1e999]`, `[1e-99999]`,
		`"0000-01-01T00:00:00+01:00"`, `"9999-12-31T23:59:59-01:00"`, `"2026-01-01T00:00:00+24:00"`,
		`[{"lastTransitionTime": "2026-01-01T00:00:00+24:00"}]`,
		`{"a": "` + strings.Repeat("<", 100<<10) + `"}`, `[{"message": "` + strings.Repeat("<", 100<<10) + `"}]`,
		`[` + strings.Repeat("1e300,", 1000) + `0]`, strings.Repeat("[", 9000) + strings.Repeat("]", 9000), strings.Repeat("[", 20000),
	}
	for path, fields := range map[string][]string{
		"":        {"name", "prompt", "repos", "labels", "timeout", "llm_temperature", "parent_session_id"},
		"/status": {"phase", "start_time", "completion_time", "conditions", "sdk_restart_count"},
	} {
		for _, field := range fields {
			for _, value := range values {
				body := fmt.Sprintf(`{%q: %s}`, field, value)
				got := s.call(s.alice, "PATCH /sessions/"+id+path, body)
				if got.status == http.StatusOK {
					require.NoError(t, errOf(s.alice.ListSessions(s.ctx, &client.ListSessionsParams{})), "%.80s", body)
					continue
				}
				assert.Contains(t, []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge}, got.status, "%.80s", body)
				assert.Regexp(t, field+"|not valid JSON", got.reason, "%.80s", body)
			}
		}
	}
}
