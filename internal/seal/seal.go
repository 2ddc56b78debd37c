// Package seal passes a secret over a channel that others may read but not alter,
// such as the standard streams of srun.
package seal

import (
	"crypto/ecdh"
	"crypto/hpke"
)

// Ask gives request a new public key, and opens the answer that [To] made for that key.
func Ask(request func(publicKey []byte) (sealed []byte, err error)) ([]byte, error) {
	key, err := hpke.DHKEM(ecdh.X25519()).GenerateKey()
	if err != nil {
		return nil, err
	}
	sealed, err := request(key.PublicKey().Bytes())
	if err != nil {
		return nil, err
	}
	return hpke.Open(key, hpke.HKDFSHA256(), hpke.AES256GCM(), nil, sealed)
}

// To encrypts a secret so that only the caller of [Ask] who sent publicKey can read it.
func To(publicKey, secret []byte) ([]byte, error) {
	key, err := hpke.DHKEM(ecdh.X25519()).NewPublicKey(publicKey)
	if err != nil {
		return nil, err
	}
	return hpke.Seal(key, hpke.HKDFSHA256(), hpke.AES256GCM(), nil, secret)
}
