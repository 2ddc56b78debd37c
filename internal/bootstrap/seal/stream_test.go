package seal

import (
	"bytes"
	"errors"
	"io"
	"net"
	"testing"
)

type duplex struct {
	io.Reader
	io.Writer
}

// connected returns two ends of a stream. What the first writes from then on goes
// into wire, and the second reads from there.
func connected(t testing.TB) (first, second io.ReadWriter, wire *bytes.Buffer) {
	a, b := net.Pipe()
	defer a.Close()
	near, far := duplex{a, a}, duplex{b, b}
	failed := make(chan error)
	go func() {
		var err error
		if second, err = Stream(&far, "!"); err == nil {
			_, err = second.Read(make([]byte, 1))
		}
		failed <- err
	}()
	_, _ = a.Read(make([]byte, 1))
	first, err := Stream(&near, "")
	if err == nil {
		_, err = first.Write([]byte{0})
	}
	if err := errors.Join(err, <-failed); err != nil {
		t.Fatal(err)
	}
	wire = new(bytes.Buffer)
	near.Writer, far.Reader = wire, wire
	return first, second, wire
}

func TestAStreamHidesWhatItCarries(t *testing.T) {
	first, second, wire := connected(t)
	for _, repeats := range []int{1, maxPlaintext / 8, 100_000} {
		text := bytes.Repeat([]byte("password"), repeats)
		if n, err := first.Write(text); n != len(text) || err != nil {
			t.Fatal(n, err)
		}
		if bytes.Contains(wire.Bytes(), []byte("password")) || !bytes.HasSuffix(wire.Bytes(), []byte("\n")) {
			t.Errorf("the wire has %.80q", wire)
		}
		if got, err := io.ReadAll(second); !bytes.Equal(got, text) || err != nil {
			t.Errorf("%d bytes arrived as %d, %v", len(text), len(got), err)
		}
	}
}

func TestARecordCountsOnce(t *testing.T) {
	first, second, wire := connected(t)
	_, _ = first.Write([]byte("once"))
	wire.Write(bytes.Clone(wire.Bytes()))
	if got, err := io.ReadAll(second); string(got) != "once" || !errors.Is(err, errGarbled) {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzStream(f *testing.F) {
	f.Add([]byte("\x02\x00hi\n"))
	f.Fuzz(func(t *testing.T, noise []byte) {
		_, _ = Stream(duplex{bytes.NewReader(noise), io.Discard}, "")
		_, second, wire := connected(t)
		wire.Write(noise)
		if got, _ := io.ReadAll(second); len(got) > 0 {
			t.Errorf("noise was read as %q", got)
		}
	})
}
