package tcp

import (
	"bytes"
	"encoding/binary"
	"net"
	"net/netip"
	"reflect"
	"testing"

	"github.com/covey-mpi/covey/internal/group"
	"github.com/covey-mpi/covey/internal/transport"
)

// A script is a wire that yields its bytes a few at a time.
type script struct {
	data []byte
	step int
}

func (s *script) unread() bool { return false }
func (s *script) unsent() bool { return false }

func (s *script) write(first, second []byte) (int, error) { return len(first) + len(second), nil }

func (s *script) read(first, second []byte) (int, error) {
	chunk := s.data[:min(s.step, len(s.data))]
	n := copy(first, chunk)
	n += copy(second, chunk[n:])
	s.data = s.data[n:]
	return n, nil
}

// A recorder joins all payloads, taking the pieces of odd tags in place.
type recorder struct {
	transport.Receiver
	got   []byte
	place [100]byte
	lost  bool
}

func (r *recorder) Deliver(_ group.Proc, _ *transport.Header, payload []byte) bool {
	r.got = append(r.got, payload...)
	return len(r.got)%3 != 0
}

func (r *recorder) Place(_ group.Proc, h *transport.Header) []byte {
	return r.place[:len(r.place)*int(h.Tag&1)]
}

func (r *recorder) Placed(from group.Proc, h *transport.Header, n int) bool {
	return r.Deliver(from, h, r.place[:n])
}

func (r *recorder) Lost(group.Proc, error) { r.lost = true }

// payloadsOf is the model: what a receiver should see of data, all at once.
func payloadsOf(data []byte) (payloads []byte, refused bool) {
	for len(data) >= headerSize {
		word, placed := binary.LittleEndian.Uint32(data), data[20]&1 == 1
		piece, length := word>>31 == 1, int(word<<1>>1)
		data = data[headerSize:]
		switch {
		case word == goodbye:
			return payloads, len(data) >= headerSize
		case length > maxPiece || !piece && length > maxFrame:
			return payloads, true
		case length <= len(data):
			payloads, data = append(payloads, data[:length]...), data[length:]
		case piece && placed:
			return append(payloads, data...), false
		case piece:
			return append(payloads, data[:len(data)/transport.Grain*transport.Grain]...), false
		default:
			return payloads, false
		}
	}
	return payloads, false
}

func FuzzFrames(f *testing.F) {
	var records []byte
	for i, word := range []uint32{0, 5, isPiece | 300, isPiece | 300, 70, isPiece, goodbye, maxFrame + 1} {
		records = append(records, make([]byte, headerSize)...)
		putHeader(records[len(records)-headerSize:], word, &transport.Header{Tag: int32(i)})
		for k := range word % 512 {
			records = append(records, byte(k))
		}
		f.Add(bytes.Clone(records), uint16(i*i*i))
	}
	f.Fuzz(func(t *testing.T, data []byte, step uint16) {
		r, s := &recorder{}, &script{data: data, step: int(step) + 1}
		tr := New(Config{})
		tr.receiver, tr.poller = r, &poller{sockets: -1}
		tr.monitor = &monitor{poller: tr.poller}
		l := &link{t: tr, wire: s, socket: &socket{fd: -1, remote: &net.TCPAddr{}}, readSize: initialRead}
		for l.receive() {
			tr.stopPolling = false
		}
		want, refused := payloadsOf(data)
		if !bytes.Equal(r.got, want) || r.lost != refused {
			t.Errorf("got %d bytes and lost = %v; want %d and %v", len(r.got), r.lost, len(want), refused)
		}
	})
}

func FuzzAddress(f *testing.F) {
	addrs := []netip.AddrPort{netip.MustParseAddrPort("127.0.0.1:80"), netip.MustParseAddrPort("[::1]:65535")}
	address := Address{Name{1, 2}, 3, Fingerprint{4}, addrs}
	if got, err := ParseAddress(address.Bytes()); err != nil || !reflect.DeepEqual(got, address) {
		f.Fatalf("got %v, %v", got, err)
	}
	f.Add(address.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		if address, err := ParseAddress(data); err == nil && (len(address.Listeners) > maxListeners || !bytes.Equal(address.Bytes(), data)) {
			t.Errorf("%x was read as %v", data, address)
		}
	})
}
