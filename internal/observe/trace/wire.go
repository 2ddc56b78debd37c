// Package trace records a rank's calls and messages for --trace and --report. The
// launcher takes them in batches, and writes the files.
package trace

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	_ "unsafe" // for linkname

	"github.com/covey-mpi/covey/internal/observe/place"
)

// Now returns the host's monotonic clock in nanoseconds, the unit of all times here.
// Package time hides that clock's origin, which all processes of a host share.
//
//go:linkname Now runtime.nanotime
func Now() int64

// A Kind says what an [Event] is.
type Kind = int64

// The kinds of event.
const (
	Called Kind = iota
	Sent
	Received
)

// OtherJob is the [Event.Peer] of a process in another job.
const OtherJob = -1

// An Event is a call, or one end of a message within a call.
type Event struct {
	Kind Kind
	Lane int64 // the events of one lane do not overlap
	Time int64
	// Of a call. Count is above 1 for a run of tests that found nothing.
	Site, Duration, Count int64
	// Of a message. Both ends have the same Flow, unless it is 0.
	Peer, Tag, Flow int64
	Bytes           int64
}

func (e *Event) fields() [10]*int64 {
	return [...]*int64{&e.Kind, &e.Lane, &e.Time, &e.Site, &e.Duration, &e.Count, &e.Peer, &e.Tag, &e.Flow, &e.Bytes}
}

// A Route is a way in which data travels.
type Route uint8

// The routes.
const (
	PointToPoint Route = iota
	OneSided
	Collective
	Routes
)

// MaxBins is the most rows that a traffic matrix has.
const MaxBins = 256

// BinWidth returns how many consecutive ranks of a job share a row of its matrix.
func BinWidth(size int) int { return (size + MaxBins - 1) / MaxBins }

// Traffic is the data that a rank has moved by one route.
type Traffic struct {
	// Sizes counts transfers by the number of bits in their size.
	Sizes map[int]int64 `json:",omitempty"`
	// To and From are bytes by the other rank's bin. Only a rank that fetches fills in From.
	To, From map[int]int64 `json:",omitempty"`
}

// A Total sums up the calls of one site.
type Total struct{ Calls, Time, Longest, Bytes int64 }

// A Summary is a rank's figures from its start until Now.
type Summary struct {
	Start, Now int64
	Inside     int64   // the time with at least one call under way
	Totals     []Total // by site, for the calls that have returned
	Open       []Event // the calls that have not
	Traffic    [Routes]Traffic
	Finished   bool // the rank is finalising
}

// A Batch is what a rank has to tell since its last one.
type Batch struct {
	Summary
	Places []place.Place // of the new sites, which are numbered from 0
	Events []Event       `json:"-"`
}

var errMalformed = errors.New("a batch of trace data is malformed")

// encode returns b, followed by events that are encoded already.
func (b *Batch) encode(events []byte) []byte {
	head, _ := json.Marshal(b) // plain fields cannot fail
	data := binary.LittleEndian.AppendUint32(make([]byte, 0, 4+len(head)+len(events)), uint32(len(head)))
	return append(append(data, head...), events...)
}

// Decode reads a batch from a rank whose earlier batches have named so many sites.
// It reuses the memory of scratch for the events.
func Decode(data []byte, sites int, scratch []Event) (Batch, error) {
	b := Batch{Events: scratch[:0]}
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return b, errMalformed
	}
	end := 4 + binary.LittleEndian.Uint32(data)
	err := json.Unmarshal(data[4:end], &b)
	if sites += len(b.Places); err != nil || len(b.Totals) > sites {
		return b, errMalformed
	}
	for data = data[end:]; len(data) > 0; {
		var e Event
		for _, field := range e.fields() {
			value, n := binary.Uvarint(data)
			if n <= 0 {
				return b, errMalformed
			}
			*field, data = int64(value), data[n:]
		}
		b.Events = append(b.Events, e)
	}
	for _, events := range [][]Event{b.Events, b.Open} {
		for i := range events {
			if uint64(events[i].Site) >= uint64(sites) {
				return b, errMalformed
			}
		}
	}
	return b, nil
}

// A Ping compares a rank's clock with the launcher's, and is answered by a [Pong]
// once the launcher has dealt with the batches before it.
type Ping struct {
	Sent int64
	// The last Pong's time on either clock, or zeros.
	Answered, Heard int64
}

// A Pong answers a [Ping].
type Pong struct {
	Sent       int64
	WantEvents bool
}
