package handlers_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/webhook"
)

// receiver is shop's webhook. It keeps the requests that it accepts.
type receiver struct {
	*httptest.Server
	status atomic.Int32 // of its refusals, or zero

	mu       sync.Mutex
	accepted []delivery
}

type delivery struct {
	path, body string
	header     http.Header
}

// hook stores a credential with the given fields, in which <url> stands for the receiver, and names it as the webhook.
func (s *shop) hook(fields string) *receiver {
	r := &receiver{}
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if status := r.status.Load(); status != 0 {
			http.Redirect(w, req, "/elsewhere", int(status))
			return
		}
		body, _ := io.ReadAll(req.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.accepted = append(r.accepted, delivery{req.URL.Path, string(body), req.Header})
	}))
	s.t.Cleanup(r.Close)
	s.succeed(s.alice, "POST /credentials", `{"name": "hook", "provider": "webhook", %s}`, strings.ReplaceAll(fields, "<url>", r.URL))
	s.set(projectPath, `{"webhook_credential_id": "hook"}`)
	return r
}

const (
	signedHook = `"url": "<url>/events", "token": "whsec_c2lnbmluZyBrZXk="`
	slackHook  = `"token": "<url>/services/hunter2\n"`
)

func (s *shop) notifications() []client.Notification {
	s.t.Helper()
	return must(s.alice.ListNotifications(s.ctx, "shop", nil))(s.t).Items
}

// delivered waits until nothing is left to send.
func (s *shop) delivered(r *receiver) []delivery {
	s.await("all is delivered", func() bool {
		return !slices.ContainsFunc(s.notifications(), func(n client.Notification) bool { return n.DeliveredAt.IsZero() })
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.accepted)
}

func (s *shop) awaitDeliveryError(words string) {
	s.t.Helper()
	s.await("a delivery fails with "+words, func() bool { return strings.Contains(s.notifications()[0].LastError, words) })
	assert.NotContains(s.t, s.notifications()[0].LastError, "hunter2")
}

func TestAWebhookHearsOfEachEventOnceAndSigned(t *testing.T) {
	s := newGitShop(t)
	s.Replica()
	s.setPhase(s.scratch(), client.PhaseFailed) // before there is a webhook
	r := s.hook(signedHook)
	s.set(projectPath, `{"budget_usd": 3}`)
	fixer, finished, failed, stopped := s.runNightly(), s.scratch(), s.scratch(), s.run(s.scratch())
	approval := fixer.askUnconfined()
	s.setPhase(finished, client.PhaseCompleted)
	s.setPhase(failed, client.PhaseFailed)
	must(s.alice.StopSession(s.ctx, stopped.id))(t)
	must(s.ControlPlane().ReportRunnerExit(s.ctx, stopped.id, client.RunnerExit{RunnerID: stopped.runnerID, Reason: "Exited", Message: "It exited."}))(t)
	s.fireNow("nightly") // its agent is at work
	fixer.spend(2.4)
	assert.Equal(t, "budget.low", s.notifications()[0].Event)
	for range 3 {
		fixer.spend(0.5)
	}
	s.push("{kind: Agent, name: lead, approval_policy: nonsense}")
	s.create(s.alice, client.ApplicationCreate{})
	s.edit(s.alice, `{"retry_limit": 0}`)
	app := s.sync(s.alice, client.SyncRequest{})

	var heard []string
	for _, d := range s.delivered(r) {
		event := parsed[webhook.Event](t, d.body)
		heard = append(heard, event.Event+" "+event.ObjectID)
		mac := hmac.New(sha256.New, []byte("signing key"))
		fmt.Fprintf(mac, "%s.%s.%s", d.header.Get("Webhook-Id"), d.header.Get("Webhook-Timestamp"), d.body)
		assert.Equal(t, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)), d.header.Get("Webhook-Signature"))
		assert.Equal(t, []string{event.ID, "shop", "/events"}, []string{d.header.Get("Webhook-Id"), event.Project, d.path})
	}
	assert.ElementsMatch(t, []string{
		"approval.waiting " + approval, "session.finished " + finished, "session.failed " + failed, "schedule.missed " + s.schedule("nightly").ID,
		"budget.low " + fixer.id, "budget.spent " + fixer.id, "sync.failed " + app.ID,
	}, heard)
}

func TestSlackGetsAnAgentsWordsAsPlainText(t *testing.T) {
	s := newGitShop(t)
	r := s.hook(slackHook)
	s.setPolicy(projectPath, "true")
	s.run(s.start().ID).ask(client.ToolCall{Key: "one", Name: "<!channel> && ls", Input: `{"command": "PGPASSWORD=swordfish psql"}`})

	got := s.delivered(r)[0]
	body := parsed[map[string]any](t, got.body)
	assert.Equal(t, []any{"/services/hunter2", false}, []any{got.path, body["mrkdwn"]})
	assert.Contains(t, body["text"], "&lt;!channel&gt; &amp;&amp; ls")
	assert.NotContains(t, got.body, "swordfish")
}

func TestAReceiverThatWasDownGetsEverything(t *testing.T) {
	s := newGitShop(t)
	r := s.hook(slackHook)
	r.status.Store(http.StatusServiceUnavailable)
	for range 5 {
		s.setPhase(s.scratch(), client.PhaseCompleted)
	}
	s.awaitDeliveryError("answered 503")
	r.status.Store(http.StatusFound)
	s.awaitDeliveryError("answered 302")
	r.status.Store(0)

	var ids []string
	for _, d := range s.delivered(r) {
		ids = append(ids, d.header.Get("Webhook-Id"))
	}
	require.Len(t, ids, 5)
	assert.ElementsMatch(t, s.listed(s.alice, "/projects/shop/notifications"), ids)
	assert.Empty(t, s.notifications()[0].LastError)
}

func TestAWebhookPassesTheURLGuard(t *testing.T) {
	s := newShop(t) // which may not reach loopback
	r := s.hook(slackHook)
	s.setPhase(s.scratch(), client.PhaseCompleted)
	s.awaitDeliveryError("cannot be used, because 127.0.0.1 is not a public address")
	s.set("/credentials/hook", `{"token": "%s/hunter2"}`, strings.Replace(r.URL, "127.0.0.1", "localhost", 1))
	s.awaitDeliveryError("cannot be reached")
	assert.Contains(t, s.notifications()[0].LastError, "not a public address")
	require.NoError(t, s.alice.DeleteCredential(s.ctx, "hook"))
	s.awaitDeliveryError("no webhook any more")
}

func TestANotificationIsStoredOnlyWithItsChange(t *testing.T) {
	s := newGitShop(t)
	s.hook(signedHook)
	session := s.scratch()
	must(s.Pool.Exec(s.ctx, "ALTER TABLE sessions ADD CHECK (phase <> 'Failed')"))(t) // the session is saved last
	assert.Equal(t, http.StatusInternalServerError, s.call(s.ControlPlane(), "PATCH /sessions/"+session+"/status", `{"phase": "Failed"}`).status)
	assert.Empty(t, s.notifications())
}

func TestAWebhookIsACredentialOfOnesOwn(t *testing.T) {
	s := newShop(t)
	bob := s.Client("bob")
	s.credential(bob, "hidden", "webhook")
	s.give(bob, "alice", "credential:viewer", "credential", s.credential(bob, "seen", "webhook"))
	s.credential(s.alice, "hub", "github")
	for name, status := range map[string]int{"absent": 404, "hidden": 404, "seen": 403, "hub": 400} {
		assert.Equal(t, status, s.call(s.alice, "PATCH "+projectPath, `{"webhook_credential_id": "`+name+`"}`).status, name)
	}
}

func TestGitSetsControlsButNamesOnlyAWebhookThatItCreated(t *testing.T) {
	s := newGitShop(t)
	s.credential(s.alice, "personal", "webhook")
	const hook = "{kind: Credential, name: hook, provider: webhook, token: secret}"
	s.push("{kind: Project, name: shop, budget_usd: 0, approval_policy: 'true', webhook_credential_id: hook}", hook)
	s.create(s.alice, client.ApplicationCreate{})
	require.Equal(t, "Succeeded", s.sync(s.alice, client.SyncRequest{}).OperationPhase)
	project := must(s.alice.GetProject(s.ctx, "shop"))(t)
	assert.Equal(t, []string{"true", must(s.alice.GetCredential(s.ctx, "hook"))(t).ID}, []string{project.ApprovalPolicy, project.WebhookCredentialID})

	s.push("{kind: Project, name: shop, webhook_credential_id: personal}", hook)
	assert.Contains(t, s.sync(s.alice, client.SyncRequest{}).OperationMessage, "a credential that you own")
	assert.Equal(t, project.WebhookCredentialID, must(s.alice.GetProject(s.ctx, "shop"))(t).WebhookCredentialID)
}
