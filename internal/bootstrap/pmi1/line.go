// Package pmi1 speaks PMI-1, the protocol by which ranks find each other under
// Covey's launcher, Slurm, Hydra and Flux. A message is one line of key=value
// fields. [Client] is the rank's end. Under Covey's launcher the other end is its host's
// [Proxy], and the proxies share one [Server]. Under PMIx it is [Relay], in covey-helper.
package pmi1

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// Limits on what is read from the other end.
const (
	MaxRequest = 4 << 10 // bytes in a line from a rank
	MaxReply   = 1 << 20 // bytes in a line from a launcher
	MaxValue   = 1 << 20 // bytes in a value, which travels in pieces
	MaxSize    = 1 << 24 // ranks in a job
	maxFields  = 64
)

// fields is a parsed line.
type fields map[string]string

// parse splits a line into its fields, one of which must be cmd. Words with no
// "=" continue the value before them, as in some servers' error messages.
func parse(line string) (fields, error) {
	f := fields{}
	last, words := "", 0
	for word := range strings.FieldsSeq(line) {
		if words++; words > maxFields {
			return nil, fmt.Errorf("PMI line has more than %d fields", maxFields)
		}
		if key, value, ok := strings.Cut(word, "="); ok {
			f[key], last = value, key
		} else if last != "" {
			f[last] += " " + word
		}
	}
	if f["cmd"] == "" {
		return nil, fmt.Errorf("PMI line has no command: %.80q", line)
	}
	return f, nil
}

// failed reports whether a reply is a refusal. Hydra leaves rc out of some replies,
// and Slurm answers requests about names with info alone.
func (f fields) failed() bool {
	return f["rc"] != "" && f["rc"] != "0" || f["info"] != "" && f["info"] != "ok"
}

// notFound reports whether the reply to a question is a refusal with no other cause.
func (f fields) notFound() bool { return f.failed() && f["error"] == "" }

// exitCode returns the status that an abort asks for.
func (f fields) exitCode() int {
	code, err := strconv.Atoi(f["exitcode"])
	if err != nil {
		return 1
	}
	return code
}

// Lines returns a scanner that fails on a line of more than limit bytes.
func Lines(r io.Reader, limit int) *bufio.Scanner {
	s := bufio.NewScanner(r)
	s.Buffer(make([]byte, 512), limit)
	return s
}
