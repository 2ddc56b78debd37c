package tcp

import (
	"cmp"
	"encoding/binary"
	"errors"
	"net/netip"
)

// maxAddresses bounds a card, so that it fits in any launcher's values.
const maxAddresses = 16

// A Name means the same process everywhere.
type Name struct {
	Job  uint64
	Rank int32
}

func (n Name) before(other Name) bool {
	return cmp.Or(cmp.Compare(n.Job, other.Job), cmp.Compare(n.Rank, other.Rank)) < 0
}

// A Card says how to reach a process and how to recognise it. It holds no secret.
type Card struct {
	Name        Name
	Host        uint64 // equal for processes that share a loopback interface
	Fingerprint Fingerprint
	Addrs       []netip.AddrPort
}

// cardFront is the part of a card that has a fixed size.
type cardFront struct {
	Name        Name
	Host        uint64
	Fingerprint Fingerprint
}

// Bytes returns the card in the form that [ParseCard] reads.
func (c Card) Bytes() []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, cardFront{c.Name, c.Host, c.Fingerprint})
	for _, addr := range c.Addrs {
		encoded, _ := addr.MarshalBinary()
		data = append(append(data, byte(len(encoded))), encoded...)
	}
	return data
}

var errCard = errors.New("not a contact card of this version of Covey")

// ParseCard reads a card of at most 16 addresses.
func ParseCard(data []byte) (Card, error) {
	var front cardFront
	n, err := binary.Decode(data, binary.LittleEndian, &front)
	if err != nil {
		return Card{}, errCard
	}
	card := Card{Name: front.Name, Host: front.Host, Fingerprint: front.Fingerprint}
	for data = data[n:]; len(data) > 0; {
		var addr netip.AddrPort
		end := 1 + int(data[0])
		if len(card.Addrs) == maxAddresses || end > len(data) || addr.UnmarshalBinary(data[1:end]) != nil || !addr.IsValid() {
			return Card{}, errCard
		}
		card.Addrs = append(card.Addrs, addr)
		data = data[end:]
	}
	return card, nil
}
