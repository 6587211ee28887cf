package sidecar

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"

	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/runnerspec"
	"github.com/ambient-fleet/ambient/runnerd/redact"
	"github.com/ambient-fleet/ambient/runnerd/sidecar/credential"
	"github.com/ambient-fleet/ambient/runnerd/uplink"
	"github.com/ambient-fleet/ambient/sdk"
)

// keeper asks the API server about its credential at each use, so a rotation or a revocation applies to the very next one.
// While the server cannot be reached, it goes on with what it has.
type keeper struct {
	api     *uplink.Uplink
	id      string
	secrets *redact.Secrets

	mu   sync.Mutex
	held *held
}

// held is one version of a credential. Its address changes only when the credential does.
type held struct {
	credential.Credential

	version string
}

func newKeeper(config runnerspec.Sidecar, api *uplink.Uplink, secrets *redact.Secrets) (*keeper, error) {
	k := &keeper{api: api, id: config.CredentialID, secrets: secrets}
	if config.VertexKeyFile != "" {
		key, err := os.ReadFile(config.VertexKeyFile)
		if err != nil {
			return nil, err
		}
		k.hold(credential.Credential{Token: string(key), URL: config.ModelBaseURL}, "")
	} else if k.id == "" {
		k.hold(credential.Credential{Token: config.ModelKey}, "")
	}
	return k, nil
}

func (k *keeper) hold(c credential.Credential, version string) *held {
	c.Token = strings.TrimSpace(c.Token)
	k.secrets.Add(c.Secrets()...)
	if !strings.ContainsAny(c.Token, " \n") { // as a server may repeat it from Basic authentication
		for _, user := range []string{c.Email, gitUser} {
			k.secrets.AddForm(base64.StdEncoding.EncodeToString([]byte(user+":"+c.Token)), c.Token)
		}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.held == nil || k.held.version != version {
		k.held = &held{c, version}
	}
	return k.held
}

func (k *keeper) get(ctx context.Context) (*held, error) {
	k.mu.Lock()
	last := k.held
	k.mu.Unlock()
	if k.id == "" {
		return last, nil
	}
	var known client.GetCredentialTokenParams
	asking := ctx
	if last != nil {
		var cancel context.CancelFunc
		asking, cancel = context.WithTimeout(ctx, uplink.OutagePatience)
		defer cancel()
		known.KnownVersion = &last.version
	}
	var answer client.CredentialToken
	err := k.api.Call(asking, "read its credential", func(ctx context.Context) (err error) {
		answer, err = k.api.GetCredentialToken(ctx, k.id, &known)
		if status := sdk.Status(err); status == http.StatusInternalServerError || status == http.StatusBadGateway {
			return uplink.Final(err) // the fault is with this credential, and is no outage
		}
		return err
	})
	switch status := sdk.Status(err); {
	case last != nil && (err == nil && answer.Version == last.version || err != nil && asking.Err() != nil):
		return last, ctx.Err()
	case err == nil:
		return k.hold(credential.Credential{Token: answer.Token, URL: answer.URL, Email: answer.Email, OAuth: answer.Oauth}, answer.Version), nil
	case status == http.StatusNotFound || status == http.StatusForbidden || status == http.StatusUnauthorized:
		k.mu.Lock()
		k.held = nil
		k.mu.Unlock()
		return nil, fmt.Errorf("this session may no longer use credential %s: have it bound again, or stop and start the session to use another", k.id)
	}
	return nil, err
}
