package redirect

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/covey-mpi/covey/internal/launch/child"
)

// auditVariable lists the loader's auditors.
const auditVariable = "LD_AUDIT"

// entryEnd follows the installation in the auditor's entry. The loader puts in the kind of processor.
const entryEnd = "/" + auditorFolder + "/${PLATFORM}.so"

// Prepare returns the environment in which a command runs on Covey, or why it must not run.
// The last entry of a name counts.
func (in Installation) Prepare(c Command) ([]string, error) {
	if err := in.check(c); err != nil {
		return nil, err
	}
	env := slices.DeleteFunc(slices.Clone(c.Env), func(entry string) bool {
		return slices.Contains(singletonGuard, entry) || strings.HasPrefix(entry, auditVariable+"=")
	})
	if c.Ranks > 1 {
		env = slices.Concat(singletonGuard, env)
	}
	if c.OwnMPI {
		in = ""
	}
	list, err := in.audit(child.Getenv(c.Env, auditVariable))
	if list != "" {
		env = append(env, auditVariable+"="+list)
	}
	return env, err
}

// audit returns a list of auditors with this installation's in place of any other's. That of
// no installation only takes out the others'.
func (in Installation) audit(list string) (string, error) {
	entries := slices.DeleteFunc(filepath.SplitList(list), func(entry string) bool { return strings.HasSuffix(entry, entryEnd) })
	if in != "" {
		dir, err := in.listable()
		if err != nil {
			return "", fmt.Errorf("%s cannot name %s, and no link to it can be made: %w", auditVariable, in, err)
		}
		entries = append(entries, dir+entryEnd)
	}
	return strings.Join(entries, ":"), nil
}

// isListable reports whether the loader reads a directory rightly. It skips longer entries in silence.
func isListable(dir string) bool {
	const longestEntry = 254
	return !strings.ContainsAny(dir, ":$") && len(dir)+len(entryEnd) <= longestEntry
}

// listable returns the installation's path, or else a link to it. The link stays, since
// processes may outlive their job.
func (in Installation) listable() (string, error) {
	if isListable(string(in)) {
		return string(in), nil
	}
	name := fmt.Sprintf("covey-links-%d/%.8x", os.Geteuid(), sha256.Sum256([]byte(in)))
	link := filepath.Join(os.TempDir(), name)
	if !isListable(link) || !filepath.IsAbs(link) {
		link = filepath.Join("/tmp", name)
	}
	dir := filepath.Dir(link)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() || info.Mode()&0o022 != 0 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return "", fmt.Errorf("%s is not a directory that only this user can change", dir)
	}
	if err := os.Symlink(string(in), link); err != nil && !os.IsExist(err) {
		return "", err
	}
	return link, nil
}

// The auditor's audit.c lists the variables below, and keeps them from other MPIs' launchers.

// RankVariables returns what the launchers of Open MPI and MPICH tell a rank beside PMI's variables.
// Scripts read them. A local size of 0 stands for unknown.
func RankVariables(rank, size, localRank, localSize int) []string {
	env := []string{"OMPI_COMM_WORLD_RANK=" + strconv.Itoa(rank), "OMPI_COMM_WORLD_SIZE=" + strconv.Itoa(size)}
	if localSize > 0 {
		rank, size := strconv.Itoa(localRank), strconv.Itoa(localSize)
		env = append(env, "OMPI_COMM_WORLD_LOCAL_RANK="+rank, "OMPI_COMM_WORLD_NODE_RANK="+rank, "OMPI_COMM_WORLD_LOCAL_SIZE="+size,
			"MPI_LOCALRANKID="+rank, "MPI_LOCALNRANKS="+size)
	}
	return env
}

// singletonGuard is for the ranks of a job of several. It stops Open MPI 4, where that is out of the
// auditor's reach, from running each as a job of its own in silence. Open MPI prints the first value, which
// is invalid, and fails to reach the daemon that the second names. Its mpirun replaces both.
// Open MPI 5 needs neither to warn.
var singletonGuard = []string{
	"OMPI_MCA_mpi_oversubscribe=Covey did not replace this program's Open MPI: start it with Open MPI's mpirun",
	"OMPI_MCA_orte_local_daemon_uri=0.0;none",
}
