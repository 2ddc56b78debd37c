package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

const catalogue = "internal/observe/diagnose/catalogue/testdata/"

// buildCatalogue builds the programs that test deadlock reports under Covey's own launcher.
var buildCatalogue = sync.OnceValue(func() error {
	if err := inRoot("env", "CGO_ENABLED=0", "go", "build", "-ldflags=-w", "-o", buildDir+"/catalogue-go", "./"+catalogue+"go"); err != nil {
		return err
	}
	return inRoot(installation()+"/bin/mpicc", "-g", "-pthread", catalogue+"catalogue.c", "-o", filepath.Join(buildDir, "catalogue-c"))
})

// A foreignLauncher starts the catalogue's programs on a cluster.
type foreignLauncher struct {
	*cluster
	// command returns the command that starts some ranks on each of the first few nodes.
	command func(nodes, ranksEach int) string
	// goPrefix is what a Go program needs before it.
	goPrefix string
}

// A stall is a case of the catalogue in which no rank can go on.
type stall struct {
	program, name    string
	nodes, ranksEach int
	variables        string
	says             string
}

const strictMode = "COVEY_CHECK=1 COVEY_CHECK_GRACE=0.2"

var stalls = []stall{
	{"c", "both_receive", 1, 2, "", "deadlock: no rank can go on"},
	{"c", "wrong_source", 3, 1, "", "ranks 1-2: finalised"},
	{"c", "threads_and_a_finalised_peer", 2, 1, "", "deadlock: no rank can go on"},
	{"go", "noSender", 1, 2, "", "rank 1: finalised"},
	{"go", "noSender", 2, 1, "", "rank 1: finalised"},
	{"go", "ring", 3, 4, strictMode, "no progress for 200ms, so the job is ended"},
}

func (s stall) start(c *cluster, launcher, prefix string) *running {
	program(c.t, "exercise-c")
	must(c.t, buildCatalogue())
	return c.launch(fmt.Sprintf("%s env %s %s %s/catalogue-%s %s", launcher, s.variables, prefix, buildDir, s.program, s.name))
}

func (l foreignLauncher) start(s stall) *running {
	prefix := map[string]string{"go": l.goPrefix}[s.program]
	return s.start(l.cluster, l.command(s.nodes, s.ranksEach), prefix)
}

// reportPattern matches a message of Covey's, with its indented lines.
var reportPattern = regexp.MustCompile(`(?m)^covey: .*\n(?:  .*\n)*`)

// wanted has the report of Covey's own launcher for each of the stalls.
var wanted struct {
	sync.Once
	reports []string
}

func (c *cluster) wantedReports() []string {
	wanted.Do(func() {
		var jobs []*running
		for _, s := range stalls {
			jobs = append(jobs, s.start(c, fmt.Sprint("env ", s.variables, " covey run -n ", s.nodes*s.ranksEach), ""))
		}
		for _, job := range jobs {
			_, complaints, _ := job.finish()
			wanted.reports = append(wanted.reports, reportPattern.FindString(complaints))
		}
	})
	return wanted.reports
}

// checkReports wants each stall to end its job, with the very report of Covey's own launcher.
func (l foreignLauncher) checkReports() {
	var jobs []*running
	for _, s := range stalls {
		jobs = append(jobs, l.start(s))
	}
	for i, want := range l.wantedReports() {
		_, complaints, code := jobs[i].finish()
		if !strings.Contains(want, stalls[i].says) || reportPattern.FindString(complaints) != want || code <= 0 {
			l.t.Errorf("%v: exit code %d, and\n%s\nwant\n%s", stalls[i], code, complaints, want)
		}
	}
}

// awaitPs waits until covey ps, with arguments, prints something that matches a pattern in which
// a space stands for several. It returns the pattern's groups.
func (h *host) awaitPs(arguments, pattern string) (groups []string) {
	h.t.Helper()
	wanted, said := regexp.MustCompile("(?m)"+strings.ReplaceAll(pattern, " ", " +")), ""
	if !eventually(func() bool {
		said = h.run(h.words("covey ps " + arguments)...)
		groups = wanted.FindStringSubmatch(said)
		return groups != nil
	}) {
		h.t.Fatalf("on %s, covey ps %s does not match %q:\n%s", h.name, arguments, pattern, said)
	}
	return groups[1:]
}

// checkPs looks at a job that waits for its input, and in which any false report would be fatal.
func (l foreignLauncher) checkPs() {
	job := l.start(stall{program: "go", name: "prompt", nodes: 2, ranksEach: 1, variables: strictMode})
	job.await("ready")
	first, second := l.nodes[0], l.nodes[1]
	number := first.awaitPs("", `^(\d{8}) 2 2 \S+ \S+catalogue-go prompt$`)[0]
	const waits = `^1 node2 \d+ waiting \S+ 1 0 0 RecvValue at .* for a message from rank 0 with tag 5`
	pid := first.awaitPs(number, `^0 node1 (\d+) .*\n`+waits)[0]

	first.run("bash", "-c", "kill -STOP "+pid)
	second.awaitPs(number, `^0 - - no answer .*\n`+waits)
	first.run("bash", "-c", "kill -CONT "+pid)

	job.input.Close()
	if _, complaints, code := job.finish(); code != 0 || strings.Contains(complaints, "covey") {
		l.t.Errorf("exit code %d:\n%s", code, complaints)
	}
}

func (l foreignLauncher) check() {
	l.checkReports()
	l.checkPs()
	l.expectNothingLeft()
}

// srun lets jobs share the nodes, so that they stall at the same time.
func (c *cluster) srun(mpi string) func(nodes, ranksEach int) string {
	return func(nodes, ranksEach int) string {
		return fmt.Sprintf("srun --mpi=%s --overcommit --mem 1 -w node[1-%d] -N %[2]d -n %d --ntasks-per-node %d", mpi, nodes, nodes*ranksEach, ranksEach)
	}
}

func TestSurveyUnderSlurm(t *testing.T) {
	c := newCluster(t, 3).startSlurm("linuxproc")
	t.Run("pmi2", func(t *testing.T) { foreignLauncher{cluster: c.within(t), command: c.srun("pmi2")}.check() })
	t.Run("pmix", func(t *testing.T) { foreignLauncher{c.within(t), c.srun("pmix"), coveyExec}.check() })
}

func TestSurveyUnderHydra(t *testing.T) {
	need(t, *hydra)
	c := newCluster(t, 3).startSSH()
	l := foreignLauncher{cluster: c, command: func(nodes, ranksEach int) string {
		return fmt.Sprintf("%s -hosts node1,node2,node3 -n %d -ppn %d", *hydra, nodes*ranksEach, ranksEach)
	}}
	l.check()
	l.checkNotice()
}

func TestSurveyUnderMpirun(t *testing.T) {
	c := newCluster(t, 3).startSSH()
	slots := regexp.MustCompile(`(node\d:)\d`)
	for _, version := range []int{4, 5} {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			mpirun := c.within(t).mpirun(version).command
			foreignLauncher{c, func(nodes, ranksEach int) string {
				return fmt.Sprint(slots.ReplaceAllString(mpirun, fmt.Sprint("${1}", ranksEach)), " -n ", nodes*ranksEach)
			}, coveyExec}.check()
		})
	}
}

// checkNotice wants a threaded job on one host to go on after its notice, with no TCP port.
func (l foreignLauncher) checkNotice() {
	ports := len(l.nodes[0].listeners())
	log := l.write("notice", "")
	script := l.write("logged", `exec "$@" 2>>`+log)
	job := stall{program: "c", name: "threads_receive"}.start(l.cluster, l.command(1, 2), "sh "+script)
	var said []byte
	if !eventually(func() bool {
		said, _ = os.ReadFile(log)
		return strings.Contains(string(said), "so the job goes on")
	}) {
		l.t.Fatalf("no notice came:\n%s", said)
	}
	number := l.nodes[0].awaitPs("", `^(\d{8}) 2 1 \S+ \S+catalogue-c threads_receive$`)[0]
	pids := l.nodes[0].awaitPs(number, `^0 node1 (\d+) waiting .*\n1 node1 (\d+) waiting`)
	if now := len(l.nodes[0].listeners()); now != ports {
		l.t.Errorf("%d TCP ports are open, and %d were before", now, ports)
	}
	l.nodes[0].run("bash", "-c", "kill -KILL "+pids[0])
	job.finish()
}
