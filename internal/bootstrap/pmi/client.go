package pmi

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

	"github.com/covey-mpi/covey/internal/bootstrap/inherit"
	"github.com/covey-mpi/covey/internal/bootstrap/seal"
)

// ErrNotFound is the error for a key or service name that nobody has published.
var ErrNotFound = errors.New("not found")

// Slurm loses a request of more than 1,024 bytes, whatever it announces.
const portableRequest = 1000

// Values travel URL-escaped, so these marks cannot be part of one.
const (
	markMore  = "!" // another piece follows
	markEmpty = "$" // servers mishandle "value="
)

func escape(value string) string { return cmp.Or(url.QueryEscape(value), markEmpty) }

func unescape(text string) (string, error) {
	return url.QueryUnescape(strings.TrimSuffix(text, markEmpty))
}

// A Client is a rank's connection to its launcher. It is safe from many
// goroutines. Under Covey's launcher, requests are answered while another
// goroutine is inside [Client.Barrier]. Slurm allows one request at a time, so
// under any other launcher they wait until that Barrier returns: if Overlaps is
// false, first Get whatever other ranks need of this one to reach the barrier.
type Client struct {
	Rank, Size   int
	AppNum       int    // which program of the command line this is; 0 if unknown
	UniverseSize int    // how many ranks the hosts have room for; Size if unknown
	Job          string // the name of the job's key-value space
	Overlaps     bool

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
// nil if there is none that speaks PMI-1. It can be called only once. A caller
// that is tied to its thread, as one from C is, does best to wait in the kernel.
func FromEnv(tied bool) (*Client, error) {
	conn, err := inherit.Socket("PMI_FD", !tied)
	if conn == nil || err != nil {
		return nil, err
	}
	rank, rankErr := strconv.Atoi(os.Getenv("PMI_RANK"))
	size, sizeErr := strconv.Atoi(os.Getenv("PMI_SIZE"))
	if rankErr != nil || sizeErr != nil || rank < 0 || rank >= size || size > MaxSize {
		return nil, fmt.Errorf("PMI_RANK=%q and PMI_SIZE=%q do not name a rank of a job", os.Getenv("PMI_RANK"), os.Getenv("PMI_SIZE"))
	}
	c, err := newClient(conn, rank, size)
	if err == nil && c.Job == os.Getenv("SLURM_JOB_ID")+"."+os.Getenv("SLURM_STEP_ID") { // Slurm itself serves it
		err = c.sealNames()
	}
	return c, err
}

// newClient joins the job served at the other end of conn.
func newClient(conn io.ReadWriteCloser, rank, size int) (*Client, error) {
	c := &Client{Rank: rank, Size: size, conn: conn, lines: Lines(conn, MaxReply), replies: map[bool]fields{}}
	c.arrived.L = &c.mu
	facts, err := c.call("init", "pmi_version=1", "pmi_subversion=1")
	if err != nil {
		return nil, err
	}
	// Covey's launcher says everything at once, which saves five round trips.
	if c.Overlaps = facts["overlaps"] == "1"; !c.Overlaps {
		for _, command := range []string{"get_maxes", "get_my_kvsname", "get_appnum", "get_universe_size"} {
			reply, err := c.call(command)
			if err != nil {
				return nil, err
			}
			maps.Copy(facts, reply)
		}
	}
	number := func(key string) int {
		n, _ := strconv.Atoi(facts[key]) // 0 stands for unknown
		return n
	}
	c.Job, c.AppNum, c.UniverseSize = facts["kvsname"], max(number("appnum"), 0), max(number("size"), size)
	c.maxKey, c.maxValue = number("keylen_max")-1, number("vallen_max")-1
	c.mapping = facts["mapping"]
	return c, nil
}

// Put publishes a value of any bytes, up to [MaxValue], for other ranks to Get
// after the next Barrier. A key is put once, and is a short word with no "=".
func (c *Client) Put(key, value string) error {
	if len(value) > MaxValue {
		return fmt.Errorf("PMI put of %s: %d bytes exceed the limit of %d", key, len(value), MaxValue)
	}
	rest := escape(value)
	for i := 0; rest != ""; i++ {
		name := pieceKey(key, i)
		room := min(c.maxValue, portableRequest-len("cmd=put kvsname= key= value=\n")-len(c.Job)-len(name)) - len(markMore)
		if len(name) > c.maxKey || room < 1 || strings.ContainsAny(name, " =\n") {
			return fmt.Errorf("PMI put: the launcher cannot store the key %q", name)
		}
		piece := rest[:min(room, len(rest))]
		if rest = rest[len(piece):]; rest != "" {
			piece += markMore
		}
		if _, err := c.call("put", "kvsname="+c.Job, "key="+name, "value="+piece); err != nil {
			return err
		}
	}
	return nil
}

// Get returns what a rank of this job Put, or the launcher's own value for key.
func (c *Client) Get(key string) (string, error) {
	var escaped strings.Builder
	for i := 0; i <= MaxValue && escaped.Len() <= 3*MaxValue; i++ {
		reply, err := c.call("get", "kvsname="+c.Job, "key="+pieceKey(key, i))
		if reply.failed() {
			err = ErrNotFound
		}
		if err != nil {
			return "", fmt.Errorf("PMI key %s: %w", key, err)
		}
		piece, more := strings.CutSuffix(reply["value"], markMore)
		escaped.WriteString(piece)
		if !more {
			return unescape(escaped.String())
		}
	}
	return "", fmt.Errorf("PMI key %s: the value exceeds %d bytes", key, MaxValue)
}

func pieceKey(key string, i int) string {
	if i == 0 {
		return key
	}
	return key + "~" + strconv.Itoa(i)
}

// Nodes returns the host number of each rank, from the launcher's process mapping.
func (c *Client) Nodes() ([]int, error) {
	if c.mapping != "" {
		return parseMapping(c.mapping, c.Size)
	}
	mapping, err := c.Get(mappingKey)
	if err == nil && mapping == "" {
		err = ErrNotFound // Hydra's way to say that it has none
	}
	if err != nil {
		return nil, err
	}
	return parseMapping(mapping, c.Size)
}

// Barrier returns when every rank has called it. Under --survive, dead ranks are left out.
func (c *Client) Barrier() error {
	turn := &c.request
	if c.Overlaps {
		turn = &c.barrier
	}
	_, err := c.exchange(turn, "barrier_in")
	return err
}

// Finalize tells the launcher that this rank may now exit, and disconnects.
func (c *Client) Finalize() error {
	_, err := c.call("finalize")
	return errors.Join(err, c.conn.Close())
}

// Abort asks the launcher to end the job with an exit code. It waits for no
// other request, and gives the launcher a moment to act. The caller then exits.
func (c *Client) Abort(code int) {
	if _, err := fmt.Fprintf(c.conn, abortFormat, code); err == nil {
		time.Sleep(200 * time.Millisecond)
	}
}

const abortFormat = "cmd=abort exitcode=%d\n"

// AbortRequest returns where and how, as a format for the code, C can ask for an abort
// when Go is in no state to run. The client must come from [FromEnv] and be tied.
func (c *Client) AbortRequest() (fd int, format string) {
	return int(c.conn.(*os.File).Fd()), abortFormat
}

func (c *Client) call(command string, args ...string) (fields, error) {
	return c.exchange(&c.request, command, args...)
}

// exchange sends a request when it is its turn. A refusal is an error beside the reply.
func (c *Client) exchange(turn *sync.Mutex, command string, args ...string) (fields, error) {
	line := strings.Join(append([]string{"cmd=" + command}, args...), " ") + "\n"
	limit := portableRequest
	if c.Overlaps {
		limit = MaxRequest
	}
	if len(line) > limit {
		return nil, fmt.Errorf("PMI %s: %d bytes exceed the launcher's limit of %d", command, len(line), limit)
	}
	turn.Lock()
	defer turn.Unlock()
	if _, err := io.WriteString(c.conn, line); err != nil {
		return nil, fmt.Errorf("PMI %s: lost the launcher: %w", command, err)
	}
	reply, err := c.await(command == "barrier_in")
	if err != nil {
		return nil, fmt.Errorf("PMI %s: lost the launcher: %w", command, err)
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
