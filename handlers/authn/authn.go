// Package authn says who a bearer token stands for.
package authn

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Type is a kind of caller.
type Type string

// The kinds of caller.
const (
	User         Type = "user"
	Runner       Type = "runner"
	Sidecar      Type = "sidecar"
	Gateway      Type = "gateway" // the sidecar that reaches the model
	ControlPlane Type = "control-plane"
)

// Identity is who a token stands for.
type Identity struct {
	Type      Type
	Name      string // a username, or the session id of a runner or a sidecar
	ExpiresAt time.Time

	Profile      *Profile // of a user who signed in through OIDC
	APITokenID   string   // of a user who sent an API token
	RunnerID     string   // of a runner and its sidecars
	CredentialID string   // the one that a sidecar may read
	Sync         *Sync    // of a user for whom an Application is acting
}

// Sync confines a user to what an Application may do. No token carries one.
type Sync struct {
	ApplicationID, ApplicationName string
	Lease                          string // the rights end when another worker takes the Application over
	Project                        string
	CreateProject                  bool
}

// Profile is what an OIDC issuer says of a user.
type Profile struct {
	Subject, Name, Email string
	Groups               []string
}

// CheckUsername refuses a name that could pass for another, or not be stored.
func CheckUsername(name string) error {
	odd := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }
	if name == "" || len(name) > 256 || !utf8.ValidString(name) || strings.ContainsFunc(name, odd) {
		return fmt.Errorf("%.64q is not a username: use 1 to 256 printable characters without spaces", name)
	}
	return nil
}
