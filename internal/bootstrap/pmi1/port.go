package pmi1

import (
	"fmt"
	"net"
	"strconv"
	"time"
)

// SizeAtPort returns the size of the job of a launcher that listens at address, or
// 0 if it does not say. Covey joins no job that way: any user could connect, and
// forge the keys that ranks publish.
func SizeAtPort(address, id string) int {
	const timeout = 5 * time.Second
	conn, err := net.DialTimeout("tcp", address, timeout)
	if err != nil {
		return 0
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(timeout)) // TCP has deadlines
	fmt.Fprintf(conn, "cmd=initack pmiid=%s\n", id)
	size := 0
	for lines := Lines(conn, MaxRequest); lines.Scan(); {
		switch f, _ := parse(lines.Text()); {
		case f["cmd"] == "set" && f["size"] != "":
			size, _ = strconv.Atoi(f["size"])
			fmt.Fprintln(conn, "cmd=init pmi_version=1 pmi_subversion=1")
		case f["cmd"] == "response_to_init":
			fmt.Fprintln(conn, "cmd=finalize") // or it takes the closing for a crash
		case f["cmd"] == "finalize_ack":
			return size
		}
	}
	return size
}
