package install

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

var enabled = flag.Bool("install", false, "install Covey, which needs git, make, cmake, pkg-config, gfortran and C and C++ compilers")

const (
	module = "github.com/covey-mpi/covey"
	nobody = 65534
)

// A shell runs scripts in a directory of its own. In them, $checkout is a copy of
// Covey's working tree, which is the directory covey in there.
type shell struct {
	t    *testing.T
	dir  string
	env  []string
	user *syscall.Credential
}

func newShell(t *testing.T) *shell {
	if !*enabled {
		t.Skip("builds everything anew: pass -install")
	}
	t.Parallel()
	source, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	s := &shell{t: t, dir: t.TempDir()}
	s.env = append(os.Environ(), "source="+source, "checkout="+s.dir+"/covey", "module="+module, "GOFLAGS=-modcacherw -trimpath")
	// Dependencies come from the module cache, so nothing touches the network.
	cache := s.run(`cp -a "$source" covey; cd covey; go mod download >/dev/null 2>&1; go env GOMODCACHE`)
	s.env = append(s.env, "GOPROXY=file://"+cache+"/cache/download", "GOSUMDB=off", "GOMODCACHE="+cache)
	return s
}

func (s *shell) run(script string) string {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = s.dir, s.env, &syscall.SysProcAttr{Credential: s.user}
	output, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s\n%v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// runsJob expects a script to run a hello program on four ranks.
func (s *shell) runsJob(script string) {
	s.t.Helper()
	if output := s.run(script); strings.Count(output, "the ranks sum to 6") != 4 {
		s.t.Errorf("%s\n%s", script, output)
	}
}

// failsUnderPMIx expects a command to stop with a message, as a rank of a launcher that offers PMIx and has no libpmix.
func (s *shell) failsUnderPMIx(command, message string) {
	s.t.Helper()
	if output := s.run(`! PMIX_NAMESPACE=job PMIX_RANK=1 COVEY_LIBPMIX="$PWD/absent.so" ` + command); !strings.Contains(output, message) {
		s.t.Errorf("%s\n%s", command, output)
	}
}

func TestGoGetAndGoInstall(t *testing.T) {
	s := newShell(t)
	// The module's address leads to a repository of the working tree. Its version
	// depends on the files alone, so Go's cache serves a second run.
	s.run(`git init -q --bare covey.git
		export GIT_DIR="$PWD/covey.git" GIT_WORK_TREE="$checkout"
		export GIT_AUTHOR_DATE="2026-01-01T00:00:00Z" GIT_COMMITTER_DATE="2026-01-01T00:00:00Z"
		git add -A
		git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false commit -qm test`)
	s.env = append(s.env, "GIT_ALLOW_PROTOCOL=file", "GIT_CONFIG_COUNT=1",
		"GIT_CONFIG_KEY_0=url.file://"+s.dir+"/covey.git.insteadOf", "GIT_CONFIG_VALUE_0=https://"+module,
		"GOPRIVATE="+module, "GONOPROXY="+module, "GOMODCACHE="+s.dir+"/modules", "GOBIN="+s.dir+"/bin", "CGO_ENABLED=0")

	s.run(`go install "$module/cmd/covey@latest"`)
	if version := s.run("bin/covey --version"); !regexp.MustCompile(`^Covey \d+\.\d+\.\d+ \(v0\.0\.0-`).MatchString(version) {
		t.Errorf("the version is %q", version)
	}
	s.runsJob(`mkdir hello; cd hello; cp "$checkout/examples/hello/main.go" .; go mod init hello
		go get "$module/mpi@latest"; go build; ../bin/covey run -n 4 ./hello`)
	s.failsUnderPMIx("bin/covey exec hello/hello", "go install "+module+"/cmd/covey-helper@latest")
}

func TestATildeInThePrefixIsHome(t *testing.T) {
	s := newShell(t)
	if plan := s.run(`make -n -C "$checkout" install PREFIX='~/opt'`); !strings.Contains(plan, `"`+os.Getenv("HOME")+`/opt/bin"`) {
		t.Errorf("make would run:\n%s", plan)
	}
}

func TestArchiveWithCMake(t *testing.T) {
	s := newShell(t)
	archive := regexp.MustCompile(`(dist/\S+\.tar\.gz) needs GLIBC_2`).FindStringSubmatch(s.run(`make -s -C "$checkout" dist`))
	if archive == nil {
		t.Fatal("make dist named no archive")
	}
	s.run(`cp "$checkout/` + archive[1] + `" covey.tar.gz
		cp "$checkout/test/install/testdata/CMakeLists.txt" "$checkout/capi/ctest/testdata/hello.c" .
		cp "$checkout/capi/ctest/testdata/fortran/hello.f90" .`)
	if os.Geteuid() == 0 {
		s.run("chmod a+x ..; chmod -R a+rwX .")
		s.user = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	prefix := filepath.Join(s.dir, "with space")
	s.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "prefix=" + prefix}
	s.run(`mkdir "$prefix"; tar -xzf covey.tar.gz -C "$prefix" --strip-components=1
		cmake -S . -B build -DMPI_HOME="$prefix"; cmake --build build`)
	if libraries := s.run("ldd build/hello"); !strings.Contains(libraries, prefix+"/lib/libmpi_abi.so.1") {
		t.Errorf("the program uses another library:\n%s", libraries)
	}
	s.runsJob(`"$prefix/bin/mpirun" -np 4 build/hello`)
	s.runsJob(`"$prefix/bin/mpirun" -np 4 build/hello_fortran`)
	// Only covey-helper can have tried to load the library for a Go program.
	s.failsUnderPMIx(`"$prefix/bin/covey" exec "$prefix/bin/covey" bench`, "absent.so: cannot open")
	s.runsJob(`ln -s "$prefix" plain; export PKG_CONFIG_PATH="$PWD/plain/lib/pkgconfig"
		gfortran hello.f90 $(pkg-config --cflags --libs mpi-fort); plain/bin/mpirun -np 4 ./a.out`)
}
