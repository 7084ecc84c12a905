package worker

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"net"
	"os"
	"strings"
	"sync"
	"time"

	"mrtools/internal/mrrun/protocol"
	"mrtools/internal/wire"
)

// dialTimeout is how long a host may take to answer before its output is fetched through the driver.
const dialTimeout = 3 * time.Second

// peers is the direct links to other workers.
type peers struct {
	config  *tls.Config // nil if there are none
	silence time.Duration

	mu    sync.Mutex
	links map[int]func() *wire.Link
}

// meetPeers starts to serve map output to the job's other workers, and returns the address for that.
// A host that cannot listen is still reached through the driver.
func meetPeers(setup *protocol.Setup, key ed25519.PrivateKey, serve func(*wire.Stream, protocol.Fetch)) (p *peers, address string, err error) {
	p = &peers{silence: setup.Silence, links: map[int]func() *wire.Link{}}
	if setup.Certificate == nil {
		return p, "", nil
	}
	if p.config, err = setup.TLS(key); err != nil || !setup.Remote {
		return p, "", err
	}
	if own := ownAddress(); own != "" {
		if listener, unavailable := net.Listen("tcp", net.JoinHostPort(own, "0")); unavailable == nil {
			go p.accept(listener, wire.Handlers{protocol.OpFetch: wire.Handle(serve)})
			address = listener.Addr().String()
		}
	}
	return p, address, nil
}

// ownAddress returns the address by which the driver reached this host, or "".
func ownAddress() string {
	// Slurm passes on the driver's environment, where SSH_CONNECTION is about another host.
	if launcher := os.Getenv("SLURM_LAUNCH_NODE_IPADDR"); launcher != "" {
		route, err := net.Dial("udp", net.JoinHostPort(launcher, "9")) // nothing is sent
		if err != nil {
			return ""
		}
		defer route.Close() //nolint:errcheck // it was never used
		host, _, _ := net.SplitHostPort(route.LocalAddr().String())
		return host
	}
	if fields := strings.Fields(os.Getenv("SSH_CONNECTION")); len(fields) == 4 {
		return fields[2]
	}
	return ""
}

func (p *peers) accept(listener net.Listener, handlers wire.Handlers) {
	for {
		conn, err := listener.Accept()
		if err != nil { // out of descriptors, say; the peer goes through the driver
			time.Sleep(100 * time.Millisecond)
			continue
		}
		go func() {
			if link := p.secure(tls.Server(conn, p.config), false); link != nil {
				link.Serve(handlers)
			}
		}()
	}
}

// secure returns nil unless the other end is a worker of this job.
func (p *peers) secure(conn *tls.Conn, caller bool) *wire.Link {
	ctx, cancel := context.WithTimeout(context.Background(), 2*dialTimeout)
	defer cancel()
	if conn.HandshakeContext(ctx) != nil {
		_ = conn.Close()
		return nil
	}
	link := wire.Connect(conn, caller, p.silence)
	link.Remote.Store(true)
	return link
}

// link starts to connect to a host, once. The function returned waits, and gives nil if there is no direct way.
func (p *peers) link(host int, address string) func() *wire.Link {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.links[host] == nil {
		p.links[host] = sync.OnceValue(func() *wire.Link { return p.dial(host, address) })
		go p.links[host]()
	}
	return p.links[host]
}

func (p *peers) dial(host int, address string) *wire.Link {
	if address == "" || p.config == nil {
		return nil
	}
	conn, err := net.DialTimeout("tcp", address, dialTimeout)
	if err != nil {
		return nil
	}
	config := p.config.Clone()
	config.ServerName = protocol.PeerName(host)
	return p.secure(tls.Client(conn, config), true)
}
