package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambient-fleet/ambient/cli/config"
	"github.com/ambient-fleet/ambient/cli/view"
	"github.com/ambient-fleet/ambient/internal/binding"
	"github.com/ambient-fleet/ambient/sdk"
)

// setting is one key of the file, with the variable that overrides it.
type setting struct {
	key, variable string
	in            func(*config.Config) *string
}

var settings = []setting{
	{"api_url", "AMBIENT_API_URL", func(c *config.Config) *string { return &c.APIURL }},
	{"access_token", "AMBIENT_TOKEN", func(c *config.Config) *string { return &c.Token }},
	{"project", "AMBIENT_PROJECT", func(c *config.Config) *string { return &c.Project }},
	{"grpc_url", "AMBIENT_GRPC_URL", func(c *config.Config) *string { return &c.GRPCURL }},
}

const settingKeys = "The keys are api_url, access_token, project and grpc_url."

func findSetting(key string) (setting, error) {
	i := slices.IndexFunc(settings, func(s setting) bool { return binding.Kebab(s.key) == binding.Kebab(key) })
	if i < 0 {
		return setting{}, usagef("%q is not a setting. %s", key, settingKeys)
	}
	return settings[i], nil
}

func (a *app) configCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "config", Short: "Read and change acpctl's settings", RunE: helpOrUnknown}
	cmd.AddCommand(&cobra.Command{
		Use:     "get [KEY]",
		Example: "  acpctl config get project",
		Short:   "Show the settings in effect, or one of them",
		Long:    "Show the settings in effect, or one of them. The token is shown only when you name it.\n" + settingKeys,
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return a.getSetting(args) },
	}, &cobra.Command{
		Use:     "set KEY VALUE",
		Example: "  acpctl config set project shop",
		Short:   "Store a setting",
		Long:    "Store a setting. An empty value removes it.\n" + settingKeys,
		Args:    cobra.ExactArgs(2),
		RunE:    func(_ *cobra.Command, args []string) error { return a.setSetting(args[0], strings.TrimSpace(args[1])) },
	})
	return cmd
}

func (a *app) getSetting(args []string) error {
	if err := a.loadSettings(); err != nil {
		return err
	}
	if len(args) == 1 {
		s, err := findSetting(args[0])
		if err != nil {
			return err
		}
		return a.printer("").Print(*s.in(&a.settings))
	}
	shown, all := a.settings, view.Object{}
	if shown.Token != "" {
		shown.Token = "(hidden)"
	}
	for _, s := range settings {
		all[s.key] = *s.in(&shown)
	}
	if a.format != view.JSON {
		a.format = view.YAML
	}
	return a.printer("").Print(all)
}

func (a *app) setSetting(key, value string) error {
	s, err := findSetting(key)
	if err != nil {
		return err
	}
	isServer := s.key == "api_url"
	if isServer && value != "" {
		if _, err := sdk.New(sdk.Config{URL: value}); err != nil {
			return usagef("%w", err)
		}
	}
	loggedOut := false
	err = config.Update(func(c *config.Config) {
		if isServer && !config.SameServer(cmp.Or(c.APIURL, defaultServer), cmp.Or(value, defaultServer)) {
			loggedOut, c.Token, c.GRPCURL = c.Token != "", "", ""
		}
		*s.in(c) = value
	})
	if err != nil {
		return err
	}
	if loggedOut {
		a.Remark(`The stored token was for the previous server, so it is gone. Run "acpctl login" again.`)
	}
	return a.warnOfOverrides(s.key)
}

// warnOfOverrides says which of the settings just stored have no effect in this environment.
func (a *app) warnOfOverrides(keys ...string) error {
	stored, err := config.Stored()
	if err != nil {
		return err
	}
	environment := config.Environment()
	for _, s := range settings {
		if value := *s.in(&environment); slices.Contains(keys, s.key) && value != "" && value != *s.in(&stored) {
			a.Remark("%s is set, and wins over the stored %s until you unset it.", s.variable, s.key)
		}
	}
	return nil
}
