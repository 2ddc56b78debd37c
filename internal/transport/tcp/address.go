package tcp

import (
	"cmp"
	"encoding/binary"
	"errors"
	"net/netip"
)

// maxListeners bounds an address, so that it fits in any launcher's values.
const maxListeners = 16

// A Name means the same process everywhere.
type Name struct {
	Job  uint64
	Rank int32
}

func (n Name) before(other Name) bool {
	return cmp.Or(cmp.Compare(n.Job, other.Job), cmp.Compare(n.Rank, other.Rank)) < 0
}

// An Address says how to reach a process and how to authenticate it. It holds no secret.
type Address struct {
	Name        Name
	Host        uint64 // equal for processes that share a loopback interface
	Fingerprint Fingerprint
	Listeners   []netip.AddrPort
}

// addressHeader is the part of an address that has a fixed size.
type addressHeader struct {
	Name        Name
	Host        uint64
	Fingerprint Fingerprint
}

// Bytes returns the address in the form that [ParseAddress] reads.
func (c Address) Bytes() []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, addressHeader{c.Name, c.Host, c.Fingerprint})
	for _, addr := range c.Listeners {
		encoded, _ := addr.MarshalBinary()
		data = append(append(data, byte(len(encoded))), encoded...)
	}
	return data
}

var errAddress = errors.New("not a contact card of this version of Covey")

// ParseAddress reads an address with at most 16 listeners.
func ParseAddress(data []byte) (Address, error) {
	var header addressHeader
	n, err := binary.Decode(data, binary.LittleEndian, &header)
	if err != nil {
		return Address{}, errAddress
	}
	address := Address{Name: header.Name, Host: header.Host, Fingerprint: header.Fingerprint}
	for data = data[n:]; len(data) > 0; {
		var addr netip.AddrPort
		end := 1 + int(data[0])
		if len(address.Listeners) == maxListeners || end > len(data) || addr.UnmarshalBinary(data[1:end]) != nil || !addr.IsValid() {
			return Address{}, errAddress
		}
		address.Listeners = append(address.Listeners, addr)
		data = data[end:]
	}
	return address, nil
}
