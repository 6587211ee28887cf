package gitops

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/ambient-fleet/ambient/internal/urlguard"
)

// hostKeys returns the keys that the lines of a known_hosts file give for a URL's host.
func hostKeys(knownHosts string, u *url.URL) (keys []ssh.PublicKey, err error) {
	host := knownhosts.Normalize(urlguard.HostPort(u))
	for rest := []byte(knownHosts); ; {
		marker, hosts, key, _, more, err := ssh.ParseKnownHosts(rest)
		switch rest = more; {
		case errors.Is(err, io.EOF) && len(keys) > 0:
			return keys, nil
		case err != nil || marker != "":
			return nil, fmt.Errorf("source_known_hosts must hold the keys of %s, as ssh-keyscan prints them", host)
		case slices.Contains(hosts, host):
			keys = append(keys, key)
		}
	}
}

func (s Source) sshConfig(u *url.URL) (*ssh.ClientConfig, error) {
	known, err := hostKeys(s.KnownHosts, u)
	if err != nil {
		return nil, err
	}
	signer, err := ssh.ParsePrivateKey([]byte(s.Credential.Token))
	if err != nil {
		return nil, errors.New("the token of its ssh credential must be a private key with no passphrase")
	}
	config := &ssh.ClientConfig{User: cmp.Or(u.User.Username(), "git"), Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)}}
	config.HostKeyCallback = func(_ string, _ net.Addr, shown ssh.PublicKey) error {
		if slices.ContainsFunc(known, func(key ssh.PublicKey) bool { return bytes.Equal(key.Marshal(), shown.Marshal()) }) {
			return nil
		}
		return fmt.Errorf("its host's key, %s, is not in source_known_hosts", ssh.FingerprintSHA256(shown))
	}
	for _, key := range known { // or the host might show a key of a type that is not listed
		if key.Type() == ssh.KeyAlgoRSA {
			config.HostKeyAlgorithms = append(config.HostKeyAlgorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		} else {
			config.HostKeyAlgorithms = append(config.HostKeyAlgorithms, key.Type())
		}
	}
	return config, nil
}

// sshUploader stands in for go-git's own, which dials for itself and reads the server's ~/.ssh/config.
type sshUploader struct {
	net.Conn
	in  io.Writer
	out io.ReadCloser
}

// dialSSH returns a connection that closes when ctx ends.
func (s Source) dialSSH(ctx context.Context, guard urlguard.Guard, u *url.URL) (uploader, error) {
	config, err := s.sshConfig(u)
	if err != nil {
		return nil, err
	}
	conn, err := guard.Dial(ctx, urlguard.HostPort(u))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	secure, channels, requests, err := ssh.NewClientConn(conn, urlguard.HostPort(u), config)
	if err != nil {
		return nil, err
	}
	session, err := ssh.NewClient(secure, channels, requests).NewSession()
	if err != nil {
		return nil, err
	}
	in, inErr := session.StdinPipe()
	out, outErr := session.StdoutPipe()
	err = cmp.Or(inErr, outErr, session.Start("git-upload-pack '"+strings.ReplaceAll(u.Path, "'", `'\''`)+"'"))
	return &sshUploader{conn, in, http.MaxBytesReader(nil, io.NopCloser(out), maxDownload)}, err
}

func (s *sshUploader) AdvertisedReferencesContext(context.Context) (*packp.AdvRefs, error) {
	offer := packp.NewAdvRefs()
	err := offer.Decode(s.out)
	if errors.Is(err, packp.ErrEmptyInput) {
		err = transport.ErrRepositoryNotFound
	}
	return offer, err
}

func (s *sshUploader) UploadPack(_ context.Context, request *packp.UploadPackRequest) (*packp.UploadPackResponse, error) {
	if err := request.UploadRequest.Encode(s.in); err != nil {
		return nil, err
	}
	if _, err := io.WriteString(s.in, "0009done\n"); err != nil {
		return nil, err
	}
	response := packp.NewUploadPackResponse(request)
	return response, response.Decode(s.out)
}
