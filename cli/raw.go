package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/ambient-fleet/ambient/cli/term"
	"github.com/ambient-fleet/ambient/gen/clibind"
	"github.com/ambient-fleet/ambient/internal/binding"
	"github.com/ambient-fleet/ambient/sdk"
)

func (a *app) apiCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "api", Args: cobra.MaximumNArgs(2)}
	headers := cmd.Flags().StringArrayP("header", "H", nil, "A `header` to send, as \"Name: value\". Repeat the flag for each.")
	a.bind(cmd, []binding.Operation{{
		Summary: "Make any request of the server, and print the answer as it comes",
		Description: "The paths of the API may leave out " + sdk.BasePath + `. The answer is printed even if it is
			a refusal, and the exit code is as for other commands.`,
		Example: `acpctl api GET '/projects?size=5'
acpctl api PATCH /projects/shop --body '{"description": "Hats"}'
acpctl api POST /credentials --body-file credential.json`,
		Args: []string{"method", "path"},
		Inputs: []binding.Input{
			{Name: "method", Type: binding.String, Required: true, Enum: []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}},
			{Name: "path", Type: binding.String, Required: true, Help: "The path, with its query."},
			{Name: "body", Type: binding.Text, Aliases: []string{"data"}, Help: "What to send. It is JSON unless a header says otherwise."},
		},
	}}, func(ctx context.Context, req request) error { return a.callRaw(ctx, req, *headers) })
	return cmd
}

func (a *app) callRaw(ctx context.Context, req request, headers []string) error {
	path, err := serverPath(req.text("path"))
	if err != nil {
		return err
	}
	raw, err := http.NewRequestWithContext(ctx, req.text("method"), a.api.BaseURL()+path, strings.NewReader(req.text("body")))
	if err != nil {
		return usagef("PATH is not valid: %w", errors.Unwrap(err))
	}
	raw.URL.RawQuery = strings.ReplaceAll(raw.URL.RawQuery, " ", "%20") // as a search is typed
	for _, header := range headers {
		name, value, ok := strings.Cut(header, ":")
		if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return usagef(`--header: expected "Name: value" on one line`)
		}
		raw.Header.Add(name, strings.TrimSpace(value))
	}
	if req.has("body") && raw.Header.Get("Content-Type") == "" {
		raw.Header.Set("Content-Type", "application/json")
	}
	res, err := a.api.HTTPClient().Do(raw)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if err := a.relay(res.Body); err != nil {
		return fmt.Errorf("relaying the answer of %s: %w", a.settings.APIURL, err)
	}
	if res.StatusCode >= http.StatusMultipleChoices {
		return &sdk.Error{Status: res.StatusCode, Reason: "the server answered " + res.Status}
	}
	return nil
}

var firstSegment = regexp.MustCompile(`^/[^/?]*`)

// serverPath returns a path from the server's root. Its first slash keeps the token from any other host.
func serverPath(typed string) (string, error) {
	if before, _, _ := strings.Cut(typed, "?"); before == "" || strings.Contains(before, "://") {
		return "", usagef("PATH must be a path such as /projects: --api-url chooses the server")
	}
	path := "/" + strings.TrimPrefix(typed, "/")
	if slices.ContainsFunc(clibind.Operations, func(op binding.Operation) bool {
		return firstSegment.FindString(op.Path) == firstSegment.FindString(path)
	}) {
		return sdk.BasePath + path, nil
	}
	return path, nil
}

// relay gives a pipe the very bytes, and a terminal each line made safe.
func (a *app) relay(body io.Reader) error {
	if !a.Out.Terminal {
		_, err := io.Copy(a.Out.Writer, body)
		return err
	}
	for lines := bufio.NewReader(body); ; {
		line, err := lines.ReadString('\n')
		if line != "" {
			a.Out.Print(term.Plain, strings.TrimSuffix(line, "\n")+"\n")
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
