package gittest

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os/exec"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// SSH is what a client needs of a repository that is served over SSH.
type SSH struct{ Origin, URL, KnownHosts, PrivateKey string }

// ServeSSH serves the repository to the holder of one key.
func (r *Repository) ServeSSH() SSH {
	host, _ := r.newKey()
	user, private := r.newKey()
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), user.PublicKey().Marshal()) {
			return nil, errors.New("unknown key")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(host)
	listener, err := new(net.ListenConfig).Listen(r.t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(r.t, err)
	r.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go r.answer(conn, config)
		}
	}()
	address := listener.Addr().String()
	return SSH{"ssh://" + address, "ssh://git@" + address + Path, knownhosts.Line([]string{address}, host.PublicKey()), private}
}

func (r *Repository) newKey() (ssh.Signer, string) {
	_, key, err := ed25519.GenerateKey(nil)
	require.NoError(r.t, err)
	signer, err := ssh.NewSignerFromKey(key)
	require.NoError(r.t, err)
	block, err := ssh.MarshalPrivateKey(key, "")
	require.NoError(r.t, err)
	return signer, string(pem.EncodeToMemory(block))
}

func (r *Repository) answer(conn net.Conn, config *ssh.ServerConfig) {
	defer conn.Close()
	_, channels, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offered := range channels {
		if channel, requests, err := offered.Accept(); err == nil {
			r.upload(channel, <-requests)
		}
	}
}

func (r *Repository) upload(channel ssh.Channel, request *ssh.Request) {
	defer channel.Close()
	var asked struct{ Command string }
	if request == nil || request.Reply(true, nil) != nil || ssh.Unmarshal(request.Payload, &asked) != nil || asked.Command != "git-upload-pack '"+Path+"'" {
		return
	}
	cmd := exec.CommandContext(r.t.Context(), "git", "upload-pack", r.Dir)
	cmd.Env, cmd.Stdout = environ, channel
	if in, err := cmd.StdinPipe(); err == nil {
		go func() {
			defer in.Close()
			_, _ = io.Copy(in, channel)
		}()
		_ = cmd.Run() // the client sees whatever went wrong
	}
}
