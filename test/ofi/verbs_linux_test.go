package ofi

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/test/guest"
)

const softRoCE = `ip link add d0 type dummy; ip address add 10.9.0.1/24 dev d0; ip link set d0 up
rdma link add rxe0 type rxe netdev d0`

// A guest's root may pin any amount, so the test of a low limit gives up that right.
func pinningAtMost(mebibytes int) string {
	return fmt.Sprintf("ulimit -l %d; setpriv --bounding-set -ipc_lock ", mebibytes<<10)
}

func TestOnSoftRoCE(t *testing.T) {
	const bin = guest.Bin + "/bin"
	var other []string
	if *otherLibrary != "" {
		other = []string{"-libfabric", *otherLibrary}
	}
	guest.Run(t, guest.Machine{
		Modules:  []string{"rdma_rxe", "rdma_ucm", "ib_uverbs", "crc32_generic", "dummy"},
		Programs: []string{"rdma", "ip", "setpriv"},
		Flags:    other,
		Build: func(dir string) {
			need(t)
			install(t, dir)
		},
	}, func() {
		run(t, bin, softRoCE)
		if err := unix.Setrlimit(unix.RLIMIT_MEMLOCK, &unix.Rlimit{Cur: unix.RLIM_INFINITY, Max: unix.RLIM_INFINITY}); err != nil {
			t.Fatal(err)
		}
		for _, provider := range []string{"verbs;ofi_rxm", "verbs;ofi_rxd"} {
			t.Run(provider, func(t *testing.T) {
				for _, library := range libraries() {
					network{bin, library, provider}.checkNoCopies(t)
				}
				network{bin, libraries()[0], provider}.checkTraffic(t)
			})
		}
		n := network{bin, libraries()[len(libraries())-1], "verbs;ofi_rxm"}
		t.Run("remapping", n.checkRemapping)
		t.Run("locks", func(t *testing.T) {
			all := countsIn(t, run(t, bin, n.command(2, "--verbose exercise windows")), 2)
			if all[0].atomics+all[1].atomics == 0 || all[0].staged+all[1].staged == 0 {
				t.Errorf("the network did no atomics, or no short accesses: %+v", all)
			}
		})
		t.Run("little pinned memory", func(t *testing.T) {
			output := run(t, bin, pinningAtMost(48)+n.command(2, "--verbose exercise huge huge"))
			for _, c := range countsIn(t, output, 2) {
				if c.read != 0 || c.sent < 32*mebibyte {
					t.Errorf("%+v", c)
				}
			}
			if wantAll(t, output, "ulimit -l is 49152 KiB"); strings.Count(output, "rank 0 copies what it cannot register") != 1 {
				t.Errorf("rank 0 did not say so once:\n%s", output)
			}
			for _, limit := range []int{8, 28} {
				output, err := try(t, bin, pinningAtMost(limit)+n.command(2, "exercise long"))
				if wantAll(t, output, fmt.Sprintf("ulimit -l is %d KiB", limit<<10)); err == nil || strings.Contains(output, "signal") {
					t.Errorf("with %d MiB: %v\n%s", limit, err, output)
				}
			}
		})
		t.Run("choice", func(t *testing.T) {
			wantAll(t, run(t, bin, "covey info"), "With --network ofi they would use verbs;ofi_rxm on rxe0")
			const twoHosts = "covey run --iface lo,d0 -H 127.0.0.1,127.0.0.2 --remote /tmp/here --verbose "
			run(t, bin, `printf '#!/bin/sh\nshift; exec sh -c "$*"' >/tmp/here; chmod +x /tmp/here`)
			const hint = "this job uses encrypted TCP, though this host has RDMA (rxe0)"
			if output := run(t, bin, twoHosts+"exercise"); strings.Count(output, hint) != 1 {
				t.Errorf("the adapter is not named once:\n%s", output)
			}
			output := run(t, bin, twoHosts+"--network ofi exercise long")
			if wantAll(t, output, "used verbs;ofi_rxm on rxe0"); strings.Contains(output, hint) {
				t.Error(output)
			}
		})
	})
}
