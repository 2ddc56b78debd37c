package tree

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// sendMark is the shell's request for the next file.
const sendMark = "covey-send"

// slowestCopy, in bytes a second, sets how long a copy may take.
const slowestCopy = 100 << 10

// startAgent has the shell run the agent, after taking copies of the files to
// ship. The script is one line, and nothing follows it until the shell asks, so
// a shell that reads ahead swallows nothing.
func (r *Router) startAgent(s *session) error {
	script, files, err := r.script(s)
	defer func() {
		for _, f := range files {
			f.Close()
		}
	}()
	if err != nil {
		return err
	}
	if _, err := io.WriteString(s, script+"\n"); err != nil {
		return err
	}
	for _, f := range files {
		if err := s.await(sendMark); err != nil {
			return err
		}
		if _, err := io.Copy(s, f); err != nil {
			return err
		}
	}
	return s.await(greeting)
}

func (r *Router) script(s *session) (script string, files []*os.File, err error) {
	agent := quote(r.config.Agent)
	if len(r.config.Ship) == 0 {
		const missing = `echo %s is not on this host: install it there, or pass --ship >&2`
		return fmt.Sprintf("[ -x %s ] || { "+missing+"; exit 127; }; exec %[1]s %[3]s", agent, agent, AgentFlag), nil, s.allow(connectTime)
	}
	// The shell stays, to remove the copies however the agent ends.
	script = `d=$(mktemp -d "${TMPDIR:-/tmp}/covey.XXXXXX") || exit; trap 'rm -rf "$d"' EXIT; trap exit HUP INT TERM PIPE; `
	var total int64
	for i, path := range r.config.Ship {
		f, err := os.Open(r.Locate(path))
		if err != nil {
			return "", files, err
		}
		files = append(files, f)
		info, err := f.Stat()
		if err != nil {
			return "", files, err
		}
		total += info.Size()
		copied := `"$d"/` + quote(copyName(i, path))
		script += fmt.Sprintf(`mkdir "$d"/%d && echo %s && head -c %d >%s && chmod 700 %[4]s && `, i, sendMark, info.Size(), copied)
		if path == r.config.Agent {
			agent = copied
		}
	}
	return script + agent + " " + AgentFlag + ` "$d"; exit`, files, s.allow(connectTime + time.Duration(total/slowestCopy)*time.Second)
}

// Locate returns where this host has the launcher's file at path.
func (r *Router) Locate(path string) string {
	if i := slices.Index(r.config.Ship, path); i >= 0 && r.shipped != "" {
		return filepath.Join(r.shipped, copyName(i, path))
	}
	return path
}

// Shipped reports whether this host works from copies, and so may lack the launcher's directories.
func (r *Router) Shipped() bool { return r.shipped != "" }

func copyName(i int, path string) string { return strconv.Itoa(i) + "/" + filepath.Base(path) }

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
