package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/ambient-fleet/ambient/internal/fleet/manifest"
	"github.com/ambient-fleet/ambient/sdk"
)

// order has each kind after those that it may refer to.
var order = []string{Project, Credential, Agent, RoleBinding, ScheduledSession, Application}

// ErrNoProject is in the chain of the error for a manifest that needs a project and has none.
var ErrNoProject = errors.New("no project is chosen")

// Plan is what it would take to make a server match some manifests.
type Plan struct {
	Items []Item // in the order of their dependencies, with the prunable ones last

	server server
	steps  []*step // one for each item
}

// step is an item with what it takes to carry it out.
type step struct {
	Item
	root   *manifest.Node
	schema *manifest.Schema
	want   manifest.Values
	live   object // nil until it exists

	body  map[string]any    // what creates or changes it
	last  map[string]any    // set once every object exists
	seeds []manifest.Values // sent last, since they may start the agent
	needs []*step           // those that create what it refers to

	fields    []string // for its next record
	unmanaged bool     // it gets no record
}

type planner struct {
	Options
	inventory
	steps    []*step
	wanted   map[Key]*step
	managed  map[Key]Record
	bindings map[binding]object
}

// NewPlan checks every manifest and reads the server, and writes nothing. It fails if a manifest is
// invalid or the server cannot be read. With no manifest of a kind that is applied, nothing is prunable.
func NewPlan(ctx context.Context, client *sdk.Client, manifests []Manifest, options Options) (*Plan, error) {
	if len(manifests) > manifest.Limit {
		return nil, manifest.ErrTooMany
	}
	p := &planner{
		Options: options, inventory: inventory{server{client}, map[string]listing{}},
		wanted: map[Key]*step{}, managed: map[Key]Record{},
	}
	if err := p.read(manifests); err != nil {
		return nil, err
	}
	rendered := slices.ContainsFunc(p.steps, func(s *step) bool { return s.Status != Skipped })
	if err := p.confine(ctx, rendered); err != nil {
		return nil, err
	}
	slices.SortStableFunc(p.steps, func(a, b *step) int { return rank(a.Kind) - rank(b.Kind) })
	if err := p.compareAll(ctx); err != nil {
		return nil, err
	}
	if err := p.findPrunable(ctx, rendered); err != nil {
		return nil, err
	}
	spareAfterFailure(p.steps)
	for _, file := range options.EmptyFiles {
		p.steps = append(p.steps, &step{Item: Item{Key: Key{Kind: "File", Name: file}, Source: file, Status: Skipped, Note: "it holds no manifests"}})
	}
	plan := &Plan{server: p.server, steps: p.steps}
	for _, s := range p.steps {
		plan.Items = append(plan.Items, s.Item)
	}
	return plan, nil
}

func rank(kind string) int { return slices.Index(order, kind) }

// read makes a step of each manifest, and returns all that is wrong with them.
func (p *planner) read(manifests []Manifest) error {
	p.Project = cmp.Or(p.Project, onlyProject(manifests))
	var faults []error
	for _, m := range manifests {
		if note := p.skips(m.Kind); note != "" {
			p.steps = append(p.steps, &step{Item: Item{Key: Key{Kind: m.Kind, Name: m.Name}, Source: m.Root.String(), Status: Skipped, Note: note}})
			continue
		}
		s, found := decode(m)
		if faults = append(faults, found...); len(found) == 0 {
			faults = append(faults, p.add(s))
		}
	}
	return manifest.Join(faults)
}

// onlyProject returns the name of the project that the manifests describe, if there is just one.
func onlyProject(manifests []Manifest) (name string) {
	for _, m := range manifests {
		if m.Kind == Project && name != "" && name != m.Name {
			return ""
		} else if m.Kind == Project {
			name = m.Name
		}
	}
	return name
}

// skips returns why a kind is not applied, or the empty string if it is.
func (p *planner) skips(kind string) string {
	switch known, meant := slices.Contains(order, kind), manifest.Suggest(kind, order); {
	case known && p.Sync != nil && !Synced(kind):
		return "an application does not sync this kind: use acpctl apply"
	case known:
		return ""
	case meant != "":
		return fmt.Sprintf("this kind is not known: did you mean %s?", meant)
	case strings.HasPrefix(kind, "Inbox"):
		return "a message belongs in the inbox list of its Agent"
	}
	return "this kind is not part of a fleet"
}

func (p *planner) add(s *step) error {
	if s.Project == "" && (inProject(s.Kind) || s.Kind == RoleBinding && s.liesInProject()) {
		// An agent's binding, as acpctl get prints it, has the agent's id and no project.
		byID := s.Kind == RoleBinding && looksLikeID(s.want.Text("agent_id"))
		if s.Project = p.Project; s.Project == "" && !byID {
			return s.root.Errorf("%w for this %s", ErrNoProject, s.Kind)
		}
	}
	if s.Kind == Credential && p.Sync == nil { // a sync needs the token only to create it
		if err := s.expandToken(p.Lookup); err != nil {
			return err
		}
	}
	if s.Kind == RoleBinding { // its key is known once its names are resolved
		s.Name = s.describeBinding()
	} else if first := p.wanted[s.Key]; first == nil {
		p.wanted[s.Key] = s
	} else if reflect.DeepEqual(first.want, s.want) && reflect.DeepEqual(first.seeds, s.seeds) {
		return nil
	} else {
		return s.root.Errorf("name: %s describes %s %q too, and differently: keep one, or make one a patch", first.Source, s.Kind, s.Name)
	}
	p.steps = append(p.steps, s)
	return nil
}

// compareAll gives each step its status. What needs a request for each object is done concurrently.
func (p *planner) compareAll(ctx context.Context) error {
	var detailed []*step
	for _, s := range p.steps {
		if s.Status == Skipped || s.Err != nil {
			continue
		}
		compare := p.compare
		if s.Kind == RoleBinding {
			compare = p.compareBinding
		}
		if err := compare(ctx, s); err != nil {
			return err
		}
		if s.Err == nil && (len(s.seeds) > 0 || s.Status != Created && s.want["token"] != nil) {
			detailed = append(detailed, s)
		}
	}
	p.dropRepeatedBindings()
	return concurrently(detailed, func(s *step) error {
		compare := p.compareInbox
		if s.Kind == Credential {
			compare = p.compareToken
		}
		err := compare(ctx, s)
		if status := sdk.Status(err); status == http.StatusForbidden || status == http.StatusNotFound {
			s.Err, err = err, nil
		}
		return err
	})
}

// reference is an object that a manifest refers to. Its id is empty if it has yet to be created.
type reference struct{ id, name string }

// resolve finds what a field of s refers to, among the live objects and those that will be created.
func (p *planner) resolve(ctx context.Context, s *step, kind, idOrName string) (_ reference, found bool, err error) {
	key, project := Key{Kind: kind, Name: idOrName}, idOrName
	if inProject(kind) {
		key.Project, project = s.Project, s.Project
	}
	live, err := p.of(ctx, kind, project)
	if err != nil {
		return reference{}, false, err
	}
	if object := live.find(idOrName); object != nil {
		return reference{object.text("id"), object.text("name")}, true, nil
	}
	creator := p.wanted[key]
	if creator != nil && rank(creator.Kind) < rank(s.Kind) { // any other reference is set last
		s.needs = append(s.needs, creator)
	}
	return reference{name: idOrName}, creator != nil, nil
}

// require is resolve for what must be there. If it is not, s gets an Err.
func (p *planner) require(ctx context.Context, s *step, field, kind, idOrName string) (reference, error) {
	to, found, err := p.resolve(ctx, s, kind, idOrName)
	if err == nil && !found {
		s.missing(field, kind, idOrName)
	}
	return to, err
}

func (s *step) missing(field, kind, name string) {
	where := ""
	if inProject(kind) {
		where = " in project " + s.Project
	}
	s.Err = cmp.Or(s.Err, s.fault(field, refusal(http.StatusNotFound,
		"there is no %s %.64q%s that you may see: create it, or add its manifest", strings.ToLower(kind), name, where)))
}
