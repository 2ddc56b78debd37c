package pmi1

import (
	"errors"
	"fmt"
	"strconv"
)

// maxStored is how many bytes of keys, values and names one rank may leave with a [Server].
const maxStored = 16 << 20

// A Server is the launcher's end for any number of jobs. It does no I/O, and is
// for one goroutine. The zero value is ready.
type Server struct {
	names map[string]string
}

// A Job is the state of one job's ranks and its key-value space.
type Job struct {
	server   *Server
	name     string
	universe int
	reply    func(rank int, line string)
	values   map[string]string
	ranks    []member
	expected int // ranks that a barrier waits for
	waiting  int
}

type member struct {
	appNum, stored int
	waiting, gone  bool
}

// An Event is what a request means for the life of its rank.
type Event uint8

// The events.
const (
	None Event = iota
	Joined
	Finalized
	Aborted
)

// AddJob starts serving a job, given the node and the program number of each
// rank. Reply is called with each line for a rank, newline included.
func (s *Server) AddJob(name string, nodes, appNums []int, universe int, reply func(rank int, line string)) *Job {
	if s.names == nil {
		s.names = map[string]string{}
	}
	j := &Job{
		server: s, name: name, universe: universe, reply: reply, expected: len(nodes),
		values: map[string]string{mappingKey: formatMapping(nodes)},
		ranks:  make([]member, len(nodes)),
	}
	for rank, appNum := range appNums {
		j.ranks[rank].appNum = appNum
	}
	return j
}

// Handle answers one line from a rank. The code goes with [Aborted]. An error
// means that the rank does not speak the protocol and got no reply.
func (j *Job) Handle(rank int, line string) (event Event, code int, err error) {
	f, err := parse(line)
	if err != nil {
		return None, 0, err
	}
	const maxes = "kvsname_max=256 keylen_max=256 vallen_max=1024"
	m := &j.ranks[rank]
	answer := func(format string, args ...any) { j.reply(rank, fmt.Sprintf("cmd="+format+"\n", args...)) }
	switch f["cmd"] {
	case "init":
		if f["pmi_version"] != "1" {
			return None, 0, fmt.Errorf("it asks for PMI version %.20q, and only 1 is served", f["pmi_version"])
		}
		answer("response_to_init pmi_version=1 pmi_subversion=1 rc=0 overlaps=1 %s kvsname=%s appnum=%d size=%d%s",
			maxes, j.name, m.appNum, j.universe, j.shortMapping())
		return Joined, 0, nil
	case "get_maxes":
		answer("maxes rc=0 %s", maxes)
	case "get_my_kvsname":
		answer("my_kvsname rc=0 kvsname=%s", j.name)
	case "get_appnum":
		answer("appnum rc=0 appnum=%d", m.appNum)
	case "get_universe_size":
		answer("universe_size rc=0 size=%d", j.universe)
	case "put":
		answer("put_result %s", m.store(j.values, f["key"], f["value"]))
	case "get":
		answer("get_result %s", find(j.values, f["key"], "value"))
	case "publish_name":
		if _, taken := j.server.names[f["service"]]; taken {
			answer("publish_result rc=1 msg=name_already_published")
		} else {
			answer("publish_result %s", m.store(j.server.names, f["service"], f["port"]))
		}
	case "lookup_name":
		answer("lookup_result %s", find(j.server.names, f["service"], "port"))
	case "unpublish_name":
		answer("unpublish_result %s", find(j.server.names, f["service"], "port"))
		m.remove(j.server.names, f["service"])
	case "barrier_in":
		if m.waiting {
			return None, 0, errors.New("it entered a PMI barrier twice")
		}
		if !m.gone {
			m.waiting = true
			j.waiting++
			j.release()
		}
	case "finalize":
		answer("finalize_ack rc=0")
		return Finalized, 0, nil
	case "abort":
		if code, err = strconv.Atoi(f["exitcode"]); err != nil {
			code = 1
		}
		return Aborted, code, nil
	default:
		return None, 0, fmt.Errorf("unknown PMI command %.40q", f["cmd"])
	}
	return None, 0, nil
}

// shortMapping is a field for the answer to init, unless that could then be too
// long for another MPI's client.
func (j *Job) shortMapping() string {
	const room = 256
	if mapping := j.values[mappingKey]; len(mapping) <= room {
		return " mapping=" + mapping
	}
	return ""
}

// Leave stops barriers from waiting for a rank.
func (j *Job) Leave(rank int) {
	m := &j.ranks[rank]
	if m.gone {
		return
	}
	if m.waiting {
		j.waiting--
	}
	m.gone, m.waiting = true, false
	j.expected--
	j.release()
}

func (j *Job) release() {
	if j.waiting == 0 || j.waiting < j.expected {
		return
	}
	j.waiting = 0
	for rank := range j.ranks {
		if m := &j.ranks[rank]; m.waiting {
			m.waiting = false
			j.reply(rank, "cmd=barrier_out rc=0\n")
		}
	}
}

func (m *member) store(table map[string]string, key, value string) (result string) {
	if m.stored+len(key)+len(value) > maxStored {
		return "rc=-1 msg=too_much_stored"
	}
	m.remove(table, key)
	m.stored += len(key) + len(value)
	table[key] = value
	return "rc=0"
}

func (m *member) remove(table map[string]string, key string) {
	if value, ok := table[key]; ok {
		m.stored -= len(key) + len(value)
		delete(table, key)
	}
}

func find(table map[string]string, key, field string) (result string) {
	value, ok := table[key]
	if !ok {
		return "rc=-1 msg=not_found"
	}
	return "rc=0 " + field + "=" + value
}
