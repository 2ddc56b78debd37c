// Package seal passes secrets over a channel that others may read but not alter,
// such as the standard streams of srun.
package seal

import (
	"crypto/ecdh"
	"crypto/hpke"
)

var kem, kdf, aead = hpke.DHKEM(ecdh.X25519()), hpke.HKDFSHA256(), hpke.AES256GCM()

// A Key opens what [To] has made for it.
type Key struct{ private hpke.PrivateKey }

// NewKey returns a new key.
func NewKey() (*Key, error) {
	private, err := kem.GenerateKey()
	return &Key{private}, err
}

// Public returns the argument for [To].
func (k *Key) Public() []byte { return k.private.PublicKey().Bytes() }

// Open returns the secret.
func (k *Key) Open(sealed []byte) ([]byte, error) {
	return hpke.Open(k.private, kdf, aead, nil, sealed)
}

// To encrypts a secret so that only the owner of publicKey can read it.
func To(publicKey, secret []byte) ([]byte, error) {
	key, err := kem.NewPublicKey(publicKey)
	if err != nil {
		return nil, err
	}
	return hpke.Seal(key, kdf, aead, nil, secret)
}
