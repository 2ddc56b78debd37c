package pmi1

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/covey-mpi/covey/internal/bootstrap"
	"github.com/covey-mpi/covey/internal/bootstrap/inherit"
	"github.com/covey-mpi/covey/internal/bootstrap/seal"
)

// Slurm loses a request of more than 1,024 bytes, whatever it announces.
const portableRequest = 1000

// Values travel URL-escaped, so neither of these can be part of one.
const (
	moreSuffix = "!" // another piece follows
	emptyValue = "$" // servers mishandle "value="
)

func escape(value string) string { return cmp.Or(url.QueryEscape(value), emptyValue) }

func unescape(text string) (string, error) {
	return url.QueryUnescape(strings.TrimSuffix(text, emptyValue))
}

// A Client is the [bootstrap.Bootstrap] of PMI-1. Covey's launcher answers requests
// during a fence. Slurm takes one at a time, so the client assumes that of all others.
type Client struct {
	info bootstrap.Info // its Job is the name of the key-value space
	// foreign says that the launcher is not Covey's, and lacks its extensions.
	foreign bool

	conn             io.ReadWriteCloser
	lines            *bufio.Scanner
	maxKey, maxValue int
	mapping          string    // if the launcher gave it unasked
	key              *seal.Key // nil unless names are sealed

	request, barrier sync.Mutex // one of each is outstanding at a time

	mu      sync.Mutex
	arrived sync.Cond
	reading bool
	replies map[bool]fields // by whether the reply is a barrier's
	err     error
}

// FromEnv connects to the launcher that started this process. It returns nil,
// nil if there is none that speaks PMI-1. It can be called only once.
// With blocking set, calls wait in the kernel and not in Go's netpoller.
func FromEnv(blocking bool) (*Client, error) {
	conn, err := inherit.Socket("PMI_FD", !blocking)
	if conn == nil || err != nil {
		return nil, err
	}
	rank, rankErr := strconv.Atoi(os.Getenv("PMI_RANK"))
	if os.Getenv("PMI_SIZE") == "" && os.Getenv("PMIX_RANK") != "" && rankErr == nil { // a Relay will say the size
		return NewClient(conn, rank, 0)
	}
	size, sizeErr := strconv.Atoi(os.Getenv("PMI_SIZE"))
	if rankErr != nil || sizeErr != nil || rank < 0 || rank >= size || size > MaxSize {
		return nil, fmt.Errorf("PMI_RANK=%q and PMI_SIZE=%q do not name a rank of a job", os.Getenv("PMI_RANK"), os.Getenv("PMI_SIZE"))
	}
	c, err := NewClient(conn, rank, size)
	if err == nil && c.info.Job == os.Getenv("SLURM_JOB_ID")+"."+os.Getenv("SLURM_STEP_ID") { // Slurm itself serves it
		err = c.sealNames()
	}
	return c, err
}

// NewClient joins the job served at the other end of conn. The size is 0 if that is a [Relay].
func NewClient(conn io.ReadWriteCloser, rank, size int) (*Client, error) {
	c := &Client{conn: conn, lines: Lines(conn, MaxReply), replies: map[bool]fields{}}
	c.arrived.L = &c.mu
	attrs, err := c.call("init", "pmi_version=1", "pmi_subversion=1")
	if err != nil {
		return nil, err
	}
	// Covey's launcher says everything at once, which saves five round trips.
	if c.foreign = attrs["overlaps"] != "1"; c.foreign {
		for _, command := range []string{"get_maxes", "get_my_kvsname", "get_appnum", "get_universe_size"} {
			reply, err := c.call(command)
			if err != nil {
				return nil, err
			}
			maps.Copy(attrs, reply)
		}
	}
	number := func(key string) int {
		n, _ := strconv.Atoi(attrs[key]) // 0 stands for unknown
		return n
	}
	if size = cmp.Or(size, number("ranks")); rank < 0 || rank >= size {
		return nil, fmt.Errorf("PMI init: a job of %d has no rank %d", size, rank)
	}
	c.info = bootstrap.Info{
		Job: attrs["kvsname"], Rank: rank, Size: size,
		AppNum: max(number("appnum"), 0), UniverseSize: max(number("size"), size),
		BoundCPUs: max(number("cpus"), 0), FenceBlocksGet: c.foreign, FenceTimesOut: attrs["times_out"] == "1",
	}
	c.maxKey, c.maxValue = number("keylen_max")-1, number("vallen_max")-1
	c.mapping = attrs["mapping"]
	return c, nil
}

// Info implements [bootstrap.Bootstrap].
func (c *Client) Info() bootstrap.Info { return c.info }

// Put implements [bootstrap.Bootstrap]. A value of up to [MaxValue] bytes is split
// into pieces that fit the launcher's limits.
func (c *Client) Put(key string, value []byte) error {
	key = rankKey(c.info.Rank, key)
	if len(value) > MaxValue {
		return fmt.Errorf("PMI put of %s: %d bytes exceed the limit of %d", key, len(value), MaxValue)
	}
	rest := escape(string(value))
	for i := 0; rest != ""; i++ {
		name := pieceKey(key, i)
		room := min(c.maxValue, portableRequest-len("cmd=put kvsname= key= value=\n")-len(c.info.Job)-len(name)) - len(moreSuffix)
		if len(name) > c.maxKey || room < 1 || strings.ContainsAny(name, " =\n") {
			return fmt.Errorf("PMI put: the launcher cannot store the key %q", name)
		}
		piece := rest[:min(room, len(rest))]
		if rest = rest[len(piece):]; rest != "" {
			piece += moreSuffix
		}
		if _, err := c.call("put", "kvsname="+c.info.Job, "key="+name, "value="+piece); err != nil {
			return err
		}
	}
	return nil
}

// Get implements [bootstrap.Bootstrap].
func (c *Client) Get(rank int, key string) ([]byte, error) {
	value, err := c.get(rankKey(rank, key))
	return []byte(value), err
}

func (c *Client) get(key string) (string, error) {
	var escaped strings.Builder
	for i := 0; i <= MaxValue && escaped.Len() <= 3*MaxValue; i++ {
		reply, err := c.call("get", "kvsname="+c.info.Job, "key="+pieceKey(key, i))
		if reply.notFound() {
			err = bootstrap.ErrNotFound
		}
		if err != nil {
			return "", fmt.Errorf("PMI key %s: %w", key, err)
		}
		piece, more := strings.CutSuffix(reply["value"], moreSuffix)
		escaped.WriteString(piece)
		if !more {
			return unescape(escaped.String())
		}
	}
	return "", fmt.Errorf("PMI key %s: the value exceeds %d bytes", key, MaxValue)
}

// Nodes implements [bootstrap.Bootstrap], from the launcher's process mapping.
func (c *Client) Nodes() (*bootstrap.Mapping, error) {
	if c.mapping != "" {
		return ParseMapping(c.mapping, c.info.Size)
	}
	mapping, err := c.get(mappingKey)
	if err == nil && mapping == "" {
		err = bootstrap.ErrNotFound // Hydra's way to say that it has none
	}
	if err != nil {
		return nil, err
	}
	return ParseMapping(mapping, c.info.Size)
}

// Fence implements [bootstrap.Bootstrap].
func (c *Client) Fence() error {
	lock := &c.request
	if !c.foreign {
		lock = &c.barrier
	}
	_, err := c.exchange(lock, "barrier_in")
	return err
}

// Finalize implements [bootstrap.Bootstrap].
func (c *Client) Finalize() error {
	_, err := c.call("finalize")
	return errors.Join(err, c.conn.Close())
}

// Abort implements [bootstrap.Bootstrap]. It gives the launcher a moment to act, so that
// the job's exit status is this one.
func (c *Client) Abort(code int) {
	if _, err := fmt.Fprintf(c.conn, abortFormat, code); err == nil {
		time.Sleep(200 * time.Millisecond)
	}
}

const abortFormat = "cmd=abort exitcode=%d\n"

// AbortRequest implements [bootstrap.RawAborter]. The client must come from [FromEnv] and be blocking.
func (c *Client) AbortRequest() (fd int, format string) {
	return int(c.conn.(*os.File).Fd()), abortFormat
}

func (c *Client) call(command string, args ...string) (fields, error) {
	return c.exchange(&c.request, command, args...)
}

// exchange sends a request and awaits its reply, holding lock. A refusal returns both the
// reply and an error.
func (c *Client) exchange(lock *sync.Mutex, command string, args ...string) (fields, error) {
	line := strings.Join(append([]string{"cmd=" + command}, args...), " ") + "\n"
	limit := portableRequest
	if !c.foreign {
		limit = MaxRequest
	}
	if len(line) > limit {
		return nil, fmt.Errorf("PMI %s: %d bytes exceed the launcher's limit of %d", command, len(line), limit)
	}
	lock.Lock()
	defer lock.Unlock()
	if _, err := io.WriteString(c.conn, line); err != nil {
		return nil, fmt.Errorf("PMI %s: lost the launcher: %w", command, err)
	}
	reply, err := c.await(command == "barrier_in")
	if err != nil {
		return nil, fmt.Errorf("PMI %s: lost the launcher: %w", command, err)
	}
	if cause, err := unescape(reply["error"]); cause != "" && err == nil { // from a Relay
		return reply, errors.New(cause)
	}
	if reply.failed() {
		return reply, fmt.Errorf("PMI %s: the launcher refused: %s", command, cmp.Or(reply["msg"], reply["info"], "rc="+reply["rc"]))
	}
	return reply, nil
}

// await returns the next reply of its kind. Whichever waiter comes first reads for both.
func (c *Client) await(barrier bool) (fields, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.replies[barrier] == nil {
		if c.err != nil {
			return nil, c.err
		}
		if c.reading {
			c.arrived.Wait()
			continue
		}
		c.reading = true
		c.mu.Unlock()
		reply, err := c.read()
		c.mu.Lock()
		c.reading, c.err = false, err
		if err == nil {
			c.replies[reply["cmd"] == "barrier_out"] = reply
		}
		c.arrived.Broadcast()
	}
	defer delete(c.replies, barrier)
	return c.replies[barrier], nil
}

func (c *Client) read() (fields, error) {
	if !c.lines.Scan() {
		return nil, cmp.Or(c.lines.Err(), io.EOF)
	}
	return parse(c.lines.Text())
}
