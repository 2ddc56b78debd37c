package tcp

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"math/big"
)

// protocol names the version of the handshake and of the frames.
const protocol = "covey/3"

// A Fingerprint is the SHA-256 of a public key.
type Fingerprint [sha256.Size]byte

// A key is what a process proves itself with.
type key struct {
	fingerprint Fingerprint
	config      *tls.Config
}

// newKey derives the key of a whole job from its secret. Without a secret it
// makes a key for this process alone.
func newKey(secret []byte) (*key, error) {
	if len(secret) == 0 {
		secret = []byte(rand.Text())
	}
	seed, err := hkdf.Key(sha256.New, secret, nil, "covey tcp key", ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	private := ed25519.NewKeyFromSeed(seed)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		return nil, err
	}
	return &key{sha256.Sum256(private.Public().(ed25519.PublicKey)), &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}},
		// No authority signs these keys: each side checks the other's fingerprint.
		InsecureSkipVerify:          true,
		ClientAuth:                  tls.RequireAnyClientCert,
		MinVersion:                  tls.VersionTLS13,
		CurvePreferences:            []tls.CurveID{tls.X25519},
		NextProtos:                  []string{protocol},
		SessionTicketsDisabled:      true,
		DynamicRecordSizingDisabled: true,
	}}, nil
}

// clientConfig accepts only a server that holds the key with this fingerprint.
func (k *key) clientConfig(server Fingerprint) *tls.Config {
	config := k.config.Clone()
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if !hasKey(state, server) {
			return errWrongPeer
		}
		return nil
	}
	return config
}

var errWrongPeer = errors.New("another process answered")

// hasKey reports whether the other side has proved the key with this fingerprint.
func hasKey(state tls.ConnectionState, want Fingerprint) bool {
	public, ok := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey)
	return ok && sha256.Sum256(public) == want
}
