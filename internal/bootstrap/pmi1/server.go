package pmi1

import (
	"slices"
	"strconv"
)

const (
	// maxPage is the size above which a host's values are sent only one by one.
	maxPage = 256 << 10
	// maxAnswer is the size from which the answer to a get takes no more pages.
	maxAnswer = 16 << 20
)

// A Server is the launcher's part of PMI, for any number of jobs. It hears only from each
// host's [Proxy]. It does no I/O, and is for one goroutine.
type Server struct {
	send  func(host int, data []byte)
	jobs  map[string]*Job
	names map[string]string
}

// NewServer returns a server whose messages reach each host's proxy through send, in order.
func NewServer(send func(host int, data []byte)) *Server {
	return &Server{send: send, jobs: map[string]*Job{}, names: map[string]string{}}
}

// A Job is the key-value space of one job, and the state of its fence. The values change only
// when a fence ends, which is what lets proxies keep them.
type Job struct {
	server *Server
	name   string
	ranks  []member
	hosts  map[int]*host
	values map[string]value
	staged []*page // for the end of this fence

	expected int     // hosts that a fence waits for
	waiting  []*host // those that have entered it
}

type member struct {
	host  *host
	names allowance
	gone  bool
}

type host struct {
	number, live int
	waiting      bool
}

type value struct {
	text string
	page *page
}

// A page is the values that came from one host in one message.
type page struct {
	pairs  []string // nil if it is too long to send, or out of date
	size   int
	askers map[*host]bool
}

// AddJob starts serving a job, given the host of each rank.
func (s *Server) AddJob(name string, hosts []int) *Job {
	j := &Job{server: s, name: name, ranks: make([]member, len(hosts)), hosts: map[int]*host{}, values: map[string]value{}}
	for rank, number := range hosts {
		if j.hosts[number] == nil {
			j.hosts[number] = &host{number: number}
		}
		j.ranks[rank].host = j.hosts[number]
		j.hosts[number].live++
	}
	j.expected, s.jobs[name] = len(j.hosts), j
	return j
}

// End forgets the job. The names that it has published stay.
func (j *Job) End() {
	delete(j.server.jobs, j.name)
	j.values, j.staged = nil, nil
}

// Receive handles a message from a host's proxy.
func (s *Server) Receive(from int, data []byte) error {
	m, err := decode(data)
	j := s.jobs[m.job]
	if err != nil || j == nil {
		return err
	}
	h := j.hosts[from]
	if h == nil {
		return errMessage
	}
	switch m.kind {
	case kindPut, kindFence:
		j.staged = append(j.staged, &page{pairs: m.words, size: len(data), askers: map[*host]bool{}})
		if m.kind == kindFence && h.live > 0 && !h.waiting {
			h.waiting, j.waiting = true, append(j.waiting, h)
			j.release()
		}
	case kindGet:
		j.send(h, kindValues, j.get(h, m.words)...)
	case kindName:
		rank, err := strconv.Atoi(m.words[0])
		if err != nil || uint(rank) >= uint(len(j.ranks)) {
			return errMessage
		}
		j.send(h, kindReply, m.words[0], s.serveName(&j.ranks[rank].names, m.words[1], m.words[2], m.words[3]))
	default:
		return errMessage
	}
	return nil
}

func (j *Job) send(to *host, kind string, words ...string) {
	j.server.send(to.number, message{j.name, kind, words}.encode())
}

// get returns those of the keys that exist, with their values. A host that wants a second
// value of a page gets all of it. One that only ever wants one, as when each host has a
// leader, is spared the rest.
func (j *Job) get(asker *host, keys []string) (pairs []string) {
	sent, size := map[*page]bool{}, 0
	for _, key := range keys {
		switch v, found := j.values[key]; {
		case !found || sent[v.page]:
		case v.page.askers[asker] && v.page.pairs != nil && size < maxAnswer:
			pairs, size, sent[v.page] = append(pairs, v.page.pairs...), size+v.page.size, true
		default:
			pairs, v.page.askers[asker] = append(pairs, key, v.text), true
		}
	}
	return pairs
}

// Leave stops fences from waiting for a rank.
func (j *Job) Leave(rank int) {
	m := &j.ranks[rank]
	if m.gone || j.values == nil {
		return
	}
	h := m.host
	m.gone = true
	j.send(h, kindLeave, strconv.Itoa(rank))
	if h.live--; h.live == 0 {
		j.waiting = slices.DeleteFunc(j.waiting, func(other *host) bool { return other == h })
		j.expected--
		j.release()
	}
}

func (j *Job) release() {
	if len(j.waiting) == 0 || len(j.waiting) < j.expected {
		return
	}
	var words []string
	if j.commit() {
		words = []string{"changed"}
	}
	for _, h := range j.waiting {
		h.waiting = false
		j.send(h, kindRelease, words...)
	}
	j.waiting = nil
}

// commit stores the staged values, and reports whether any has replaced another.
func (j *Job) commit() (replaced bool) {
	for _, p := range j.staged {
		for pair := range slices.Chunk(p.pairs, 2) {
			if old, found := j.values[pair[0]]; found {
				replaced, old.page.pairs = true, nil
			}
			j.values[pair[0]] = value{pair[1], p}
		}
		if p.size > maxPage {
			p.pairs = nil
		}
	}
	j.staged = nil
	return replaced
}

// serveName returns the answer to a request about a name.
func (s *Server) serveName(room *allowance, command, service, port string) string {
	old, published := s.names[service]
	switch {
	case command == "lookup_name":
		return "lookup_result " + result("port", old, published)
	case command == "unpublish_name":
		delete(s.names, service)
		room.free(service)
		return "unpublish_result " + result("port", old, published)
	case published:
		return "publish_result rc=1 msg=name_already_published"
	case !room.take(service, port):
		return "publish_result " + tooMuch
	}
	s.names[service] = port
	return "publish_result rc=0"
}

func result(field, value string, found bool) string {
	if !found {
		return "rc=-1 msg=not_found"
	}
	return "rc=0 " + field + "=" + value
}
