package protocol

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"strconv"
	"time"
)

// Authority vouches for the workers of one job. Its key never leaves the driver's memory,
// and theirs never leave their own.
type Authority struct {
	key  ed25519.PrivateKey
	root *x509.Certificate
}

// template is valid at any time, since hosts' clocks differ and the keys die with the job.
func template() *x509.Certificate {
	return &x509.Certificate{NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC), BasicConstraintsValid: true}
}

// NewAuthority makes the authority of a job.
func NewAuthority() (*Authority, error) {
	public, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	root := template()
	root.IsCA = true
	root.KeyUsage = x509.KeyUsageCertSign
	root.Subject.CommonName = "mrrun"
	encoded, err := x509.CreateCertificate(rand.Reader, root, root, public, key)
	if err != nil {
		return nil, err
	}
	root, err = x509.ParseCertificate(encoded)
	return &Authority{key, root}, err
}

// Certify puts into setup what the host with that index and key needs to meet the others.
func (a *Authority) Certify(setup *Setup, host int, key ed25519.PublicKey) (err error) {
	if len(key) != ed25519.PublicKeySize {
		return errors.New("the worker sent no key")
	}
	leaf := template()
	leaf.DNSNames = []string{PeerName(host)}
	leaf.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth}
	setup.Authority = a.root.Raw
	setup.Certificate, err = x509.CreateCertificate(rand.Reader, leaf, a.root, key, a.key)
	return err
}

// PeerName is the name in the certificate of the host with an index.
func PeerName(host int) string { return "host" + strconv.Itoa(host) + ".mrrun.invalid" }

// TLS returns the configuration, for either end, that accepts only the workers of this job.
func (s *Setup) TLS(key ed25519.PrivateKey) (*tls.Config, error) {
	root, err := x509.ParseCertificate(s.Authority)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AddCert(root)
	return &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{s.Certificate}, PrivateKey: key}},
		RootCAs:      roots,
		ClientCAs:    roots,
		ClientAuth:   tls.RequireAndVerifyClientCert,
		MinVersion:   tls.VersionTLS13,
	}, nil
}
