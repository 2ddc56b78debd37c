package redirect

import (
	"strings"
	"testing"
)

// Each command must do below a rank just what it does without Covey, with no complaint.
func TestOtherProgramsAreUnaffected(t *testing.T) {
	const (
		plain     = "cc $SRC/plain.c -o plain -pthread "
		staticTLS = "cc -shared -fPIC -ftls-model=initial-exec $SRC/tls.c -o tls.so "
		jemalloc  = "env LD_PRELOAD=libjemalloc.so.2 "
		// Old sanitizers fail at random where addresses have many random bits.
		sanitized = "setarch -R ./plain"
	)
	for name, test := range map[string]struct{ build, command string }{
		"plain":            {plain, "./plain"},
		"static":           {plain + "-static", "./plain"},
		"ThreadSanitizer":  {plain + "-fsanitize=thread", sanitized + " '' 'a b'"},
		"AddressSanitizer": {plain + "-fsanitize=address", sanitized},
		"LeakSanitizer":    {plain + "-fsanitize=leak", sanitized},
		"jemalloc":         {plain, jemalloc + "./plain"},
		"32-bit":           {plain + "-m32", "./plain"},
		"32-bit with TLS":  {staticTLS + "-m32;" + plain + "-m32 -Wl,--no-as-needed ./tls.so", "./plain"},
		"setuid":           {plain + "; chown 65534 plain; chmod u+s plain", "./plain"},
		"musl":             {"musl-gcc $SRC/plain.c -o plain", "./plain"},
		"imported TLS":     {"cc -shared -fPIC $SRC/tls.c -o tls.so;" + plain + "-DIMPORT ./tls.so", "./plain"},
		"two with TLS":     {staticTLS + "; cp tls.so more.so;" + plain + "-Wl,--no-as-needed ./tls.so ./more.so", "./plain"},
		"aligned TLS":      {staticTLS + "-DALIGNMENT=128;" + plain + "-Wl,--no-as-needed ./tls.so", "./plain"},
		"own tunables": {staticTLS + ";" + plain, "env GLIBC_TUNABLES=glibc.rtld.optional_static_tls=0x800:glibc.malloc.arena_max=2 " +
			"LD_PRELOAD=./tls.so ./plain"},
		"child of one with TLS": {staticTLS + ";" + plain, "env LD_PRELOAD=./tls.so env -u LD_PRELOAD ./plain"},
		"script with TLS":       {staticTLS + ";" + plain + "; echo '#!./plain option' >script; chmod +x script", "env LD_PRELOAD=./tls.so ./script a"},
		"loader as a command":   {staticTLS + ";" + plain + "; ln -s $(ldd plain | grep -o '/[^ ]*ld-linux[^ ]*') loader", "./loader --preload ./tls.so ./plain a | cut -d ' ' -f 2-"},
		"valgrind":              {plain, jemalloc + "valgrind --tool=none --log-file=log ./plain | cut -d ' ' -f 2- && grep -c '^==[0-9]*== $' log"},
		"gdb": {staticTLS + ";" + plain + "-Wl,--no-as-needed ./tls.so",
			"gdb -nx -batch -ex 'break main' -ex run -ex continue ./plain 2>&1 | grep -o 'thread=.*\\|Breakpoint 1,\\|exited normally\\|ld.so.*'"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShell(t)
			s.need(test.build + "\ncat >command <<'END'\n" + test.command + "\nEND")
			want, complaints, code := s.try("sh command")
			if code != 0 || complaints != "" || !strings.Contains(want, "thread=") {
				skip(t, "it does not run here without Covey: "+complaints)
			}
			if got := s.run("mpiexec -n 1 sh command"); got != want {
				t.Errorf("below a rank it printed\n%swithout Covey\n%s", got, want)
			}
		})
	}
}

func TestSanitizedProgramsAreRedirected(t *testing.T) {
	s := newShell(t, "setarch")
	s.need(`vendor libmpi.so.12; program mpich libmpi.so.12 -fsanitize=thread; setarch -R ./mpich`)
	s.prints("mpiexec -n 2 setarch -R ./mpich", twoOnCovey...)
}

func TestTheUsersAuditorsStay(t *testing.T) {
	s := newShell(t)
	s.run(`cc -shared -fPIC $SRC/auditor.c -o own.so; vendor libmpi.so.12; program mpich libmpi.so.12; cp $(command -v env) mpirun`)
	s.prints("mpiexec -n 1 -x LD_AUDIT=./own.so ./mpich", "audited", "0/1 Covey")
	const show = ` printenv LD_AUDIT | grep -v audited | sed "s|$PREFIX||"`
	s.prints("mpiexec -n 1 -x LD_AUDIT=./own.so mpiexec -n 1 covey exec"+show, "./own.so:/lib/covey/redirect/${PLATFORM}.so")
	s.prints("mpiexec -n 1 -x LD_AUDIT=./own.so mpiexec -n 1 --own-mpi"+show, "./own.so")
	// A vendor's launcher is known by the name of its file.
	s.prints("mpiexec -n 1 -x LD_AUDIT=./own.so ./mpirun"+show, "./own.so")
	s.prints(`mpiexec -n 1 sh -c 'LD_AUDIT=$LD_AUDIT:./own.so exec "$@"' - ./mpirun`+show, "./own.so")
	s.prints(`mpiexec -n 2 ./mpirun env | grep -c '^LD_AUDIT\|^PMI_\|^OMPI_[CM]\|^MPI_\|_FD=' || :`, "0")
}
