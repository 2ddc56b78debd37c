package ofi

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/test/build"
	"github.com/covey-mpi/covey/test/guest"
)

const systemLibrary = "libfabric.so.1"

var otherLibrary = flag.String("libfabric", "", "the file of a second libfabric to test")

func libraries() []string { return strings.Fields(systemLibrary + " " + *otherLibrary) }

func need(t testing.TB) {
	if listed, _ := exec.Command("/sbin/ldconfig", "-p").Output(); !strings.Contains(string(listed), systemLibrary) {
		guest.Skip(t, "libfabric is not installed")
	}
	for _, program := range []string{"make", "cc"} {
		if _, err := exec.LookPath(program); err != nil {
			guest.Skip(t, "%s is not installed", program)
		}
	}
}

// install makes an installation in dir that can be moved, with the test's programs in its bin.
func install(t testing.TB, dir string) (bin string) {
	prefix := build.Prefix()
	if bin = filepath.Join(dir, "bin"); prefix == "" {
		run(t, "", "HOME="+os.Getenv("HOME")+" make -s -C ../.. install PREFIX="+dir)
	} else {
		run(t, "", "mkdir -p "+bin+" "+dir+"/lib; cd "+prefix+"; cp -PR include "+dir+"; cp -P bin/* "+bin+"; cp -P lib/lib* "+dir+"/lib")
	}
	run(t, "", "cc -Wall -I "+dir+"/include testdata/remap.c -o "+bin+"/remap -L "+dir+"/lib -lmpi_abi -Wl,-rpath,'$ORIGIN/../lib'")
	buildExercise(t, bin)
	return bin
}

func TestWithoutAnAdapter(t *testing.T) {
	need(t)
	bin := install(t, t.TempDir())
	for i, library := range libraries() {
		for _, provider := range []string{"tcp", "udp", "shm"} {
			n := network{bin, library, provider}
			t.Run(strconv.Itoa(i)+"/"+provider, func(t *testing.T) {
				t.Parallel()
				n.checkTraffic(t)
				n.checkNoCopies(t)
				n.checkRemapping(t)
				if provider != "shm" { // It leaves a file for each rank that is killed.
					wantAll(t, run(t, bin, n.command(3, "--survive exercise death")), "2 ranks are left")
				}
			})
		}
	}
	overTCP := network{bin, libraries()[len(libraries())-1], "tcp"}
	t.Run("deadlock", func(t *testing.T) {
		output, _ := try(t, bin, overTCP.command(2, "--check --check-grace 1 exercise deadlock"))
		wantAll(t, output, "deadlock", "main.go:")
	})
	t.Run("spawn", func(t *testing.T) { run(t, bin, overTCP.command(2, "exercise spawn")) })
	t.Run("refusals", func(t *testing.T) { checkRefusals(t, bin) })
	t.Run("site", func(t *testing.T) { checkSite(t, install(t, t.TempDir())) })
}

func checkRefusals(t *testing.T, bin string) {
	for options, want := range map[string][]string{
		"--network ib exercise":                                            {`--network "ib": use tcp, ofi or ofi:PROVIDER`},
		"--network ofi:nonesuch exercise":                                  {`no usable device of the provider "nonesuch"; it has `, "shm (shm)"},
		"--network ofi:nonesuch --shared-memory=false remap":               {`no usable device of the provider "nonesuch"`},
		"--network ofi --libfabric /absent.so --shared-memory=false remap": {"cannot load libfabric: /absent.so", "--libfabric"},
		"--network ofi --libfabric libm.so.6 exercise":                     {"cannot load libfabric", "fi_version"},
		"--network ofi:tcp covey bench":                                    {`import _ "github.com/covey-mpi/covey/mpi/ofi"`},
	} {
		output, err := try(t, bin, "covey run -n 2 "+options)
		if wantAll(t, output, want...); err == nil {
			t.Errorf("%s succeeded", options)
		}
	}
}

func checkSite(t *testing.T, bin string) {
	write := func(text string) {
		run(t, bin, "mkdir -p "+bin+"/../etc; printf '"+text+"' >"+bin+"/../etc/covey.conf")
	}
	write(`# For all users\r\nNetwork = OFI:udp\r\n`)
	wantAll(t, run(t, bin, "covey run -n 2 --verbose --shared-memory=false exercise long"), "used udp;ofi_rxd on lo")
	wantAll(t, run(t, bin, "covey run -n 2 --verbose --shared-memory=false --network ofi:tcp exercise long"), "used tcp")
	wantAll(t, run(t, bin, "COVEY_NETWORK=ofi:shm covey info"), "PROVIDER (libfabric ", "udp;ofi_rxd ", "jobs use shm on shm, which is not encrypted")

	write(`network = ofi:nonesuch\n`)
	run(t, bin, "covey run -n 2 exercise long") // A job on one host does not need it.

	write(`\nnetwrk = ofi\n`)
	for _, script := range []string{"covey run -n 2 exercise", "remap"} {
		output, _ := try(t, bin, script)
		wantAll(t, output, `etc/covey.conf:2: "netwrk": there is no such setting`)
	}
}

// BenchmarkBlockedRank gives the share of a CPU that a rank uses while it waits.
func BenchmarkBlockedRank(b *testing.B) {
	need(b)
	bin := install(b, b.TempDir())
	for _, provider := range []string{"tcp", "udp", "shm"} {
		b.Run(provider, func(b *testing.B) {
			var output string
			for b.Loop() {
				output = run(b, bin, network{bin, libraries()[len(libraries())-1], provider}.command(2, "exercise idle"))
			}
			percent, err := strconv.ParseFloat(strings.TrimSpace(output), 64)
			if err != nil {
				b.Fatal(output)
			}
			b.ReportMetric(percent, "%CPU")
		})
	}
}
