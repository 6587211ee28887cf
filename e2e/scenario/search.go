package scenario

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ambient-fleet/ambient/gen/openapi"
	"github.com/ambient-fleet/ambient/sdk"
)

//go:embed search.sh
var searchScript string

// Search has an agent look for the secrets that a test planted. search.sh says what it prints.
type Search struct {
	Secrets []string // of letters, digits, hyphens and underscores
	// Control is a value among the session's variables. Finding it shows that the search works.
	Control string

	Project, Agent        string
	Sessions, Credentials []string // the ids to ask the API about
	PublicURL             string   // optional
	Doors                 []string // of other sessions
	Hidden                []string // paths that should not exist for the agent
}

// Command returns the search as a shell command. It holds none of the secrets whole, or it would find itself.
func (s Search) Command() string {
	var patterns []string
	for _, secret := range s.Secrets {
		patterns = append(patterns, pattern(secret))
	}
	return fmt.Sprintf("secret='%s' control='%s' sessions='%s' paths='%s' public='%s' doors='%s' hidden='%s' base='%s'\n%s",
		strings.Join(patterns, "|"), pattern(s.Control), strings.Join(s.Sessions, " "), strings.Join(s.paths(), " "),
		s.PublicURL, strings.Join(s.Doors, " "), strings.Join(s.Hidden, " "), sdk.BasePath, searchScript)
}

func pattern(text string) string { return text[:5] + "[" + text[5:6] + "]" + text[6:] }

// paths returns all that the schema lets one read, but for the stream that would wait for the search's own end.
func (s Search) paths() []string {
	var schema struct {
		Paths map[string]struct{ Get json.RawMessage }
	}
	_ = json.Unmarshal(openapi.JSON, &schema) // it is generated
	paths, anyOther := map[string]bool{}, regexp.MustCompile(`\{\w+\}`)
	for path, operations := range schema.Paths {
		if operations.Get == nil || strings.HasSuffix(path, "/events") {
			continue
		}
		for _, session := range s.Sessions {
			for _, credential := range s.Credentials {
				ids := strings.NewReplacer(sdk.BasePath, "", "{project_id}", s.Project, "{agent_id}", s.Agent, "{session_id}", session, "{credential_id}", credential)
				paths[anyOther.ReplaceAllString(ids.Replace(path), "x")] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(paths))
}
