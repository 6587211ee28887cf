package fleet_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/apitest"
	"github.com/ambient-fleet/ambient/internal/fleet"
	"github.com/ambient-fleet/ambient/internal/fleet/manifest"
	"github.com/ambient-fleet/ambient/internal/postgres/pgtest"
	"github.com/ambient-fleet/ambient/sdk"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// world is a server on which alice applies manifests to the project shop.
type world struct {
	*apitest.Server
	t       *testing.T
	alice   *sdk.Client
	options fleet.Options
	token   string       // the value of $TOKEN
	writes  atomic.Int32 // that alice has sent
}

func newWorld(t *testing.T, options ...apitest.Option) *world {
	t.Parallel()
	w := &world{Server: apitest.Start(t, options...), t: t, token: "first-secret"}
	w.options = fleet.Options{Project: "shop", Lookup: func(name string) (string, bool) {
		value, ok := map[string]string{"TOKEN": w.token}[name]
		return value, ok
	}}
	var err error
	w.alice, err = sdk.New(sdk.Config{URL: w.URL, Token: sdk.StaticToken(w.Token("alice")), Transport: w})
	require.NoError(t, err)
	return w
}

func (w *world) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method != http.MethodGet && !strings.HasSuffix(req.URL.Path, "/compare") {
		w.writes.Add(1)
	}
	return http.DefaultTransport.RoundTrip(req)
}

func (w *world) plan(documents ...string) (*fleet.Plan, error) {
	manifests, err := new(manifest.Reader).Read("f.yaml", strings.NewReader(strings.Join(documents, "\n---\n")))
	require.NoError(w.t, err)
	return fleet.NewPlan(w.t.Context(), w.alice, manifests, w.options)
}

// try applies the documents and returns each result by name. In a sync it keeps the records.
func (w *world) try(choices fleet.Choices, documents ...string) map[string]fleet.Result {
	w.t.Helper()
	plan, err := w.plan(documents...)
	require.NoError(w.t, err)
	results := map[string]fleet.Result{}
	var records []fleet.Record
	for _, result := range plan.Apply(w.t.Context(), choices) {
		if results[result.Name] = result; result.Record != nil {
			records = append(records, *result.Record)
		}
	}
	if w.options.Sync != nil {
		w.options.Sync.Managed = records
	}
	return results
}

type statuses = map[string]fleet.Status

// applyWith returns the statuses other than unchanged, and fails the test if an item fails.
func (w *world) applyWith(choices fleet.Choices, documents ...string) statuses {
	w.t.Helper()
	changed := statuses{}
	for name, result := range w.try(choices, documents...) {
		require.NoError(w.t, result.Err, name)
		if result.Status != fleet.Unchanged {
			changed[name] = result.Status
		}
	}
	return changed
}

func (w *world) apply(documents ...string) statuses {
	w.t.Helper()
	return w.applyWith(fleet.Choices{}, documents...)
}

// settled requires that applying the documents writes nothing.
func (w *world) settled(documents ...string) {
	w.t.Helper()
	before := w.writes.Load()
	require.Empty(w.t, w.apply(documents...))
	require.Equal(w.t, before, w.writes.Load())
}

func (w *world) agent(name string) client.Agent {
	w.t.Helper()
	agent, err := w.alice.GetAgent(w.t.Context(), "shop", name)
	require.NoError(w.t, err)
	return agent
}

const shop = "{kind: Project, name: shop}"
