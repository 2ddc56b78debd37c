package object

import (
	"bytes"
	"encoding/json"
	"math/big"
	"net"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"reflect"
	"sync"
	"testing"
	"time"
	_ "time/tzdata"
	"unique"
)

func TestLibraryTypesSurvive(t *testing.T) {
	survive(t, netip.MustParseAddrPort("[fe80::1%eth0]:80"), netip.AddrPort{})
	survive(t, net.IPv4(192, 0, 2, 1))
	survive(t, &url.URL{Scheme: "file", Path: "/a b"}, nil)
	survive(t, url.Values{"a": {"b", "c"}})
	survive(t, json.RawMessage(`{}`))
	survive(t, bytes.NewBufferString("text"))
	survive(t, big.NewRat(-1, 3))
	survive(t, big.NewFloat(0.1))
	survive(t, map[time.Time]time.Duration{time.Unix(5, 0).UTC(): time.Second})
}

// A sender holds the lock of a value so that it does not change meanwhile.
func TestLocksArriveUnlocked(t *testing.T) {
	type counter struct {
		sync.Mutex
		readers sync.RWMutex
		n       int
	}
	sent := &counter{n: 7}
	sent.Lock()
	defer sent.Unlock()
	sent.readers.RLock()
	defer sent.readers.RUnlock()
	if got := trip(t, sent); !reflect.DeepEqual(got, &counter{n: 7}) {
		t.Errorf("got %+v", got)
	}
}

// A reading of the monotonic clock means nothing in another process.
func TestATimeByAnotherNameLeavesItsMonotonicClockBehind(t *testing.T) {
	type deadline time.Time
	sent := time.Now()
	if got := time.Time(trip(t, deadline(sent))); !got.Equal(sent) || got.String() != got.Round(0).String() {
		t.Errorf("got %v, want %v", got, sent.Round(0))
	}
}

func TestCanonicalHandlesAreRefused(t *testing.T) {
	refused(t, struct{ Name unique.Handle[string] }{unique.Make("a")}, "field Name holds a unique.Handle[string]")
}

// The local zone is read on its first use, so this needs a process that has not used it.
func TestTheLocalZoneSurvives(t *testing.T) {
	const zone = "Asia/Tokyo"
	if os.Getenv("TZ") != zone {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "TZ="+zone)
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return
	}
	if got := time.Unix(0, 0).In(trip(t, time.Local)); got.Hour() != 9 {
		t.Errorf("the epoch is at %v", got)
	}
}

// A tally counts how often it has been written.
type tally struct{ writes byte }

func (n *tally) MarshalBinary() ([]byte, error) {
	n.writes++
	return []byte{n.writes}, nil
}

func (n *tally) UnmarshalBinary(data []byte) error {
	n.writes = data[0]
	return nil
}

// The compiler puts the constants that interfaces hold in read-only memory.
func TestAMethodCannotChangeWhatAnInterfaceHolds(t *testing.T) {
	type nested struct {
		name    string
		tallies [2]tally
	}
	for _, c := range []struct{ sent, want any }{
		{tally{3}, tally{4}},
		{nested{"a", [2]tally{{1}, {5}}}, nested{"a", [2]tally{{2}, {6}}}},
	} {
		if err := Register(reflect.TypeOf(c.sent)); err != nil {
			t.Fatal(err)
		}
		for range 2 {
			if got := trip(t, c.sent); got != c.want {
				t.Errorf("got %v, want %v", got, c.want)
			}
		}
	}
}
