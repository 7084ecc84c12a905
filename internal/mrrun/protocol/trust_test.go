package protocol

import (
	"crypto/ed25519"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"testing"
)

func TestOnlyWorkersOfOneJobMeet(t *testing.T) {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	worker := func(job *Authority, host int) *tls.Config {
		public, key, err := ed25519.GenerateKey(nil)
		var setup Setup
		must(errors.Join(err, job.Certify(&setup, host, public)))
		config, err := setup.TLS(key)
		must(err)
		config.ServerName = PeerName(0)
		return config
	}
	ours, err := NewAuthority()
	other, otherErr := NewAuthority()
	must(errors.Join(err, otherErr))
	stranger, nameless := worker(ours, 1), worker(ours, 1)
	stranger.Certificates, nameless.Certificates = worker(other, 1).Certificates, nil
	for name, client := range map[string]*tls.Config{"peer": worker(ours, 1), "stranger": stranger, "nameless": nameless} {
		near, far := net.Pipe()
		go io.Copy(io.Discard, tls.Client(near, client)) //nolint:errcheck // the server's verdict counts
		if err := tls.Server(far, worker(ours, 0)).HandshakeContext(t.Context()); (err == nil) != (name == "peer") {
			t.Errorf("%s: %v", name, err)
		}
		must(far.Close())
	}
}
