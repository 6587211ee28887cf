package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/sdk/wire"
)

// references are the fields that take a name and hold an id, with the kind that they refer to.
var references = map[string]string{
	"parent_agent_id": Agent, "agent_id": Agent, "credential_id": Credential, "source_credential_id": Credential,
	"webhook_credential_id": Credential,
}

// setLast are the references that may name what is created after their own object.
var setLast = map[string]string{Agent: "parent_agent_id", Project: "webhook_credential_id"}

// budget is the one number for which zero differs from none.
const budget = "budget_usd"

// mergedByKey are the maps that others write to as well, with the field that changes single keys.
var mergedByKey = map[string]string{"labels": "label_changes", "annotations": "annotation_changes"}

// hidden stands in a diff for a token.
const hidden = "(secret)"

// compare gives a step with a name its status, its diff and the body of its request.
func (p *planner) compare(ctx context.Context, s *step) error {
	live, err := p.of(ctx, s.Kind, cmp.Or(s.Project, s.Name))
	if err != nil {
		return err
	}
	p.adopt(s, live.byName[s.Name])
	if p.Sync != nil && s.Kind == Credential {
		if s.live != nil { // and whoever made it may not want it pruned
			s.want, s.unmanaged = nil, s.Record == nil
			return nil
		}
		s.Err = s.expandToken(p.Lookup)
	}
	if s.live == nil && s.Project != "" {
		if _, err := p.require(ctx, s, "project_id", Project, s.Project); err != nil {
			return err
		}
	}
	if s.live != nil && s.want["provider"] != nil && s.want["provider"] != s.live.text("provider") {
		s.Err = s.fault("provider", errors.New("it cannot change: delete the credential first, or choose another name"))
	}
	for _, name := range s.comparedFields() {
		if err := p.compareField(ctx, s, name); err != nil {
			return err
		}
	}
	if s.live == nil {
		s.body = maps.Clone(s.want)
		if s.want["token"] != nil {
			s.differs("token", "", hidden)
		}
	}
	if name := setLast[s.Kind]; s.body[name] != nil {
		s.last = map[string]any{name: s.body[name]}
		delete(s.body, name)
	}
	return p.resolveSenders(ctx, s)
}

// adopt pairs a step with its live object, if any, and with the record of that very object.
func (p *planner) adopt(s *step, live object) {
	if s.Status, s.live, s.body = Created, live, map[string]any{}; live == nil {
		return
	}
	s.Status = Unchanged
	if record, ok := p.managed[s.Key]; ok && record.ID == live.identity(s.Kind) {
		s.Record = &record
	}
}

// comparedFields returns those that the manifest sets, and those that it set at the last sync.
func (s *step) comparedFields() []string {
	names := slices.Collect(maps.Keys(s.want))
	if s.Record != nil {
		for _, path := range s.Record.Fields {
			name, _, _ := strings.Cut(path, ".")
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return name == "name" || s.schema.Fields[name] == nil || s.schema.Fields[name].WriteOnly
	})
}

func (p *planner) compareField(ctx context.Context, s *step, name string) error {
	field := s.schema.Fields[name]
	live, err := field.FromServer(s.live[name])
	if err != nil {
		return fmt.Errorf("the server's %s of %s %q cannot be read: %w", name, s.Kind, s.Name, err)
	}
	want, set := s.want[name]
	if !set {
		want = field.Zero()
	}
	if mergedByKey[name] != "" {
		s.mergeKeys(name, live.(map[string]string), want.(map[string]string))
		return nil
	} else if set {
		s.fields = append(s.fields, name)
	}
	before := len(s.Diff)
	switch liveMap, isMap := live.(map[string]string); {
	case isMap:
		wantMap := want.(map[string]string)
		s.diffKeys(name, liveMap, wantMap, slices.AppendSeq(slices.Collect(maps.Keys(liveMap)), maps.Keys(wantMap)))
	case references[name] != "":
		err = p.compareReference(ctx, s, name, show(live), show(want))
	case name == budget:
		s.compareBudget()
	case s.live == nil && want != field.Zero():
		s.differs(name, "", show(want))
	case s.live != nil && live != want:
		s.differs(name, show(live), show(want))
	}
	if len(s.Diff) > before {
		s.body[name] = s.want[name] // nil clears it
	}
	return err
}

func (s *step) compareBudget() {
	var live any
	_ = json.Unmarshal(s.live[budget], &live) // what is missing is none
	if want := s.want[budget]; live != want {
		s.differs(budget, show(cmp.Or[any](live, "")), show(cmp.Or[any](want, "")))
	}
}

func (p *planner) compareReference(ctx context.Context, s *step, field, liveID, want string) (err error) {
	var from, to reference
	if want == liveID { // even if the caller may not see it
		return nil
	} else if want != "" {
		to, err = p.require(ctx, s, field, references[field], want)
	}
	if liveID != "" && err == nil {
		from, _, err = p.resolve(ctx, s, references[field], liveID)
	}
	if to.id == "" || to.id != liveID {
		s.differs(field, from.name, to.name)
	}
	return err
}

// mergeKeys touches only the keys that the manifest sets, or that it set at the last sync.
func (s *step) mergeKeys(name string, live, want map[string]string) {
	keys := slices.Sorted(maps.Keys(want))
	for _, key := range keys {
		s.fields = append(s.fields, name+"."+key)
	}
	if s.Record != nil {
		for _, path := range s.Record.Fields {
			if key, ok := strings.CutPrefix(path, name+"."); ok {
				keys = append(keys, key)
			}
		}
	}
	if changes := s.diffKeys(name, live, want, keys); len(changes) > 0 {
		s.body[mergedByKey[name]] = changes
	}
}

func (s *step) diffKeys(name string, live, want map[string]string, keys []string) wire.Changes {
	changes := wire.Changes{}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		from, present := live[key]
		to, wanted := want[key]
		if present == wanted && from == to {
			continue
		}
		s.differs(name+"."+key, from, to)
		if changes[key] = nil; wanted {
			changes[key] = &to
		}
	}
	return changes
}

func (s *step) differs(field, live, desired string) {
	s.Diff = append(s.Diff, Change{Field: field, Live: live, Desired: desired})
	if s.Status == Unchanged {
		s.Status = Configured
	}
}

func show(value any) string {
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// path is that of the step's live object.
func (s *step) path() string {
	return collection(s.Kind, s.Project) + "/" + url.PathEscape(s.live.text("id"))
}

func (p *planner) compareToken(ctx context.Context, s *step) error {
	var answer client.Comparison
	err := p.call(ctx, http.MethodPost, s.path()+"/compare", map[string]any{"token": s.want["token"]}, &answer)
	if err == nil && !answer.Same {
		s.differs("token", hidden, "(another secret)")
		s.body["token"] = s.want["token"]
	}
	return err
}
