package ambient

import (
	"errors"
	"net/netip"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/ambient-fleet/ambient/handlers"
	"github.com/ambient-fleet/ambient/handlers/limit"
)

func registerOperations(flags *pflag.FlagSet, config *handlers.Config) {
	flags.IntVar(&config.Limits.Rate, "rate-limit", limit.DefaultRate, "The most requests that one caller may make in a second.")
	flags.IntVar(&config.Limits.Streams, "stream-limit", limit.DefaultStreams, "The most streams that one caller may have open.")
	flags.StringSliceVar(&config.CORSOrigins, "cors-origin", nil, "An `origin` whose web pages may call the API. It can be repeated.")
}

func registerGitOps(flags *pflag.FlagSet, config *handlers.Config) {
	flags.DurationVar(&config.GitOpsPoll, "gitops-poll", handlers.DefaultGitOpsPoll, "How often each application is compared with git.")
	flags.StringSliceVar(&config.GitOpsVariables, "gitops-env", nil,
		"A `variable` of this server's environment that a gitops:admin's manifests may use as a token. It can be repeated.")
	flags.Func("allow-network", "A private `network`, like 10.1.0.0/16, that URLs from users may reach. It can be repeated.", func(list string) error {
		for text := range strings.SplitSeq(list, ",") {
			network, err := netip.ParsePrefix(strings.TrimSpace(text))
			if err != nil {
				return errors.New("write it like 10.1.0.0/16, or 10.1.2.3/32 for one address")
			}
			config.Guard.Allowed = append(config.Guard.Allowed, network)
		}
		return nil
	})
}

func backendFromEnvironment() (*handlers.Backend, error) {
	address := os.Getenv("BACKEND_URL")
	if address == "" {
		return nil, nil
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("BACKEND_URL must be like http://backend:8080, or unset to turn the proxy off")
	}
	return &handlers.Backend{URL: u, ServiceToken: os.Getenv("BACKEND_SERVICE_TOKEN")}, nil
}
