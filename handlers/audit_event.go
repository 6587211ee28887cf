package handlers

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ambient-fleet/ambient/gen/db"
	"github.com/ambient-fleet/ambient/gen/oas"
	"github.com/ambient-fleet/ambient/gen/rows"
	"github.com/ambient-fleet/ambient/handlers/policy"
)

const (
	outcomeAllowed = "allowed"
	outcomeRefused = "refused"
)

var auditEvents = listing[db.AuditEvent, oas.AuditEvent]{
	kind: "AuditEvent", table: "audit_events", order: "created_at DESC, id", permanent: true, show: rows.AuditEvent,
	scopes: map[policy.Scope]string{policy.Project: "at_project_id"},
}

// ListAuditEvents lists events, newest first.
func (s *Server) ListAuditEvents(ctx context.Context, params oas.ListAuditEventsParams) (*oas.AuditEventList, error) {
	page, err := auditEvents.list(ctx, s, equal("project_id", params.ProjectID.Value))
	return (*oas.AuditEventList)(page), err
}

// event describes a call as one on its target. It takes no value from the request, so none can be a secret.
func (c *call) event(outcome string) db.AuditEventCreateParams {
	return db.AuditEventCreateParams{
		ID: newID(), Actor: c.caller.Name, ActorType: string(c.caller.Type), Operation: c.operation, Outcome: outcome, OperationID: c.id,
		ProjectID: c.found.at.Project, ObjectKind: string(c.found.kind), ObjectID: c.found.id,
	}
}

// about names the object that a transaction's audit event is about, if that is not the call's target.
func (t *tx) about(what kind, id string) { t.event.ObjectKind, t.event.ObjectID = string(what), id }

func (t *tx) writeEvent(ctx context.Context) error {
	if t.unaudited {
		return nil
	}
	c := callOf(ctx)
	t.event.Detail = c.namingApplication(cmp.Or(t.event.Detail, fieldNames(c.body)))
	return t.AuditEventCreate(ctx, t.event)
}

var fieldName = regexp.MustCompile(`^[a-z_]{1,32}$`)

func fieldNames(body []byte) string {
	const most = 40
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(body, &fields) // there may be no body
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(fields)), func(name string) bool { return !fieldName.MatchString(name) })
	return strings.Join(names[:min(most, len(names))], ", ")
}

func (s *Server) auditRefusal(ctx context.Context, c *call) {
	ctx, cancel := detach(ctx)
	defer cancel()
	event := c.event(outcomeRefused)
	event.Detail = c.namingApplication("")
	if err := s.db.AuditEventCreate(ctx, event); err != nil {
		s.Log.ErrorContext(ctx, "could not audit a refusal", "operation", c.operation, "operation_id", c.id, "error", err)
	}
}

// operatorEvent describes what a command did that reached the database without the API.
func operatorEvent(command string, what kind, id, detail string) db.AuditEventCreateParams {
	return db.AuditEventCreateParams{
		ID: newID(), Actor: "ambient", ActorType: "operator", Operation: command, Outcome: outcomeAllowed,
		ObjectKind: string(what), ObjectID: id, Detail: detail, OperationID: newID(),
	}
}
