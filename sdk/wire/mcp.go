package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
)

// MCPServers are a project's own sources of tools, by name. They travel as a plain object.
type MCPServers map[string]MCPServer

// MCPServer is reached at a URL, or is a command that runs beside the agent.
type MCPServer struct {
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`

	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
}

// PlatformServer is the name under which every agent has the platform's tools.
const PlatformServer = "ambient"

// Integrations are the providers whose credentials get a sidecar, and the names of those sidecars' MCP servers.
var Integrations = []string{"github", "gitlab", "google", "jira", "kubeconfig"}

// No underscores, since two of them part a server's name from its tool's.
var serverName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,31}$`)

// MarshalJSON writes an object.
func (s MCPServers) MarshalJSON() ([]byte, error) { return json.Marshal(map[string]MCPServer(s)) }

// UnmarshalJSON reads an object, or a string that holds one.
func (s *MCPServers) UnmarshalJSON(data []byte) error {
	*s = MCPServers{}
	var servers map[string]json.RawMessage
	if err := decode(data, &servers, `an object like {"docs": {"url": "https://example.com/mcp"}}`); err != nil {
		return err
	}
	for name, text := range servers {
		var server MCPServer
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		switch err := decoder.Decode(&server); {
		case !serverName.MatchString(name):
			return fmt.Errorf("has the name %.64q, and a name is up to 32 lower-case letters, digits and hyphens", name)
		case name == PlatformServer || slices.Contains(Integrations, name):
			return fmt.Errorf("has the name %q, which is taken by the platform's own server: choose another", name)
		case err != nil || !server.valid():
			return fmt.Errorf("must give %s either an http or https url, with any headers, or a command, with any args and env", name)
		}
		(*s)[name] = server
	}
	return nil
}

func (s MCPServer) valid() bool {
	if s.Command != "" {
		return s.URL == "" && len(s.Headers) == 0
	}
	u, err := url.Parse(s.URL)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https") && len(s.Args)+len(s.Env) == 0
}
