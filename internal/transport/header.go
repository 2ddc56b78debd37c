package transport

import "encoding/binary"

// HeaderSize is the length of a [Header] on a network.
const HeaderSize = 28

// Encode writes h into dst, in little-endian order.
func (h *Header) Encode(dst []byte) {
	_ = dst[HeaderSize-1]
	order := binary.LittleEndian
	order.PutUint32(dst, h.Context)
	order.PutUint64(dst[4:], h.Stamp)
	order.PutUint32(dst[12:], uint32(h.Source))
	order.PutUint32(dst[16:], uint32(h.Tag))
	order.PutUint32(dst[20:], h.ID)
	order.PutUint16(dst[24:], h.Kind)
	dst[26], dst[27] = h.Op, h.Flags
}

// Decode reverses [Header.Encode].
func (h *Header) Decode(src []byte) {
	_ = src[HeaderSize-1]
	order := binary.LittleEndian
	h.Context = order.Uint32(src)
	h.Stamp = order.Uint64(src[4:])
	h.Source = int32(order.Uint32(src[12:]))
	h.Tag = int32(order.Uint32(src[16:]))
	h.ID = order.Uint32(src[20:])
	h.Kind = order.Uint16(src[24:])
	h.Op, h.Flags = src[26], src[27]
}
