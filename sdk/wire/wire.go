// Package wire gives Go types to the structured fields that travel as strings of JSON.
//
// Clients written for the original Ambient can decode only "labels": "{\"env\":\"dev\"}", so that
// is what these types write. They read both that and the plain value.
package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"
)

// MaxSize is the most bytes of JSON that one structured field holds. A value is measured as these
// types write it, which may be longer than it was sent, so that whatever is stored can be read back.
const MaxSize = 256 << 10

// ErrTooLarge is the error for a field over MaxSize.
var ErrTooLarge = errors.New("is over the limit of 256 KiB")

// StringMap holds labels, annotations or environment variables.
type StringMap map[string]string

// MarshalJSON writes the map as a string of compact JSON with sorted keys.
func (m StringMap) MarshalJSON() ([]byte, error) {
	if len(m) == 0 {
		return []byte(`"{}"`), nil
	}
	return encode(map[string]string(m))
}

// UnmarshalJSON reads an object of strings, or a string that holds one.
func (m *StringMap) UnmarshalJSON(data []byte) error {
	*m = StringMap{}
	return decode(data, (*map[string]string)(m), `an object of strings, such as {"env": "dev"}`)
}

// StringList holds a role's permissions.
type StringList []string

// MarshalJSON writes the list as a string of JSON.
func (l StringList) MarshalJSON() ([]byte, error) { return encode(append([]string{}, l...)) }

// UnmarshalJSON reads a list of strings, or a string that holds one.
func (l *StringList) UnmarshalJSON(data []byte) error {
	*l = StringList{}
	return decode(data, (*[]string)(l), `a list of strings, such as ["agent:read"]`)
}

// Changes sets some keys of a StringMap, and removes those whose value is nil. It travels as a plain object.
type Changes map[string]*string

// MarshalJSON writes an object.
func (c Changes) MarshalJSON() ([]byte, error) { return json.Marshal(map[string]*string(c)) }

// UnmarshalJSON reads an object of strings and nulls, or a string that holds one.
func (c *Changes) UnmarshalJSON(data []byte) error {
	*c = Changes{}
	return decode(data, (*map[string]*string)(c), `an object of strings and nulls, such as {"env": "dev", "old": null}`)
}

// Apply makes the changes to m, which must not be nil. It fails if that leaves m over MaxSize.
func (c Changes) Apply(m StringMap) error {
	if len(c) == 0 {
		return nil
	}
	for key, value := range c {
		if value == nil {
			delete(m, key)
		} else {
			m[key] = *value
		}
	}
	if written, err := json.Marshal(map[string]string(m)); err != nil || len(written) <= MaxSize {
		return err
	}
	return ErrTooLarge
}

// Condition is one statement of why an object is in its state.
type Condition struct {
	Type               string    `json:"type"`
	Status             string    `json:"status"`
	Reason             string    `json:"reason,omitempty"`  // one CamelCase word, for programs
	Message            string    `json:"message,omitempty"` // the cause and the remedy, for people
	LastTransitionTime time.Time `json:"lastTransitionTime,omitzero"`
}

// Conditions is an object's list of conditions, with at most one of each type.
type Conditions []Condition

// ConditionReady is the type of the condition that explains a session's phase.
const ConditionReady = "Ready"

// ConditionWorkspace is the type of the condition that says that a session's files are gone.
const ConditionWorkspace = "Workspace"

// The reasons of a Ready condition that the control plane gives and the API server acts on.
const (
	ReasonRunnerStarting = "RunnerStarting"
	ReasonTimedOut       = "TimedOut"
	ReasonIdle           = "Idle"        // a message wakes the session
	ReasonRunFinished    = "RunFinished" // the session ends as Completed, or as Failed if its last run did
)

// Ready returns conditions that explain a session's phase.
func Ready(ready bool, reason, message string) Conditions {
	status := "False"
	if ready {
		status = "True"
	}
	return Conditions{{
		Type: ConditionReady, Status: status, Reason: reason, Message: message,
		LastTransitionTime: time.Now().UTC(),
	}}
}

// Find returns the condition of the given type, or the zero Condition.
func (c Conditions) Find(conditionType string) Condition {
	for _, condition := range c {
		if condition.Type == conditionType {
			return condition
		}
	}
	return Condition{}
}

// MarshalJSON writes the list as a string of JSON.
func (c Conditions) MarshalJSON() ([]byte, error) {
	return encode(append([]Condition{}, c...))
}

// UnmarshalJSON reads a list of conditions, or a string that holds one.
func (c *Conditions) UnmarshalJSON(data []byte) error {
	*c = Conditions{}
	return decode(data, (*[]Condition)(c), "a list of objects with type, status, reason and message")
}

// Document is a JSON object or array whose shape the API leaves open. Empty means unset.
type Document json.RawMessage

// MarshalJSON writes the document as a string of compact JSON.
func (d Document) MarshalJSON() ([]byte, error) {
	if len(d) == 0 {
		return []byte(`""`), nil
	}
	return encode(json.RawMessage(d))
}

// UnmarshalJSON reads an object or an array, or a string that holds one.
func (d *Document) UnmarshalJSON(data []byte) error {
	*d = Document{}
	return decode(data, (*normalized)(d), "a JSON object or array")
}

func encode(value any) ([]byte, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return json.Marshal(string(text))
}

// decode leaves into as it is for null and for an empty string.
func decode(data []byte, into any, want string) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		data = bytes.TrimSpace([]byte(text))
	}
	switch {
	case len(data) == 0 || string(data) == "null":
		return nil
	case !utf8.Valid(data) || holdsNUL(data):
		return errors.New("must be UTF-8 text without NUL characters")
	}
	readErr := json.Unmarshal(data, into)
	switch written, err := json.Marshal(into); {
	case readErr != nil || err != nil:
		return fmt.Errorf("must be %s, or a string that holds one", want)
	case len(written) > MaxSize:
		return ErrTooLarge
	}
	return nil
}

func holdsNUL(data []byte) bool {
	return bytes.Contains(bytes.ReplaceAll(data, []byte(`\\`), nil), []byte(`\u0000`))
}
