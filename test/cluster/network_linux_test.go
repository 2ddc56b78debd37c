package cluster

import (
	"fmt"
	"maps"
	"strings"
	"testing"
)

func TestOneHost(t *testing.T) {
	c := newCluster(t, 0)
	for options, want := range map[string]int{"": 0, "--tcp": 3} {
		job := c.launch("covey run -n 3 " + options + " exercise pairs pause")
		job.await("ready")
		if ports := c.login.listeners(); len(ports) != want {
			t.Errorf("with options %q the job listens on %v", options, ports)
		}
		if tables := strings.Join(c.login.proc("net/tcp6")[1:], ""); tables != "" {
			t.Errorf("with options %q it uses more than IPv4 loopback: %s", options, tables)
		}
		job.resume()
	}
}

// resume ends a job's pause, and expects it to succeed.
func (r *running) resume() {
	r.t.Helper()
	fmt.Fprintln(r.input)
	r.input.Close()
	if _, complaints, code := r.finish(); code != 0 {
		r.t.Errorf("exit code %d:\n%s", code, complaints)
	}
}

// The launcher takes its ranks for neighbours, and each enters another node's network.
func TestContainersFallBackToTCP(t *testing.T) {
	c := newCluster(t, 3)
	line := "covey run"
	for i, h := range c.nodes {
		line += fmt.Sprintf(" %s -n 2 nsenter --net=%s exercise bulk allreduce", ":"[:min(i, 1)], c.login.networkOf(h))
	}
	c.expectBulk(line, 1, 0)
}

func TestOneHostSpawnsOnAnother(t *testing.T) {
	c := newCluster(t, 2).startSSH()
	c.succeed("covey run -n 2 exercise spawn")
	c.succeed("covey run -H node2:2 exercise spawn")
	c.succeed("covey run -H node2,node1 exercise spawn")
}

func TestPortsBoundEveryListener(t *testing.T) {
	c := newCluster(t, 3).startSSH()
	job := c.launch(threeHosts + " --ports 20000-20001 exercise pause")
	job.await("ready")
	for _, h := range c.nodes {
		if ports := h.listeners(); !maps.Equal(ports, map[int]bool{22: true, 20000: true, 20001: true}) {
			t.Errorf("%s listens on %v", h.name, ports)
		}
	}
	job.resume()
	c.launch(threeHosts+" --ports 20000 exercise ring").expectFailure("--ports 20000-20000", "in use")
}

func TestInterfaces(t *testing.T) {
	c := newCluster(t, 2).startSSH()
	const twoHosts = "covey run -H node1,node2 "
	a, b := c.nodes[0], c.nodes[1]
	c.cable(a, "fast0", b, "fast0")
	for _, h := range c.nodes {
		h.ip("link set fast0 up", fmt.Sprintf("address add fd00:77::%d/64 dev fast0 nodad", h.index))
	}

	t.Run("IPv6 alone", func(t *testing.T) {
		c.within(t).expectBulk(twoHosts+"--iface fast0 exercise bulk", 0, 0)
		if sent := a.sent("fast0"); sent < 4<<20 {
			t.Errorf("fast0 carried %d bytes", sent)
		}
	})
	t.Run("unknown", func(t *testing.T) {
		c.within(t).launch(twoHosts+"--iface ib0 exercise ring").expectFailure("ib0", "eth0")
	})
	t.Run("duplicate alone", func(t *testing.T) {
		// With one port, each rank finds itself at the other's address.
		c.within(t).launch(twoHosts + "--iface docker0 --ports 20000 exercise ring").
			expectFailure("172.17.0.1:20000: another process answered")
	})

	need(t, "nft")
	drop := func(iface string) {
		for _, h := range c.nodes {
			h.filter("iifname " + iface + " tcp dport 20000 drop")
		}
	}
	drop("eth0")
	c.expectBulk(twoHosts+"--ports 20000 exercise bulk", 0, 0)
	drop("fast0")
	c.launch(twoHosts+"--ports 20000 exercise ring").
		expectFailure("10.77.0.3:20000: i/o timeout", "[fd00:77::2]:20000: i/o timeout", "172.17.0.1:20000")
	c.expectNothingLeft()
}

// filter adds a rule for the packets that reach h.
func (h *host) filter(rule string) {
	h.run("nft", "add table inet test; add chain inet test in { type filter hook input priority 0; }; add rule inet test in "+rule)
}
