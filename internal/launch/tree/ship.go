package tree

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// sendRequest is the shell's request for the agent's executable.
const sendRequest = "covey-send"

// slowestCopy, in bytes a second, sets how long a copy may take.
const slowestCopy = 100 << 10

// shipScript receives a copy of the agent and execs it, since a batch system signals the
// process that it started. The agent then removes the directory. Without execfail, bash would
// skip the trap if the copy cannot run.
const shipScript = `d=$(mktemp -d "${TMPDIR:-/tmp}/covey.XXXXXX") || exit; trap 'rm -rf "$d"' EXIT; trap exit HUP INT TERM PIPE; ` +
	`shopt -s execfail 2>/dev/null; a="$d"/%s; mkdir "${a%%/*}" && echo %s && head -c %d >"$a" && chmod 700 "$a" && exec "$a" %s "$d"; exit`

// IsShippedTo reports whether this process is a copy that shipScript has put in dir.
func IsShippedTo(dir string) bool {
	return strings.HasPrefix(filepath.Base(dir), "covey.") && strings.HasPrefix(os.Args[0], dir+"/")
}

const runScript = `[ -x %s ] || { echo %[1]s is not on this host: install it there, or pass --ship >&2; exit 127; }; exec %[1]s %s`

// shipSizes returns the size of each file to ship, and how long a host may take to start with them.
func (r *Router) shipSizes() (sizes []int64, limit time.Duration, err error) {
	var total int64
	for _, path := range r.Config.Ship {
		info, err := os.Stat(r.Locate(path))
		if err != nil {
			return nil, 0, err
		}
		sizes, total = append(sizes, info.Size()), total+info.Size()
	}
	return sizes, connectTime + time.Duration(total/slowestCopy)*time.Second, nil
}

// startAgent has the shell run the agent. The script is one line, and nothing
// follows it until the shell asks, so a shell that reads ahead swallows nothing.
func (r *Router) startAgent(s *session, sizes []int64) error {
	agent := r.Config.Agent
	i := slices.Index(r.Config.Ship, agent)
	script := fmt.Sprintf(runScript, quote(agent), AgentFlag)
	if i >= 0 {
		script = fmt.Sprintf(shipScript, quote(copyName(i, agent)), sendRequest, sizes[i], AgentFlag)
	}
	if _, err := io.WriteString(s, script+"\n"); err != nil {
		return err
	}
	if i >= 0 {
		if err := s.await(sendRequest); err != nil {
			return err
		}
		if err := sendFile(s, r.Locate(agent), sizes[i]); err != nil {
			return err
		}
	}
	return s.await(greeting)
}

// shipPrograms calls transfer with this host's path and the size of each shipped
// file but the agent. These cross once the link is encrypted.
func (r *Router) shipPrograms(stream io.ReadWriter, sizes []int64, transfer func(io.ReadWriter, string, int64) error) error {
	if len(sizes) != len(r.Config.Ship) {
		return errors.New("the launcher did not give the sizes of its files")
	}
	for i, path := range r.Config.Ship {
		if path == r.Config.Agent {
			continue
		}
		if err := transfer(stream, r.Locate(path), sizes[i]); err != nil {
			return err
		}
	}
	return nil
}

func sendFile(stream io.ReadWriter, path string, size int64) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.CopyN(stream, f, size)
	return err
}

func receiveFile(stream io.ReadWriter, path string, size int64) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.CopyN(f, stream, size)
	return errors.Join(err, f.Close())
}

// Locate returns where this host has the launcher's file at path.
func (r *Router) Locate(path string) string {
	i, found := slices.BinarySearch(r.Config.Ship, path)
	if r.shipped == "" || !found && r.Config.Links[path] == "" {
		return path
	}
	// The agent finds this folder beside its own, as in an installation.
	if name, isLibrary := strings.CutPrefix(path, r.Config.Lib+"/"); isLibrary && r.Config.Lib != "" && path != r.Config.Agent {
		return filepath.Join(r.shipped, "lib", name)
	}
	return filepath.Join(r.shipped, copyName(i, path))
}

// makeLinks completes this host's copies.
func (r *Router) makeLinks() error {
	for path, target := range r.Config.Links {
		if err := os.Symlink(target, r.Locate(path)); err != nil {
			return err
		}
	}
	return nil
}

// Shipped reports whether this host works from copies, and so may lack the launcher's directories.
func (r *Router) Shipped() bool { return r.shipped != "" }

func copyName(i int, path string) string { return strconv.Itoa(i) + "/" + filepath.Base(path) }

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
