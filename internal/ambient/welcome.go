package ambient

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"text/template"

	"github.com/ambient-fleet/ambient/cli/config"
	"github.com/ambient-fleet/ambient/sdk"
)

var welcome = template.Must(template.New("").Parse(`
Ambient is up.

  Console  {{.APIURL}}{{.Link}}
           (signs you in once, within the hour; acpctl console gives another link)
  API      {{.APIURL}}
  gRPC     {{.GRPCURL}}
  Data     {{.Dir}}
  Model    {{.Model}}
{{if .NoSandbox}}
There is no sandbox, because {{.NoSandbox}}. Agents run with your own rights: they can read and change whatever you can.
So they ask before shell commands and writes outside their workspace, unless you set an approval_policy.
{{else if .Confined}}
Agents run in a sandbox. They see their workspace and the system, and share your network.
{{end}}
In another terminal:
{{if .NoLogin}}
  {{.CLI}} login {{.APIURL}} --token-file {{printf "%q" .TokenFile}}
{{- end}}
  {{.CLI}} create project demo
  {{.CLI}} project demo
  {{.CLI}} create agent helper --prompt "You are a careful engineer."
  {{.CLI}} run helper "Write a shell script that counts to ten, and run it."

Ctrl-C stops everything. The next start finds it all again.

`))

func (u *up) welcome(ctx context.Context, out io.Writer, internalURL string, login config.Config) error {
	// The public listener may have a certificate that this machine does not trust.
	api, err := sdk.New(sdk.Config{URL: internalURL, Token: sdk.StaticToken(login.Token)})
	if err != nil {
		return err
	}
	link, err := api.CreateSignInLink(ctx)
	if err != nil {
		return fmt.Errorf("create a link to the console: %w", err)
	}
	return welcome.Execute(out, map[string]any{
		"Link": link.Path, "APIURL": login.APIURL, "GRPCURL": login.GRPCURL, "Dir": u.dir.root, "Model": u.describeModel(),
		"NoSandbox": u.plane.whyNoSandbox, "Confined": u.plane.local.Sandbox != nil,
		"NoLogin": u.noLogin, "TokenFile": u.dir.path("admin.token"), "CLI": acpctlCommand(),
	})
}

func (u *up) describeModel() string {
	switch model := u.plane.config.Model; {
	case u.noControlPlane:
		return "none here: sessions wait until ambient control-plane runs"
	case u.scripted.on:
		return "scripted: its answers are canned, but Claude Code and its tools really run"
	case model.Key == "":
		return "none: start again with ANTHROPIC_API_KEY set, or bind an anthropic or vertex credential to your project"
	case model.BaseURL != "":
		return "the one at ANTHROPIC_BASE_URL"
	}
	return "Anthropic's, with your ANTHROPIC_API_KEY"
}

// acpctlCommand returns what to type for the acpctl that was built with this program.
func acpctlCommand() string {
	own, err := beside("acpctl")
	if found, _ := exec.LookPath("acpctl"); err != nil || found == own {
		return "acpctl"
	}
	return own
}
