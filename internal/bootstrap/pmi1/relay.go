package pmi1

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/covey-mpi/covey/internal/bootstrap"
)

// relayPiece is how much of a value or a mapping goes in one reply.
const relayPiece = 64 << 10

// Relay serves one [Client] from a launcher of another kind, until the client hangs up.
// It calls connect at the client's first request, since a launcher counts a
// process that connects and then does not finalize as failed. The launcher gets the client's own
// keys and values, so the other ranks need no relay.
func Relay(conn io.ReadWriter, connect func() (bootstrap.Bootstrap, error)) error {
	r := relay{launcher: sync.OnceValues(connect), partial: map[string]string{}}
	var writing sync.Mutex
	lines := Lines(conn, MaxRequest)
	for lines.Scan() {
		request, err := parse(lines.Text())
		if err != nil {
			return err
		}
		if request["cmd"] == "abort" { // It must be done when the client has hung up.
			if launcher, err := r.launcher(); err == nil {
				launcher.Abort(request.exitCode())
			}
			continue
		}
		// Any request may block, and a get may overtake a fence.
		go func() {
			reply := r.answer(request)
			writing.Lock()
			defer writing.Unlock()
			_, _ = io.WriteString(conn, reply) // the reader sees the hang-up
		}()
	}
	return lines.Err()
}

type relay struct {
	launcher func() (bootstrap.Bootstrap, error)
	joined   atomic.Bool

	mu      sync.Mutex
	partial map[string]string // the pieces so far, by key
}

var replyNames = map[string]string{
	"init": "response_to_init", "put": "put_result", "get": "get_result", "barrier_in": "barrier_out", "finalize": "finalize_ack",
	"publish_name": "publish_result", "lookup_name": "lookup_result", "unpublish_name": "unpublish_result",
}

func (r *relay) answer(request fields) string {
	launcher, err := r.launcher()
	var results string
	if err == nil {
		results, err = r.perform(launcher, request)
	}
	switch command := request["cmd"]; {
	case err == nil:
		results = "rc=0 " + results
	case errors.Is(err, bootstrap.ErrNotFound) && (command == "get" || command == "lookup_name" || command == "unpublish_name"):
		results = result("", "", false)
	default:
		results = "rc=-1 error=" + escape(err.Error())
	}
	return "cmd=" + cmp.Or(replyNames[request["cmd"]], "unknown") + " " + results + "\n"
}

// perform returns the fields of a request's reply.
func (r *relay) perform(launcher bootstrap.Bootstrap, request fields) (string, error) {
	service, errService := unescape(request["service"])
	port, errPort := unescape(request["port"])
	if err := errors.Join(errService, errPort); err != nil {
		return "", err
	}
	switch request["cmd"] {
	case "init":
		if r.joined.Swap(true) { // All programs of a script inherit the connection.
			return "", bootstrap.ErrRankTaken
		}
		return introduce(launcher.Info()), nil
	case "put":
		return "", r.put(launcher, request["key"], request["value"])
	case "get":
		value, err := relayGet(launcher, request["key"])
		return "value=" + value, err
	case "barrier_in":
		return "", launcher.Fence()
	case "finalize":
		return "", launcher.Finalize()
	case "publish_name":
		return "", launcher.Publish(service, port)
	case "unpublish_name":
		return "", launcher.Unpublish(service)
	case "lookup_name":
		port, err := launcher.Lookup(service)
		return "port=" + escape(port), err
	}
	return "", fmt.Errorf("covey exec serves PMI only to Covey, which does not send %.40q", request["cmd"])
}

func introduce(info bootstrap.Info) string {
	reply := fmt.Sprintf("pmi_version=1 pmi_subversion=1 overlaps=1 %s kvsname=%s ranks=%d appnum=%d size=%d cpus=%d",
		maxes, strings.Join(strings.Fields(info.Job), "_"), info.Size, info.AppNum, info.UniverseSize, info.BoundCPUs)
	if info.FenceTimesOut {
		reply += " times_out=1"
	}
	return reply
}

func (r *relay) put(launcher bootstrap.Bootstrap, name, piece string) error {
	whole, _ := splitPieceKey(name)
	rank, key, ok := splitRankKey(whole)
	if !ok || rank != launcher.Info().Rank {
		return fmt.Errorf("the key %.80q is not one of this rank's", name)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	piece, more := strings.CutSuffix(piece, moreSuffix)
	if r.partial[key] += piece; more {
		return nil
	}
	defer delete(r.partial, key)
	value, err := unescape(r.partial[key])
	if err != nil {
		return err
	}
	return launcher.Put(key, []byte(value))
}

// relayGet returns a piece of a rank's value, or of the mapping.
func relayGet(launcher bootstrap.Bootstrap, name string) (string, error) {
	whole, index := splitPieceKey(name)
	text, err := fetch(launcher, whole)
	if err != nil {
		return "", err
	}
	if index > len(text)/relayPiece {
		return "", bootstrap.ErrNotFound
	}
	if text = text[index*relayPiece:]; len(text) > relayPiece {
		return text[:relayPiece] + moreSuffix, nil
	}
	return text, nil
}

func fetch(launcher bootstrap.Bootstrap, name string) (escaped string, err error) {
	if name == mappingKey {
		nodes, err := launcher.Nodes()
		if err != nil {
			return "", err
		}
		return FormatMapping(nodes), nil
	}
	rank, key, ok := splitRankKey(name)
	if !ok || rank >= launcher.Info().Size {
		return "", bootstrap.ErrNotFound
	}
	value, err := launcher.Get(rank, key)
	return escape(string(value)), err
}
