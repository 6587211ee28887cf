package runnerspec

const (
	// SidecarCommand is the argument that makes runnerd a sidecar.
	SidecarCommand = "sidecar"
	// RoleModel is the model gateway's role. Any other sidecar's is its credential's provider.
	RoleModel = "model"
	// RoleParameter says which sidecar asks at TokenPath.
	RoleParameter = "sidecar"
)

// Sidecar is what a sidecar is told through its environment.
type Sidecar struct {
	Link

	Role         string
	CredentialID string // only the gateway may have none
	// EndsWithStdin is for where nothing else would end it with its runner.
	EndsWithStdin bool

	// Command runs the operator's MCP server, in place of the provider's built-in tools.
	Command []string

	// The rest is the gateway's. A credential's own key and URL come first.
	ModelKey, ModelBaseURL string
	Vertex                 bool
	VertexProject          string
	VertexRegion           string
	VertexKeyFile          string // the credential as it was at the start
}

func (s *Sidecar) variables() []variable {
	return s.Link.variables(
		variable{"AMBIENT_SIDECAR", &s.Role, true},
		variable{"AMBIENT_CREDENTIAL_ID", &s.CredentialID, false},
		variable{"AMBIENT_ENDS_WITH_STDIN", &s.EndsWithStdin, false},
		variable{"AMBIENT_MCP_COMMAND", &s.Command, false},
		variable{"ANTHROPIC_API_KEY", &s.ModelKey, false},
		variable{"ANTHROPIC_BASE_URL", &s.ModelBaseURL, false},
		variable{"USE_VERTEX", &s.Vertex, false},
		variable{"ANTHROPIC_VERTEX_PROJECT_ID", &s.VertexProject, false},
		variable{"CLOUD_ML_REGION", &s.VertexRegion, false},
		variable{"GOOGLE_APPLICATION_CREDENTIALS", &s.VertexKeyFile, false},
	)
}

// Environ returns the configuration as NAME=value pairs.
func (s *Sidecar) Environ() []string { return environ(s.variables()) }

// SidecarFromEnv reads the configuration that Environ wrote.
func SidecarFromEnv(getenv func(string) string) (s Sidecar, err error) {
	err = read(s.variables(), getenv)
	return s, err
}
