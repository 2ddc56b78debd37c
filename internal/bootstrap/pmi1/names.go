package pmi1

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"

	"github.com/covey-mpi/covey/internal/bootstrap"
	"github.com/covey-mpi/covey/internal/bootstrap/seal"
)

// Publish implements [bootstrap.NameService].
func (c *Client) Publish(service, port string) error {
	if c.foreign { // Slurm would replace it
		if _, err := c.Lookup(service); err == nil {
			return bootstrap.ErrPublished
		}
	}
	for reader := range c.copies() {
		value, err := c.sealFor(reader, port)
		if err == nil {
			_, err = c.call("publish_name", c.serviceField(service, reader), "port="+escape(value))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Unpublish implements [bootstrap.NameService].
func (c *Client) Unpublish(service string) error {
	if c.foreign { // Slurm would not say that it has no such name
		if _, err := c.Lookup(service); err != nil {
			return err
		}
	}
	for reader := range c.copies() {
		if _, err := c.named("unpublish_name", service, reader); err != nil {
			return err
		}
	}
	return nil
}

// Lookup implements [bootstrap.NameService].
func (c *Client) Lookup(service string) (string, error) {
	reply, err := c.named("lookup_name", service, c.info.Rank)
	if err != nil {
		return "", err
	}
	if reply["port"] == "" {
		return "", bootstrap.ErrNotFound
	}
	value, err := unescape(reply["port"])
	if err != nil || c.key == nil {
		return value, err
	}
	sealed, err := base64.RawURLEncoding.DecodeString(value)
	if err != nil {
		return "", err
	}
	port, err := c.key.Open(sealed)
	return string(port), err
}

func (c *Client) named(command, service string, reader int) (fields, error) {
	reply, err := c.call(command, c.serviceField(service, reader))
	if reply.notFound() {
		err = bootstrap.ErrNotFound
	}
	return reply, err
}

// sealNames makes Publish store one copy of a port for each rank, encrypted to that rank.
// A port's name is a password, and Slurm sends names in the clear. No reader is left out,
// since Slurm shows names to no other job. All ranks call it, before a fence.
func (c *Client) sealNames() (err error) {
	if c.key, err = seal.NewKey(); err != nil {
		return err
	}
	return c.Put(publicKeyKey, c.key.Public())
}

const publicKeyKey = "key"

// copies is how many times a name is published.
func (c *Client) copies() int {
	if c.key == nil {
		return 1
	}
	return c.info.Size
}

func (c *Client) serviceField(service string, reader int) string {
	if c.key == nil {
		return "service=" + escape(service)
	}
	return fmt.Sprintf("service=%.16x-%d", sha256.Sum256([]byte(service)), reader)
}

func (c *Client) sealFor(reader int, port string) (string, error) {
	if c.key == nil {
		return port, nil
	}
	publicKey, err := c.Get(reader, publicKeyKey)
	if err != nil {
		return "", err
	}
	sealed, err := seal.To(publicKey, []byte(port))
	return base64.RawURLEncoding.EncodeToString(sealed), err
}
