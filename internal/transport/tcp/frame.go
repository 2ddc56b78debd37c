package tcp

import (
	"encoding/binary"
	"fmt"

	"github.com/covey-mpi/covey/internal/transport"
)

// On the wire, a record is a word of flag and length, a header, and a payload,
// in little-endian order. The payload is a whole frame or a piece of a stream.
const (
	headerSize = 32
	// maxFrame is the most that a receiver must buffer for one peer.
	maxFrame = 32 << 10
	// maxPiece bounds how long a stream keeps other frames waiting.
	maxPiece = 4 << 20

	isPiece = 1 << 31
	// goodbye is the word of a connection's last record, which has no payload; see goodbye.go.
	goodbye = 1 << 30
)

func putHeader(dst []byte, word uint32, h *transport.Header) {
	_ = dst[headerSize-1]
	order := binary.LittleEndian
	order.PutUint32(dst, word)
	order.PutUint32(dst[4:], h.Context)
	order.PutUint64(dst[8:], h.Stamp)
	order.PutUint32(dst[16:], uint32(h.Source))
	order.PutUint32(dst[20:], uint32(h.Tag))
	order.PutUint32(dst[24:], h.ID)
	order.PutUint16(dst[28:], h.Kind)
	dst[30], dst[31] = h.Op, h.Flags
}

func isGoodbye(src []byte) bool { return binary.LittleEndian.Uint32(src) == goodbye }

// parseHeader fills h, and says whether the payload is a piece, and how long.
func parseHeader(src []byte, h *transport.Header) (piece bool, length int, err error) {
	_ = src[headerSize-1]
	order := binary.LittleEndian
	word := order.Uint32(src)
	h.Context = order.Uint32(src[4:])
	h.Stamp = order.Uint64(src[8:])
	h.Source = int32(order.Uint32(src[16:]))
	h.Tag = int32(order.Uint32(src[20:]))
	h.ID = order.Uint32(src[24:])
	h.Kind = order.Uint16(src[28:])
	h.Op, h.Flags = src[30], src[31]

	piece, length = word&isPiece != 0, int(word&^isPiece)
	limit := maxFrame
	if piece {
		limit = maxPiece
	}
	if length > limit {
		return false, 0, fmt.Errorf("it sent a record of %d bytes, and the limit is %d", length, limit)
	}
	return piece, length, nil
}
