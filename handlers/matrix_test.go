package handlers_test

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"connectrpc.com/connect"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/gen/permissions"
	"github.com/ambient-fleet/ambient/handlers/policy"
	"github.com/ambient-fleet/ambient/sdk"
)

var rpcMethods = func() map[string]protoreflect.MethodDescriptor {
	methods := map[string]protoreflect.MethodDescriptor{}
	protoregistry.GlobalFiles.RangeFilesByPackage("ambient.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			service := file.Services().Get(i).Methods()
			for j := range service.Len() {
				methods[string(service.Get(j).Name())] = service.Get(j)
			}
		}
		return true
	})
	return methods
}()

func TestTheMatrixLeavesNothingOut(t *testing.T) {
	t.Parallel()
	roles := map[string]bool{policy.RoleSelf: true, policy.RolePeer: true, policy.RoleSidecar: true} // in the rows of users, runners and sidecars
	operations, probes, rpcs := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, probe := range matrixProbes {
		operation, _, _ := strings.Cut(probe.operation, "/")
		operations[operation], probes[probe.operation] = true, true
	}
	for _, probe := range slices.Concat(matrixProbes, matrixWatches) {
		rpcs[probe.rpc] = true
	}
	for _, row := range matrixRows {
		roles[row.role] = true
		assert.Subset(t, slices.Collect(maps.Keys(probes)), strings.Fields(row.may), row.role)
	}
	delete(roles, noRole)
	delete(rpcs, "")
	assert.Equal(t, slices.Sorted(maps.Keys(policy.BuiltIn)), slices.Sorted(maps.Keys(roles)))
	assert.Equal(t, slices.Sorted(maps.Keys(permissions.ByOperation)), slices.Sorted(maps.Keys(operations)))
	assert.Equal(t, slices.Sorted(maps.Keys(rpcMethods)), slices.Sorted(maps.Keys(rpcs)))
}

// estate holds the id of one object of each Kind.
type estate map[string]string

var matrixNames atomic.Int64

func freshName() string { return fmt.Sprint("n", matrixNames.Add(1)) }

func (e estate) fill(text string) string {
	for name, id := range e {
		text = strings.ReplaceAll(text, "<"+name+">", id)
	}
	return strings.ReplaceAll(text, "<new>", freshName())
}

// newEstate makes one in a new project, or in that of its neighbour.
func (s *shop) newEstate(admin *sdk.Client, neighbour estate) estate {
	e, provider := maps.Clone(neighbour), "jira"
	add := func(name, route, body string) { e[name] = s.succeed(admin, e.fill(route), "%s", e.fill(body)) }
	if neighbour == nil {
		e, provider = estate{"source": "file://" + s.t.TempDir()}, "github"
		add("project", "POST /projects", `{"name":"<new>"}`)
		add("settings", "POST /project_settings", `{"project_id":"<project>"}`)
		add("application", "POST /applications", applicationOn("<new>", "<project>"))
		add("role", "POST /roles", `{"name":"<new>"}`)
		add("gone", "POST /sessions", `{"name":"x","project_id":"<project>"}`)
		s.succeed(admin, e.fill("DELETE /sessions/<gone>"), "")
		must(s.Pool.Exec(s.ctx, `INSERT INTO projects VALUES ('gone~1', '', '', '', '', '{}', '{}', $1, now(), now()) ON CONFLICT DO NOTHING`, goneSince))(s.t)
		username := freshName()
		add("user", "POST /users", `{"username":"`+username+`","name":"x"}`)
		e["token"] = must(s.Client(username).CreateAPIToken(s.ctx, client.APITokenCreate{Name: "ci"}))(s.t).APIToken.ID
	}
	add("agent", "POST /projects/<project>/agents", `{"name":"<new>"}`)
	add("session", "POST /sessions", `{"name":"x","prompt":"Go.","project_id":"<project>","agent_id":"<agent>","repos":[{"url":"https://example.com/docs.git"}]}`)
	add("schedule", "POST /projects/<project>/scheduled-sessions", `{"name":"<new>","agent_id":"<agent>","schedule":"`+rarely+`"}`)
	add("file", "PUT "+probedSession+"/files/src/a.txt", "x")
	add("mail", "POST "+probedAgent+"/inbox", `{"body":"x"}`)
	add("binding", "POST /role_bindings", roleOn("<user>", "agent:observer", "agent", "<agent>"))
	e["credential"] = s.credential(admin, freshName(), provider)
	e["use"] = s.useIn(admin, e["credential"], e["project"])
	e["socket"], e["runner"] = s.Run(e["session"], s.FakeRunner())
	atWork := s.beside(e["session"], e["runner"])
	atWork.spend(1)
	e["approval"] = atWork.askUnconfined()
	return e
}

// tokenFor returns the token of a caller who holds the row's role, and no other, on the estate.
func (s *shop) tokenFor(admin *sdk.Client, row matrixRow, e estate) string {
	user := freshName()
	switch row.role {
	case noRole:
	case "platform:control-plane":
		return s.ControlPlaneToken()
	case "agent:runner":
		return s.RunnerToken(e["session"], e["socket"]).Token
	case "credential:token-reader":
		return s.sidecarToken(e["session"], e["credential"])
	case "session:gateway":
		return s.tokenBeside(e["session"], client.Runner{Gateway: true})
	case "session:assignee":
		s.succeed(admin, "PATCH /sessions/"+e["session"], `{"assigned_user_id":%q}`, user)
	default:
		s.give(admin, user, row.role, row.scope, e[row.scope])
	}
	return s.Token(user)
}

func TestEveryRoleAgainstEveryOperation(t *testing.T) {
	server, _ := newShopWithOAuth(t, withFileSources)
	server.ctx = t.Context()
	admin := server.Admin()
	elsewhere := server.newEstate(admin, nil) // shared, since nobody who is tried on it may change it
	for _, row := range matrixRows {
		for protocol, try := range map[string]func(trial){"REST": trial.overREST, "gRPC": trial.overGRPC} {
			t.Run(row.role+" "+protocol, func(t *testing.T) {
				s := *server
				s.t = t
				home := s.newEstate(admin, nil)
				token, may := s.tokenFor(admin, row, home), strings.Fields(row.may)
				anywhere := slices.DeleteFunc(strings.Fields(mayAsUser), func(operation string) bool { return !slices.Contains(may, operation) })
				if row.scope != "global" {
					try(trial{&s, "in another project", token, elsewhere, anywhere, false})
				}
				inProject := row.scope == "project" || row.scope == "agent" || row.scope == "session"
				if row.scope != "global" && row.scope != "project" {
					beside := anywhere
					if row.role == "agent:runner" {
						beside = strings.Fields(mayAlways + mayAsPeer)
					}
					try(trial{&s, "beside its scope", token, s.newEstate(admin, home), beside, inProject})
				}
				try(trial{&s, "in its scope", token, home, may, inProject})
			})
		}
	}
}

// trial is one caller's try at everything in one estate.
type trial struct {
	*shop
	where, token string
	estate       estate
	may          []string
	inProject    bool // the caller holds a role somewhere in the estate's project, and so knows of it
}

// refusal returns the status that a probe is refused with: 403 for a write to what the caller can see, else 404.
func (tr trial) refusal(probe matrixProbe) int {
	may := func(operation string) bool { return slices.Contains(tr.may, operation) }
	aim, visible, person := probe.route+probe.body, true, may("createProject")
	switch {
	case probe.operation == "getCredentialToken" && person,
		probe.operation == "getDeletedSession", probe.operation == "getDeletedProject", probe.operation == "createApplication",
		!person && slices.Contains([]string{"reviewAccess", "listRoles", "createRoleBinding", "createRoleBinding/share"}, probe.operation):
	case strings.HasPrefix(probe.route, "GET"), strings.Contains(aim, "<token>"):
		visible = false
	case strings.Contains(aim, "<use>"), strings.Contains(aim, "<binding>"):
		visible = may("getRoleBinding")
	case strings.Contains(aim, "<session>"):
		visible = may("getSession")
	case strings.Contains(aim, "<approval>"):
		visible = may("getApproval")
	case strings.Contains(aim, "<application>"):
		visible = may("getApplication")
	case strings.Contains(aim, "<agent>"), strings.Contains(aim, "<schedule>"):
		visible = may("getAgent")
	case strings.Contains(aim, "<project>"):
		visible = may("getProject") || tr.inProject
	case strings.Contains(aim, "<settings>"):
		visible = may("getProjectSettings")
	case strings.Contains(aim, "<credential>"):
		visible = may("getCredential")
	case strings.Contains(aim, "<user>"):
		visible = may("getUser")
	}
	if visible {
		return http.StatusForbidden
	}
	return http.StatusNotFound
}

func (tr trial) judge(probe matrixProbe, got reply) {
	succeeded := got.status < http.StatusMultipleChoices || got.status == matrixAdmitted[probe.operation]
	allowed := succeeded && strings.Contains(got.body, tr.estate.fill(probe.shows))
	want := slices.Contains(tr.may, probe.operation)
	if allowed != want {
		tr.t.Errorf("%s %s: allowed is %t, and should be %t (%d %s)", probe.operation, tr.where, allowed, want, got.status, got.reason)
	} else if !succeeded && got.status != tr.refusal(probe) {
		tr.t.Errorf("%s %s: refused with %d, not %d (%s)", probe.operation, tr.where, got.status, tr.refusal(probe), got.reason)
	}
}

func (tr trial) overREST() {
	caller := tr.Dial(tr.InternalURL, tr.token)
	for _, probe := range matrixProbes {
		route := tr.estate.fill(probe.route)
		if probe.operation != "streamSessionEvents" {
			tr.judge(probe, tr.call(caller, route, tr.estate.fill(probe.body)))
			continue
		}
		res := tr.open(caller, route, "")
		require.NoError(tr.t, res.Body.Close())
		tr.judge(probe, reply{status: res.StatusCode})
	}
}

// overGRPC keeps the watches open through all the unary calls, so that an event that should not come has time to.
func (tr trial) overGRPC() {
	ctx, cancel := context.WithCancel(tr.ctx)
	defer cancel()
	transport, admin := tr.h2c(tr.token), tr.Admin()
	heard := make([]atomic.Bool, len(matrixWatches))
	for i, probe := range matrixWatches {
		rpc, request := tr.dialRPC(transport, probe)
		stream := must(rpc.CallServerStream(ctx, request))(tr.t)
		stream.ResponseHeader() // comes once the watch is in place
		shows := tr.estate.fill(probe.shows)
		go func() {
			defer stream.Close()
			for stream.Receive() {
				heard[i].CompareAndSwap(false, strings.Contains(protojson.Format(stream.Msg()), shows))
			}
		}()
		tr.succeed(admin, tr.estate.fill(probe.route), "%s", probe.body)
		if slices.Contains(tr.may, probe.operation) {
			assert.Eventually(tr.t, heard[i].Load, 10*time.Second, time.Millisecond, "%s %s", probe.rpc, tr.where)
		}
	}
	statuses := map[connect.Code]int{connect.CodeNotFound: http.StatusNotFound, connect.CodePermissionDenied: http.StatusForbidden}
	for _, probe := range matrixProbes {
		if probe.rpc == "" {
			continue
		}
		rpc, request := tr.dialRPC(transport, probe)
		if res, err := rpc.CallUnary(ctx, request); err == nil {
			tr.judge(probe, reply{status: http.StatusOK, body: protojson.Format(res.Msg)})
		} else {
			tr.judge(probe, reply{status: max(http.StatusBadRequest, statuses[connect.CodeOf(err)]), reason: err.Error()})
		}
	}
	for i, probe := range matrixWatches {
		assert.Equal(tr.t, slices.Contains(tr.may, probe.operation), heard[i].Load(), "%s %s", probe.rpc, tr.where)
	}
}

func (tr trial) dialRPC(transport h2c, probe matrixProbe) (*connect.Client[dynamicpb.Message, dynamicpb.Message], *connect.Request[dynamicpb.Message]) {
	method := rpcMethods[probe.rpc]
	request := dynamicpb.NewMessage(method.Input())
	require.NoError(tr.t, protojson.Unmarshal([]byte(tr.estate.fill(probe.request)), request))
	url := fmt.Sprintf("%s/%s/%s", tr.InternalURL, method.Parent().FullName(), method.Name())
	return connect.NewClient[dynamicpb.Message, dynamicpb.Message](transport, url, connect.WithGRPC(), connect.WithSchema(method),
		connect.WithResponseInitializer(func(_ connect.Spec, message any) error {
			*message.(*dynamicpb.Message) = *dynamicpb.NewMessage(method.Output())
			return nil
		})), connect.NewRequest(request)
}
