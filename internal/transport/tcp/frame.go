package tcp

import (
	"encoding/binary"
	"fmt"

	"github.com/covey-mpi/covey/internal/transport"
)

// On the wire, a record is a word of flag and length, a header, and a payload,
// in little-endian order. The payload is a whole frame or a piece of a stream.
const (
	headerSize = 4 + transport.HeaderSize
	// maxFrame is the most that a receiver must buffer for one peer.
	maxFrame = 32 << 10
	// maxPiece bounds how long a stream keeps other frames waiting.
	maxPiece = 4 << 20

	isPiece = 1 << 31
	// goodbye is the word of a connection's last record, which has no payload; see goodbye.go.
	goodbye = 1 << 30
)

func putHeader(dst []byte, word uint32, h *transport.Header) {
	binary.LittleEndian.PutUint32(dst, word)
	h.Encode(dst[4:])
}

func isGoodbye(src []byte) bool { return binary.LittleEndian.Uint32(src) == goodbye }

// parseHeader fills h, and says whether the payload is a piece, and how long.
func parseHeader(src []byte, h *transport.Header) (piece bool, length int, err error) {
	word := binary.LittleEndian.Uint32(src)
	h.Decode(src[4:])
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
