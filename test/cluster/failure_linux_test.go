package cluster

import (
	"fmt"
	"strings"
	"testing"
)

func TestALostHostIsNamed(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*host){
		"crash": (*host).crash,
		"cut":   func(h *host) { h.login.ip("link set " + h.name + " nomaster") },
	} {
		for _, oob := range []string{"stream", "udp"} {
			t.Run(name+"/"+oob, func(t *testing.T) {
				c := newCluster(t, 3).startSSH()
				job := c.launch(threeHosts + " --oob " + oob + " exercise spin")
				job.await("ready")
				lose(c.nodes[1])
				job.expectFailure("host node2")
				c.expectNothingLeft()
			})
		}
	}
}

func TestRanksEndWithTheirLauncher(t *testing.T) {
	c := newCluster(t, 3).startSSH()
	job := c.launch(threeHosts + " exercise spin")
	job.await("ready")
	c.login.crash()
	job.finish()
	c.expectNothingLeft()
}

func TestDatagramsSurviveLoss(t *testing.T) {
	need(t, "nft")
	c := newCluster(t, 3).startSSH()
	for _, h := range append(c.nodes[:3:3], c.login) {
		h.filter("meta l4proto udp numgen random mod 100 < 20 counter drop")
	}
	output, complaints, code := c.launch(threeHosts + " --oob udp exercise chatter exit7").finish()
	if code != 7 {
		t.Errorf("exit code %d:\n%s", code, complaints)
	}
	var next [6]int
	for line := range strings.Lines(output) {
		var rank, number int
		if _, err := fmt.Sscan(line, &rank, &number); err != nil || number != next[rank] {
			t.Fatalf("after %v lines came %q", next, line)
		}
		next[rank]++
	}
	if next != [6]int{2000, 2000, 2000, 2000, 2000, 2000} {
		t.Errorf("lines of each rank: %v", next)
	}
	if rules := c.login.run("nft", "list", "ruleset"); strings.Contains(rules, "packets 0 ") {
		t.Errorf("nothing was dropped:\n%s", rules)
	}
}
