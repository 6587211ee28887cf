//go:build soak

package soak

import (
	"io"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// balancer passes each connection to the next replica that answers, and can cut them all.
type balancer struct {
	url string

	mu       sync.Mutex
	replicas [2]string
	next     int
	open     map[net.Conn]bool
}

func newBalancer(t *testing.T) *balancer {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	b := &balancer{url: "http://" + listener.Addr().String(), open: map[net.Conn]bool{}}
	t.Cleanup(func() {
		_ = listener.Close()
		b.cut()
	})
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go b.pass(client)
		}
	}()
	return b
}

// set says where a replica listens, or with no address that it is down.
func (b *balancer) set(replica int, address string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.replicas[replica] = address
}

func (b *balancer) pass(client net.Conn) {
	b.mu.Lock()
	if b.next = 1 - b.next; b.replicas[b.next] == "" {
		b.next = 1 - b.next
	}
	address := b.replicas[b.next]
	b.open[client] = true
	b.mu.Unlock()
	defer func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.open, client)
		_ = client.Close()
	}()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}

func (b *balancer) cut() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for client := range b.open {
		_ = client.Close()
	}
}
