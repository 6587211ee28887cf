package runnerspec

import (
	"encoding/json"
	"fmt"
	"reflect"
)

// variable ties a name in the environment to a field. A string stands as it is, and anything else as JSON.
type variable struct {
	name     string
	field    any
	required bool
}

func environ(variables []variable) (pairs []string) {
	for _, v := range variables {
		if text, isText := v.field.(*string); isText && *text != "" {
			pairs = append(pairs, v.name+"="+*text)
		} else if !reflect.ValueOf(v.field).Elem().IsZero() {
			text, _ := json.Marshal(v.field) // none of the types can fail
			pairs = append(pairs, v.name+"="+string(text))
		}
	}
	return pairs
}

func read(variables []variable, getenv func(string) string) error {
	for _, v := range variables {
		value := getenv(v.name)
		switch text, isText := v.field.(*string); {
		case value == "" && v.required:
			return fmt.Errorf("%s is not set: runnerd is meant to be started by the control plane", v.name)
		case isText:
			*text = value
		case value != "" && json.Unmarshal([]byte(value), v.field) != nil:
			return fmt.Errorf("%s is %q: it must be JSON for a %s", v.name, value, reflect.TypeOf(v.field).Elem())
		}
	}
	return nil
}

// Link is how a runner or a sidecar reaches the platform, and where it listens.
type Link struct {
	SessionID     string
	APIURL        string // the API server's internal listener
	TokenURL      string // the control plane's listener
	BootstrapFile string // holds the secret to present at TokenPath
	Listen        string
}

func (l *Link) variables(own ...variable) []variable {
	return append([]variable{
		{"SESSION_ID", &l.SessionID, true},
		{"BACKEND_API_URL", &l.APIURL, true},
		{"AMBIENT_CP_TOKEN_URL", &l.TokenURL, true},
		{"AMBIENT_BOOTSTRAP_FILE", &l.BootstrapFile, true},
		{"AMBIENT_RUNNER_LISTEN", &l.Listen, true},
	}, own...)
}
