package pmi1

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// bulkSize is the size from which a host's values go to the server ahead of their fence.
const bulkSize = 1 << 20

const maxes = "kvsname_max=256 keylen_max=256 vallen_max=1024"

// An Event is what a request means for the life of its rank.
type Event uint8

// The events.
const (
	None Event = iota
	Joined
	Finalized
	Aborted
	Foreign // the client is not Covey's
)

// JobInfo is what every rank may ask about its job.
type JobInfo struct {
	Name     string
	Universe int
	Mapping  string // from FormatMapping
	// BoundCPUs is that of [bootstrap.Info], so each host has its own.
	BoundCPUs int
}

// A Proxy serves one job's ranks on one host. It answers what it can by itself, enters each
// fence once for all of them, and keeps the values that it has fetched from the [Server].
// It does no I/O, and is for one goroutine at a time.
type Proxy struct {
	info  JobInfo
	send  func(data []byte)
	reply func(rank int, line string)
	ranks map[int]*client
	cache cache

	expected int   // ranks that a fence waits for
	waiting  []int // those that have entered it
	fencing  bool  // the server knows that all have
}

type client struct {
	appNum                 int
	stored                 allowance
	getting, waiting, gone bool
}

// NewProxy returns a proxy for the ranks that appNums has the program numbers of. Send takes its
// messages to the server, in order. Reply is called with each line for a rank, newline included.
func NewProxy(info JobInfo, appNums map[int]int, send func(data []byte), reply func(rank int, line string)) *Proxy {
	p := &Proxy{info: info, send: send, reply: reply, ranks: map[int]*client{}, expected: len(appNums)}
	p.cache = newCache(func(keys []string) { p.tell(kindGet, keys...) })
	for rank, appNum := range appNums {
		p.ranks[rank] = &client{appNum: appNum}
	}
	return p
}

func (p *Proxy) tell(kind string, words ...string) {
	p.send(message{p.info.Name, kind, words}.encode())
}

func (p *Proxy) answer(rank int, format string, args ...any) {
	p.reply(rank, fmt.Sprintf("cmd="+format+"\n", args...))
}

// Handle answers one line from a rank, now or later. The code goes with [Aborted]. An error
// means that the rank does not speak the protocol and gets no reply.
func (p *Proxy) Handle(rank int, line string) (event Event, code int, err error) {
	f, err := parse(line)
	if err != nil {
		return None, 0, err
	}
	c := p.ranks[rank]
	switch f["cmd"] {
	case "init":
		if f["pmi_version"] != "1" {
			return None, 0, fmt.Errorf("it asks for PMI version %.20q, and only 1 is served", f["pmi_version"])
		}
		p.answer(rank, "response_to_init pmi_version=1 pmi_subversion=1 rc=0 overlaps=1 %s kvsname=%s appnum=%d size=%d cpus=%d%s",
			maxes, p.info.Name, c.appNum, p.info.Universe, p.info.BoundCPUs, p.shortMapping())
		return Joined, 0, nil
	case "get_maxes":
		p.answer(rank, "maxes rc=0 %s", maxes)
	case "get_my_kvsname":
		p.answer(rank, "my_kvsname rc=0 kvsname=%s", p.info.Name)
		return Foreign, 0, nil // Covey's has that from the answer to init.
	case "get_appnum":
		p.answer(rank, "appnum rc=0 appnum=%d", c.appNum)
	case "get_universe_size":
		p.answer(rank, "universe_size rc=0 size=%d", p.info.Universe)
	case "put":
		p.put(rank, f["key"], f["value"])
	case "get":
		err = p.get(rank, f["key"])
	case "publish_name", "lookup_name", "unpublish_name":
		p.tell(kindName, strconv.Itoa(rank), f["cmd"], f["service"], f["port"])
	case "barrier_in":
		err = p.enter(rank)
	case "finalize":
		p.answer(rank, "finalize_ack rc=0")
		return Finalized, 0, nil
	case "abort":
		return Aborted, f.exitCode(), nil
	default:
		err = fmt.Errorf("unknown PMI command %.40q", f["cmd"])
	}
	return None, 0, err
}

// shortMapping is a field for the answer to init, unless that could then be too
// long for another MPI's client.
func (p *Proxy) shortMapping() string {
	const room = 256
	if len(p.info.Mapping) <= room {
		return " mapping=" + p.info.Mapping
	}
	return ""
}

func (p *Proxy) put(rank int, key, value string) {
	if !p.ranks[rank].stored.take(key, value) {
		p.answer(rank, "put_result %s", tooMuch)
		return
	}
	if p.cache.put(key, value); p.cache.unsentSize >= bulkSize {
		p.tell(kindPut, p.cache.takeUnsent()...)
	}
	p.answer(rank, "put_result rc=0")
}

func (p *Proxy) get(rank int, key string) error {
	c := p.ranks[rank]
	if c.getting {
		return errors.New("it did not wait for the answer to a PMI get")
	}
	c.getting = true
	done := func(value string, found bool) {
		c.getting = false
		p.answer(rank, "get_result %s", result("value", value, found))
	}
	if key == mappingKey {
		done(p.info.Mapping, true)
	} else {
		p.cache.get(key, done)
	}
	return nil
}

func (p *Proxy) enter(rank int) error {
	c := p.ranks[rank]
	if c.waiting {
		return errors.New("it entered a PMI barrier twice")
	}
	if !c.gone {
		c.waiting, p.waiting = true, append(p.waiting, rank)
		p.fence()
	}
	return nil
}

// fence enters the server's fence, if no rank is missing.
func (p *Proxy) fence() {
	if !p.fencing && len(p.waiting) > 0 && len(p.waiting) == p.expected {
		p.fencing = true
		p.tell(kindFence, p.cache.takeUnsent()...)
	}
}

// JobOf returns the name of the job whose proxy a message from the server is for.
func JobOf(data []byte) string { return string(data[:max(slices.Index(data, '\n'), 0)]) }

// Receive handles a message from the server.
func (p *Proxy) Receive(data []byte) error {
	m, err := decode(data)
	if err != nil {
		return err
	}
	switch m.kind {
	case kindValues:
		p.cache.fill(m.words)
	case kindRelease:
		p.release(len(m.words) > 0)
	case kindReply, kindLeave:
		rank, err := strconv.Atoi(m.words[0])
		if err != nil || p.ranks[rank] == nil {
			return errMessage
		}
		if m.kind == kindReply {
			p.answer(rank, "%s", m.words[1])
		} else {
			p.leave(rank)
		}
	default:
		return errMessage
	}
	return nil
}

func (p *Proxy) release(changed bool) {
	p.cache.endFence(changed)
	for _, rank := range p.waiting {
		p.ranks[rank].waiting = false
		p.answer(rank, "barrier_out rc=0")
	}
	p.waiting, p.fencing = nil, false
}

func (p *Proxy) leave(rank int) {
	p.ranks[rank].gone, p.ranks[rank].waiting = true, false
	p.waiting = slices.DeleteFunc(p.waiting, func(other int) bool { return other == rank })
	p.expected--
	p.fence()
}
