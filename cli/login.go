package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ambient-fleet/ambient/cli/config"
	"github.com/ambient-fleet/ambient/cli/signin"
	"github.com/ambient-fleet/ambient/cli/view"
	"github.com/ambient-fleet/ambient/gen/client"
	"github.com/ambient-fleet/ambient/internal/binding"
	"github.com/ambient-fleet/ambient/sdk"
)

func (a *app) loginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "login [SERVER_URL]",
		Short: "Log in to a server, by browser, device code or token",
		Example: `  acpctl login https://ambient.example.com
  acpctl login https://ambient.example.com --device
  acpctl login https://ambient.example.com --token-file token.txt --project shop
  ambient token alice | acpctl login --token -`,
	}
	form := newForm(cmd.Flags(), []binding.Operation{{Args: []string{"url"}, Inputs: []binding.Input{
		{Name: "url", Type: binding.String, Help: "The server. The default is the present one, or " + defaultServer + "."},
		{Name: "token", Type: binding.Text, Secret: true, Help: `A token, such as "ambient token USER" prints.`},
	}}})
	var how signInFlags
	how.register(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		req, err := a.read(ctx, form, args)
		if err != nil {
			return err
		}
		a.override.APIURL = cmp.Or(req.text("url"), a.override.APIURL)
		if err := a.loadSettings(); err != nil {
			return err
		}
		login := config.Config{Token: strings.TrimSpace(req.text("token"))}
		switch {
		case !req.has("token"):
			if login, err = a.signIn(ctx, how); err != nil {
				return err
			}
		case how.device:
			return usagef("--token and --device are two ways to log in: choose one")
		case login.Token == "":
			return usagef("the token is empty")
		}
		return a.login(ctx, login)
	}
	return cmd
}

// login checks a token with the server, and keeps it.
func (a *app) login(ctx context.Context, login config.Config) error {
	login.APIURL, login.Project = strings.TrimRight(a.settings.APIURL, "/"), a.override.Project
	a.settings = a.settings.With(login)
	if err := a.dial(sdk.StaticToken(login.Token)); err != nil {
		return err
	}
	me, err := call[client.Identity](ctx, a, requestFor("whoami"))
	if err != nil {
		return err
	}
	err = config.Update(func(c *config.Config) {
		if c.APIURL != "" && !config.SameServer(c.APIURL, login.APIURL) {
			c.Project = ""
		}
		*c = c.With(login)
	})
	if err != nil {
		return err
	}
	a.Remark("Logged in to %s as %s.", login.APIURL, me.Username)
	return a.warnOfOverrides("api_url", "access_token")
}

func (a *app) logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "logout",
		Example: "  acpctl logout",
		Short:   "Forget the stored tokens",
		Long:    "Forget the stored tokens, and revoke the refresh token. Copies of the access token stay valid until it expires.",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var ended config.SignIn
			if err := config.Update(func(c *config.Config) { ended, c.Token, c.SignIn = c.SignIn, "", config.SignIn{} }); err != nil {
				return err
			}
			a.Remark("Logged out.")
			if err := signin.Revoke(cmd.Context(), ended); err != nil {
				a.Remark("The refresh token is forgotten, but not revoked: %v", err)
			}
			return a.warnOfOverrides("access_token")
		},
	}
}

func (a *app) whoami(*cobra.Command) action {
	return func(ctx context.Context, req request) error {
		me, err := call[client.Identity](ctx, a, req)
		switch {
		case err != nil:
			return err
		case a.format.Encoded():
			return a.printValue(me, req.Result)
		case a.format == view.Names:
			return a.printer("").Print(me.Username)
		}
		var roles []string
		for _, held := range me.Roles {
			roles = append(roles, strings.TrimSpace(held.Role+" on "+held.Scope+" "+held.ScopeID))
		}
		shown := view.Object{
			"username": me.Username, "type": me.Type, "roles": strings.Join(roles, "\n"),
			"server": a.settings.APIURL, "project": a.settings.Project,
		}
		if !me.ExpiresAt.IsZero() {
			shown["expires_at"] = me.ExpiresAt.Format(time.RFC3339)
		}
		a.printer(req.Result).Describe(shown, "username", "type", "server", "project")
		return nil
	}
}
