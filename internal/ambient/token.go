package ambient

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ambient-fleet/ambient/handlers/authn"
)

const day = 24 * time.Hour

func tokenCommand() *cobra.Command {
	var (
		dir          dataDir
		key          keyFlags
		ttl          time.Duration
		controlPlane bool
	)
	cmd := &cobra.Command{
		Use:     "token USER",
		Short:   "Print a token for a user",
		Long:    "Print a token for a user. A new user has no roles, and may create projects of their own.",
		Example: "  ambient token alice | acpctl login http://127.0.0.1:8000 --token-file -",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			identity := authn.Identity{Type: authn.User, Name: args[0], ExpiresAt: time.Now().Add(ttl)}
			if controlPlane {
				identity.Type = authn.ControlPlane
			}
			if ttl <= 0 {
				return errors.New("--ttl must be a length of time, such as 12h")
			}
			if err := authn.CheckUsername(identity.Name); err != nil {
				return err
			}
			signer, err := key.load(&dir)
			if err != nil {
				return err
			}
			token, err := signer.Sign(identity)
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), token)
			}
			return err
		},
	}
	dir.register(cmd.Flags())
	key.register(cmd.Flags())
	cmd.Flags().DurationVar(&ttl, "ttl", 30*day, "How long the token works.")
	cmd.Flags().BoolVar(&controlPlane, "control-plane", false, "Make it a token for a control plane of that name.")
	return cmd
}

const signingKeyFile = "signing.key"

// keyFlags finds the key with which the platform signs its tokens.
type keyFlags struct{ file string }

func (f *keyFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.file, "signing-key-file", "", "The `file` with the secret that signs tokens, if not the data directory's. Replicas must share it.")
}

func (f *keyFlags) load(dir *dataDir) (*authn.Signer, error) {
	signer, err := authn.LoadSigner(cmp.Or(f.file, dir.path(signingKeyFile)))
	if errors.Is(err, fs.ErrNotExist) && f.file == "" {
		return nil, fmt.Errorf("%s has no signing key: give the --data-dir of a server that has run", dir.root)
	}
	return signer, err
}

func (f *keyFlags) loadOrCreate(dir *dataDir) (*authn.Signer, error) {
	if f.file == "" {
		if err := authn.CreateKey(dir.path(signingKeyFile)); err != nil {
			return nil, err
		}
	}
	return f.load(dir)
}
