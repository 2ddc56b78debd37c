package seal

import (
	"crypto/hpke"
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// A record is its length, its data and a newline, which makes srun pass it on at once.
const (
	lengthSize   = 2
	maxPlaintext = 32 << 10
)

var errGarbled = errors.New("the channel is garbled")

// Each end of a stream sends its public key, then a key for its own direction,
// encapsulated to the other's public key, and then data.
type stream struct {
	conn io.ReadWriter
	key  *Key

	sender *hpke.Sender
	unsent []byte // it goes with the next data, since TCP may hold back the second of two small writes

	recipient *hpke.Recipient
	unread    []byte
}

// Stream encrypts conn, whose other end calls Stream too. One end has a greeting,
// which is sent in the clear. The other has none: it reads the greeting before it
// calls, and writes first. One goroutine may read from the result while another writes.
func Stream(conn io.ReadWriter, greeting string) (io.ReadWriter, error) {
	key, err := NewKey()
	if err != nil {
		return nil, err
	}
	s := &stream{conn: conn, key: key, unsent: []byte(greeting)}
	if s.addRecord(key.Public()); greeting != "" {
		if err := s.flush(); err != nil {
			return nil, err
		}
	}
	theirs, err := s.readRecord()
	if err != nil {
		return nil, err
	}
	publicKey, err := kem.NewPublicKey(theirs)
	if err != nil {
		return nil, errGarbled
	}
	var encapsulated []byte
	encapsulated, s.sender, err = hpke.NewSender(publicKey, kdf, aead, nil)
	s.addRecord(encapsulated)
	return s, err
}

func (s *stream) Write(p []byte) (int, error) {
	for plaintext := range slices.Chunk(p, maxPlaintext) {
		sealed, err := s.sender.Seal(nil, plaintext)
		if err != nil {
			return 0, err
		}
		s.addRecord(sealed)
	}
	if err := s.flush(); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (s *stream) Read(p []byte) (int, error) {
	for len(s.unread) == 0 {
		record, err := s.readRecord()
		if err != nil {
			return 0, err
		}
		if s.recipient == nil {
			s.recipient, err = hpke.NewRecipient(record, s.key.private, kdf, aead, nil)
		} else {
			s.unread, err = s.recipient.Open(nil, record)
		}
		if err != nil {
			return 0, errGarbled
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *stream) addRecord(data []byte) {
	s.unsent = binary.LittleEndian.AppendUint16(s.unsent, uint16(len(data)))
	s.unsent = append(append(s.unsent, data...), '\n')
}

func (s *stream) flush() error {
	_, err := s.conn.Write(s.unsent)
	s.unsent = s.unsent[:0]
	return err
}

func (s *stream) readRecord() ([]byte, error) {
	var length [lengthSize]byte
	if _, err := io.ReadFull(s.conn, length[:]); err != nil {
		return nil, err
	}
	size := int(binary.LittleEndian.Uint16(length[:]))
	record := make([]byte, size+1)
	if _, err := io.ReadFull(s.conn, record); err != nil {
		return nil, err
	}
	if record[size] != '\n' {
		return nil, errGarbled
	}
	return record[:size], nil
}
