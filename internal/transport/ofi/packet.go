package ofi

import (
	"encoding/binary"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
)

// A packet is one of the provider's messages: a header, and then records. A record is the length
// of a frame's payload, the frame's header and that payload. A packet without records only
// acknowledges, and has the number of the next packet. All is in little-endian order.
const (
	packetHeaderSize = 16
	recordHeaderSize = 4 + transport.HeaderSize
)

type packetHeader struct {
	// cookie is the receiver's. Only the job's ranks have been told it.
	cookie uint64
	from   group.Proc
	// number counts the sender's packets to this receiver. Providers complete in any order.
	number uint16
	// acknowledged counts the receiver's packets that the sender has delivered.
	acknowledged uint16
}

func (h packetHeader) encode(dst []byte) {
	order := binary.LittleEndian
	order.PutUint64(dst, h.cookie)
	order.PutUint32(dst[8:], uint32(h.from))
	order.PutUint16(dst[12:], h.number)
	order.PutUint16(dst[14:], h.acknowledged)
}

// parsePacket returns a packet's header and records, or false if it is too short.
func parsePacket(packet []byte) (h packetHeader, records []byte, ok bool) {
	if len(packet) < packetHeaderSize {
		return h, nil, false
	}
	order := binary.LittleEndian
	h = packetHeader{order.Uint64(packet), group.Proc(order.Uint32(packet[8:])), order.Uint16(packet[12:]), order.Uint16(packet[14:])}
	return h, packet[packetHeaderSize:], true
}

func putRecordHeader(dst []byte, length int, h *transport.Header) {
	binary.LittleEndian.PutUint32(dst, uint32(length))
	h.Encode(dst[4:])
}

// cutRecord fills h from the first record, or returns false if that is not whole.
func cutRecord(records []byte, h *transport.Header) (payload, rest []byte, ok bool) {
	if len(records) < recordHeaderSize {
		return nil, nil, false
	}
	h.Decode(records[4:])
	length, rest := int(binary.LittleEndian.Uint32(records)), records[recordHeaderSize:]
	if length > len(rest) {
		return nil, nil, false
	}
	return rest[:length], rest[length:], true
}

// An address is what a rank publishes.
type address struct {
	cookie   uint64
	provider string
	name     []byte // of its endpoint
}

func (a address) encode() []byte {
	data := append(binary.LittleEndian.AppendUint64(nil, a.cookie), byte(len(a.provider)))
	return append(append(data, a.provider...), a.name...)
}

func parseAddress(data []byte) (a address, ok bool) {
	if len(data) < 9 || len(data) <= 9+int(data[8]) {
		return a, false
	}
	end := 9 + int(data[8])
	return address{binary.LittleEndian.Uint64(data), string(data[9:end]), data[end:]}, true
}
