package handlers_test

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/handlers"
	"github.com/ambient-fleet/ambient/handlers/keyring"
)

// credentialsOf returns the names of the credentials that a session gets.
func (s *shop) credentialsOf(session string) (names []string) {
	for _, credential := range must(s.ControlPlane().GetSessionCredentials(s.ctx, session))(s.t).Credentials {
		names = append(names, credential.Name)
	}
	return names
}

func TestASessionGetsTheNearestCredentialOfEachProvider(t *testing.T) {
	s := newShop(t)
	admin, session, other := s.Admin(), s.start().ID, s.scratch()
	s.useIn(s.alice, s.credential(s.alice, "tickets", "jira"), "shop")
	levels := []client.RoleBindingCreate{{SessionID: session}, {ProjectID: "shop", AgentID: "fixer"}, {ProjectID: "shop"}, {}}
	rival := s.credential(admin, "rival", "github")
	var bindings []string
	for i, level := range levels {
		credential := s.credential(admin, fmt.Sprint("level-", i), "github")
		bindings = append(bindings, must(admin.CreateRoleBinding(s.ctx, useOf(credential, level)))(t).ID)
		assertRefused(t, errOf(admin.CreateRoleBinding(s.ctx, useOf(rival, level))), http.StatusConflict, bindings[i])
	}
	assert.Equal(t, []string{"level-2", "tickets"}, s.credentialsOf(other))
	for i, binding := range bindings {
		assert.Equal(t, []string{fmt.Sprint("level-", i), "tickets"}, s.credentialsOf(session))
		require.NoError(t, admin.DeleteRoleBinding(s.ctx, binding))
	}
	assert.Equal(t, []string{"tickets"}, s.credentialsOf(session))
}

func TestBindingACredentialTakesOwnershipOfBothEnds(t *testing.T) {
	s := newShop(t)
	bob, inShop := s.Client("bob"), client.RoleBindingCreate{ProjectID: "shop"}
	bobs := s.credential(bob, "bobs", "github")
	assertRefused(t, errOf(bob.CreateRoleBinding(s.ctx, useOf(bobs, inShop))), http.StatusNotFound, "shop")
	assertRefused(t, errOf(s.alice.CreateRoleBinding(s.ctx, useOf(bobs, inShop))), http.StatusNotFound, bobs)
	s.give(s.alice, "bob", "project:editor", "project", "shop")
	s.give(bob, "alice", "credential:viewer", "credential", bobs)
	assertRefused(t, errOf(bob.CreateRoleBinding(s.ctx, useOf(bobs, inShop))), http.StatusForbidden, "roles")
	assertRefused(t, errOf(s.alice.CreateRoleBinding(s.ctx, useOf(bobs, inShop))), http.StatusForbidden, "roles")
	assertRefused(t, errOf(bob.CreateRoleBinding(s.ctx, useOf(bobs, client.RoleBindingCreate{}))), http.StatusForbidden, "roles")

	s.give(bob, "alice", "credential:owner", "credential", bobs)
	use := s.useIn(s.alice, bobs, "shop")
	assert.Equal(t, http.StatusForbidden, s.call(s.alice, "PATCH /role_bindings/"+use, `{"project_id":null}`).status)
	s.give(s.Admin(), "carol", "credential:viewer", "project", "shop")
	s.credential(s.alice, "unbound", "jira")
	assert.Equal(t, []string{bobs}, s.listed(s.Client("carol"), "/credentials"))
}

func TestASidecarReadsItsCredentialWhileTheSessionGetsIt(t *testing.T) {
	s := newShop(t)
	hub := s.credential(s.alice, "hub", "github")
	use := s.useIn(s.alice, hub, "shop")
	token := s.sidecarToken(s.start().ID, hub)
	sidecar := s.Dial(s.InternalURL, token)
	s.succeed(s.alice, "PATCH /credentials/hub", `{"token":"","description":"Keeps its token."}`)
	assert.Equal(t, "secret-hub", must(sidecar.GetCredentialToken(s.ctx, hub, nil))(t).Token)
	s.succeed(s.alice, "PATCH /credentials/hub", `{"token":"newer"}`)
	assert.Equal(t, "newer", must(sidecar.GetCredentialToken(s.ctx, hub, nil))(t).Token)

	assertRefused(t, errOf(s.Dial(s.URL, token).GetCredentialToken(s.ctx, hub, nil)), http.StatusUnauthorized, "internal listener")
	assertRefused(t, errOf(s.Dial(s.URL, s.ControlPlaneToken()).GetCredentialToken(s.ctx, hub, nil)), http.StatusForbidden, "internal listener")
	require.NoError(t, s.alice.DeleteRoleBinding(s.ctx, use))
	assertRefused(t, errOf(sidecar.GetCredentialToken(s.ctx, hub, nil)), http.StatusNotFound, hub)
}

func TestKeysRotateAndAWrongKeyringIsRefused(t *testing.T) {
	key := func(fill byte) string { return base64.StdEncoding.EncodeToString(bytes.Repeat([]byte{fill}, 32)) }
	ring := func(active int, format string, keys ...any) *keyring.Keyring {
		return must(keyring.Parse(fmt.Appendf(nil, format, keys...), active))(t)
	}
	first, second := ring(keyring.Newest, `{"1":%q}`, key(1)), ring(keyring.Newest, `{"2":%q}`, key(2))
	both := ring(keyring.Newest, `{"1":%q,"2":%q}`, key(1), key(2))
	keys := first
	s := newShop(t, func(c *handlers.Config) { c.Keyring = keys })
	hub, tickets := s.credential(s.alice, "hub", "github"), s.credential(s.alice, "tickets", "jira")
	startWith := func(keys *keyring.Keyring) error {
		return errOf(handlers.Start(s.ctx, handlers.Config{Pool: s.Pool, Signer: s.Signer, Keyring: keys, Log: slog.New(slog.DiscardHandler)}))
	}
	reseal := func(keys *keyring.Keyring, dryRun bool) int {
		changed, total, err := handlers.Reseal(s.ctx, s.Pool, keys, dryRun)
		require.NoError(t, err)
		assert.Equal(t, 2, total)
		return changed
	}
	require.ErrorContains(t, startWith(second), "needs key 1")
	require.ErrorContains(t, startWith(ring(keyring.Newest, `{"1":%q}`, key(9))), "another key 1")
	require.ErrorContains(t, startWith(ring(keyring.Plaintext, `{}`)), "needs key 1")
	_, _, err := handlers.Reseal(s.ctx, s.Pool, second, false)
	require.ErrorContains(t, err, "left as it is")

	assert.Equal(t, []int{2, 2, 0}, []int{reseal(both, true), reseal(both, false), reseal(both, false)})
	require.ErrorContains(t, startWith(first), "needs key 2")
	assert.Equal(t, 2, reseal(ring(keyring.Plaintext, `{"2":%q}`, key(2)), false))
	assert.Equal(t, 2, reseal(second, false))
	keys = second
	reader := s.Replica().ControlPlane()
	assert.Equal(t, "secret-hub", must(reader.GetCredentialToken(s.ctx, hub, nil))(t).Token)

	must(s.Pool.Exec(s.ctx, `UPDATE credentials SET sealed_token = (SELECT sealed_token FROM credentials WHERE id = $1)`, hub))(t)
	assertRefused(t, errOf(reader.GetCredentialToken(s.ctx, tickets, nil)), http.StatusInternalServerError, "damaged")
}

func TestNoTokenReachesTheDatabaseTheLogOrAnAnswer(t *testing.T) {
	log := must(os.Create(filepath.Join(t.TempDir(), "log")))(t)
	t.Cleanup(func() { _ = log.Close() })
	s := newShop(t, func(c *handlers.Config) {
		c.Log = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	})
	const planted = "secret-hub"
	apiToken := must(s.alice.CreateAPIToken(s.ctx, client.APITokenCreate{Name: "ci"}))(t).Token
	ci := s.Dial(s.URL, apiToken)
	hub := s.credential(ci, "hub", "github")
	s.useIn(ci, hub, "shop")
	sidecarToken := s.sidecarToken(s.start().ID, hub)
	assert.Equal(t, planted, must(s.Dial(s.InternalURL, sidecarToken).GetCredentialToken(s.ctx, hub, nil))(t).Token)

	var answers, dump string
	for _, body := range []string{
		`{"name":"hub","provider":"github","token":%q}`, `{"name":"b","provider":"other","token":%q}`, `{"token":[%q]}`, `{"token":%q`,
		`{"name":"c","provider":"jira","token":%q,"description":"\u0000"}`, `{"name":"d","provider":"jira","url":"https://me:%s@example.com"}`,
	} {
		for _, route := range []string{"POST /credentials", "PATCH /credentials/hub"} {
			answers += s.call(ci, route, fmt.Sprintf(body, planted)).body
		}
	}
	for _, path := range []string{"/credentials", "/credentials/hub", "/credentials/hub/token", "/api_tokens", "/audit_events"} {
		answers += s.call(ci, "GET "+path, "").body
	}
	answers += s.call(s.Dial(s.URL, apiToken+"x"), "GET /whoami", "").body
	for _, path := range []string{"/credentials?search=token='x'", "/credentials?orderBy=sealed_token", "/api_tokens?orderBy=hash"} {
		assert.Equal(t, http.StatusBadRequest, s.call(ci, "GET "+path, "").status, path)
	}

	tables := must(s.Pool.Query(s.ctx, `SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`))(t)
	for _, table := range must(pgx.CollectRows(tables, pgx.RowTo[string]))(t) {
		var rows string
		require.NoError(t, s.Pool.QueryRow(s.ctx, `SELECT coalesce(string_agg(t::text, ''), '') FROM `+table+` t`).Scan(&rows))
		dump += rows
	}
	logged := string(must(os.ReadFile(log.Name()))(t))
	require.Contains(t, dump, "enc:v1:")
	require.Contains(t, logged, "createCredential")
	for _, secret := range []string{planted, apiToken, sidecarToken, hex.EncodeToString([]byte(apiToken)), base64.RawStdEncoding.EncodeToString([]byte(planted))} {
		for name, text := range map[string]string{"database": dump, "log": logged, "answers": answers} {
			assert.NotContains(t, text, secret, name)
		}
	}
}
