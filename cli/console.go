package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ambient-fleet/ambient/gen/client"
)

// openConsole prints a link that signs a browser in, and opens it.
func (a *app) openConsole(cmd *cobra.Command) action {
	noBrowser := cmd.Flags().Bool("no-browser", false, "Print the link without opening it.")
	return func(ctx context.Context, req request) error {
		link, err := call[client.SignInLink](ctx, a, req)
		if err != nil {
			return err
		}
		page := strings.TrimSuffix(a.settings.APIURL, "/") + link.Path
		if _, err := fmt.Fprintln(cmd.OutOrStdout(), page); err != nil || *noBrowser {
			return err
		}
		openBrowser(ctx, page)
		return nil
	}
}
