package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"

	"github.com/ambient-fleet/ambient/internal/fleet/manifest"
	"github.com/ambient-fleet/ambient/sdk"
)

const (
	roleToUse = "credential:viewer" // of a binding that lets sessions use a credential
	roleToOwn = "credential:owner"
)

var looksLikeID = regexp.MustCompile(`^[0-9A-Za-z]{27}$`).MatchString

// binding is all that a RoleBinding says. It has no name, so this is also its identity.
type binding struct{ role, scope, user, project, agent, session, credential string }

func bindingOf(text func(field string) string, role, project string) binding {
	b := binding{role, text("scope"), text("user_id"), project, text("agent_id"), text("session_id"), text("credential_id")}
	if b.session != "" { // the server keeps only the narrowest of them
		b.agent = ""
	}
	if b.agent != "" || b.session != "" {
		b.project = ""
	}
	return b
}

func liveBinding(o object) binding {
	return bindingOf(o.text, o.text("role_name"), o.text("project_id"))
}

// checkBinding turns scope_id into the API's own key, and refuses keys that the scope has no use for.
func (s *step) checkBinding() error {
	scope, id := s.want.Text("scope"), s.want.Text("scope_id")
	delete(s.want, "name")
	delete(s.want, "scope_id")
	own := cmp.Or(s.want.Text(scope+"_id"), id)
	if scope == "project" {
		own = cmp.Or(s.Project, id)
	}
	switch {
	case id != "" && scope == "global":
		return s.fault("scope_id", errors.New("leave it out with scope global"))
	case id != "" && id != own:
		return s.fault("scope_id", fmt.Errorf("%s_id says otherwise: keep one", scope))
	case scope == "project":
		s.Project = own
	case scope != "global" && own == "":
		return s.fault("scope_id", fmt.Errorf("it is missing: name the %s", scope))
	case scope != "global":
		s.want[scope+"_id"] = own
	}
	forSessions := scope == "credential" && s.want["user_id"] == nil
	if forSessions && s.want["role_id"] == nil {
		s.want["role_id"] = roleToUse
	}
	for _, field := range []string{"role_id", "user_id"} {
		if s.want[field] == nil && !forSessions {
			return s.fault(field, errors.New("it is missing"))
		}
	}
	usable := map[string][]string{
		"project": {"project_id"}, "agent": {"project_id", "agent_id"}, "session": {"project_id", "agent_id", "session_id"}, "credential": {"credential_id"},
	}[scope]
	for _, field := range []string{"project_id", "agent_id", "session_id", "credential_id"} {
		if !s.root.Get(field).Empty() && !forSessions && !slices.Contains(usable, field) {
			return s.fault(field, fmt.Errorf("leave it out with scope %s", scope))
		}
	}
	return nil
}

// liesInProject reports whether a binding that names no project means the current one.
func (s *step) liesInProject() bool {
	switch scope := s.want.Text("scope"); {
	case scope == "global", s.want["session_id"] != nil:
		return false
	case scope == "credential":
		// Only what acpctl get printed, with its id, binds a credential to every project by naming none.
		return s.want["user_id"] == nil && s.root.Get("id").Empty()
	}
	return true
}

// describeBinding returns a name such as bob=project:editor@project/shop or shop-github@agent/lead.
func (s *step) describeBinding() string {
	b := bindingOf(s.want.Text, s.want.Text("role_id"), s.Project)
	who, where := b.user+"="+b.role, "global"
	if b.user == "" {
		who, b.credential = b.credential, ""
	}
	for _, place := range [][2]string{{"project", b.project}, {"agent", b.agent}, {"session", b.session}, {"credential", b.credential}} {
		if place[1] != "" {
			where = place[0] + "/" + place[1]
		}
	}
	return who + "@" + where
}

// compareBinding finds the live binding that says the same. One is never changed, only created.
func (p *planner) compareBinding(ctx context.Context, s *step) error {
	if p.bindings == nil {
		live, err := p.of(ctx, RoleBinding, "")
		if err != nil {
			return err
		}
		p.bindings = map[binding]object{}
		for _, o := range live.all {
			p.bindings[liveBinding(o)] = o
		}
	}
	if err := p.resolveHolder(ctx, s); err != nil {
		return err
	}
	ids := maps.Clone(s.want)
	for _, field := range []string{"agent_id", "credential_id"} {
		if s.want[field] == nil {
			continue
		}
		to, found, err := p.resolve(ctx, s, references[field], s.want.Text(field))
		if err != nil {
			return err
		}
		switch s.want[field], ids[field] = to.name, cmp.Or(to.id, to.name); {
		case found:
		case !looksLikeID(to.name), p.Sync != nil:
			s.missing(field, references[field], to.name)
		case field == "agent_id" && s.want["user_id"] != nil && s.root.Get("project_id").Empty():
			s.Project = "" // it is an agent of another project
		}
	}
	s.Name = s.describeBinding()
	p.adopt(s, p.bindings[bindingOf(ids.Text, ids.Text("role_id"), s.Project)])
	if s.live != nil {
		return nil
	}
	if s.body = ids; s.Project == "" {
		return nil
	}
	s.body["project_id"] = s.Project
	_, err := p.require(ctx, s, "project_id", Project, s.Project)
	return err
}

// resolveHolder replaces the ids of a binding's role and user by their names.
func (p *planner) resolveHolder(ctx context.Context, s *step) error {
	roles, err := p.at(ctx, "/roles")
	if err != nil {
		return err
	}
	// Another server has other ids for its roles, so the name that acpctl get prints counts too.
	role := roles.find(s.want.Text("role_id"))
	if role == nil && looksLikeID(s.want.Text("role_id")) {
		role = roles.byName[s.root.TextOf("role_name")]
	}
	if role != nil {
		s.want["role_id"] = role.text("name")
	} else {
		advice := "acpctl get roles lists them"
		if meant := manifest.Suggest(s.want.Text("role_id"), slices.Sorted(maps.Keys(roles.byName))); meant != "" {
			advice = "did you mean " + meant + "?"
		}
		s.Err = s.fault("role_id", refusal(http.StatusNotFound, "there is no role %.64q: %s", s.want["role_id"], advice))
	}
	if id := s.want.Text("user_id"); looksLikeID(id) {
		user, err := p.get(ctx, "/users/"+id)
		if err != nil && sdk.Status(err) != http.StatusForbidden {
			return err
		}
		s.want["user_id"] = cmp.Or(user.text("username"), id)
	}
	return nil
}

func (p *planner) dropRepeatedBindings() {
	p.steps = slices.DeleteFunc(p.steps, func(s *step) bool {
		if s.Kind != RoleBinding {
			return false
		}
		repeated := p.wanted[s.Key] != nil
		p.wanted[s.Key] = s
		return repeated
	})
}

// findGranted looks for a binding that the server refused as a repeat. Creating a project or a
// credential makes its owner's binding, which no plan could have seen.
func (p *Plan) findGranted(ctx context.Context, s *step) object {
	all, _ := p.server.list(ctx, collection(RoleBinding, "")) // the refusal is the better error
	want := bindingOf(manifest.Values(s.body).Text, s.want.Text("role_id"), s.Project)
	for _, creator := range s.needs {
		if creator.Kind == Credential {
			want.credential = creator.live.text("id")
		}
	}
	if i := slices.IndexFunc(all, func(o object) bool { return liveBinding(o) == want }); i >= 0 {
		return all[i]
	}
	return nil
}
