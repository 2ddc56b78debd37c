package pmi1

import (
	"errors"
	"strings"
)

// A message passes between a [Proxy] and the [Server]. It travels as words with a newline
// between them, which no key or value can hold.
type message struct {
	job, kind string
	words     []string
}

// The kinds of message, and their words.
const (
	kindPut     = "put"     // to the server: keys and values, for the next fence
	kindFence   = "fence"   // the same, and all live ranks of the host have entered it
	kindGet     = "get"     // to the server: keys
	kindName    = "name"    // to the server: rank, command, service, port
	kindRelease = "release" // to a proxy: the fence is over; a word if it has changed a value
	kindValues  = "values"  // to a proxy: the keys of a get that exist, and others, with their values
	kindReply   = "reply"   // to a proxy: rank, and the line that answers its request about a name
	kindLeave   = "leave"   // to a proxy: a rank that fences no longer wait for
)

var errMessage = errors.New("a PMI message between the launcher and an agent is garbled")

func (m message) encode() []byte {
	return []byte(strings.Join(append([]string{m.job, m.kind}, m.words...), "\n"))
}

func decode(data []byte) (message, error) {
	words := strings.Split(string(data), "\n")
	if len(words) < 2 {
		return message{}, errMessage
	}
	m := message{words[0], words[1], words[2:]}
	var valid bool
	switch m.kind {
	case kindPut, kindFence, kindValues:
		valid = len(m.words)%2 == 0
	case kindGet, kindRelease:
		valid = true
	case kindName:
		valid = len(m.words) == 4
	case kindReply:
		valid = len(m.words) == 2
	case kindLeave:
		valid = len(m.words) == 1
	}
	if !valid {
		return message{}, errMessage
	}
	return m, nil
}
