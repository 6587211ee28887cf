package fleet

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/ambient-fleet/ambient/gen/client"
)

// The server checks requests by these rules too, so that it takes what apply has let through.
// Each error reads on from the name of its field.

// CheckCredentialURL refuses a url that a credential of the provider cannot have.
func CheckCredentialURL(provider, address string) error {
	schemes := []string{"https", "http"}
	if provider == string(client.ProviderSSH) {
		schemes = []string{"ssh"}
	}
	if u, err := url.Parse(address); address != "" && (err != nil || u.Host == "" || u.User != nil || !slices.Contains(schemes, u.Scheme)) {
		return fmt.Errorf("must be like %s://git.example.com, with no user or password in it", schemes[0])
	}
	return nil
}

// CheckSourcePath refuses a source_path that leads out of its repository.
func CheckSourcePath(dir string) error {
	if !fs.ValidPath(path.Clean(dir)) {
		return errors.New("must be a directory inside the repository, like overlays/prod, or . for its top")
	}
	return nil
}

// ParseSyncOptions reads an Application's sync_options.
func ParseSyncOptions(options string) (sync Sync, err error) {
	for option := range strings.SplitSeq(options, ",") {
		switch option = strings.TrimSpace(option); strings.ToLower(option) {
		case "createproject=true":
			sync.CreateProject = true
		case "createproject=false", "":
		default:
			return Sync{}, fmt.Errorf("has no option %.64q: the only one is CreateProject=true", option)
		}
	}
	return sync, nil
}
