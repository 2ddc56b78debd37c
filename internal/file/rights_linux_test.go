package file

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/comm"
	"github.com/covey-mpi/covey/internal/job/jobtest"
	"github.com/covey-mpi/covey/internal/protocol"
	"github.com/covey-mpi/covey/internal/settings"
)

const accessACL, defaultACL = "system.posix_acl_access", "system.posix_acl_default"

// The users and groups of these tests. The writer is only in writersGroup.
const (
	writer, owner, named, outsider        = 1001, 1002, 1003, 1004
	writersGroup, ownersGroup, namedGroup = 2001, 2002, 2003
)

// posixACL gives rights to the owner, writer, named user, owning group, named group, mask and others.
func posixACL(rights ...int) []byte {
	data := binary.LittleEndian.AppendUint32(nil, 2)
	for i, entry := range [][2]uint32{{1, 0}, {2, writer}, {2, named}, {4, 0}, {8, namedGroup}, {16, 0}, {32, 0}} {
		data = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(data, entry[0]|uint32(rights[i])<<16), entry[1])
	}
	return data
}

// sharedDir returns a directory that all may write, and whose default ACL admits the named user and group.
func sharedDir(t *testing.T) string {
	if os.Geteuid() != 0 {
		t.Skip("only root can act as other users")
	}
	dir, err := os.MkdirTemp("", "covey") //nolint:usetesting // Root's directory for tests may be closed to others.
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	check(t, os.Chmod(dir, 0o777))
	if err := errors.Join(os.Chown(dir, owner, ownersGroup), unix.Setxattr(dir, defaultACL, posixACL(7, 7, 7, 7, 7, 7, 7), 0),
		unix.Setxattr(dir, "user.probe", nil, 0)); err != nil {
		t.Skip("the temporary directory lacks other users, ACLs or extended attributes:", err)
	}
	return dir
}

// asWriter makes the whole process the writer during f.
func asWriter(t *testing.T, f func()) {
	groups := must(os.Getgroups())
	check(t, errors.Join(syscall.Setgroups(nil), syscall.Setresgid(writersGroup, writersGroup, 0), syscall.Setresuid(writer, writer, 0)))
	defer func() {
		check(t, errors.Join(syscall.Setresuid(0, 0, 0), syscall.Setresgid(0, 0, 0), syscall.Setgroups(groups)))
	}()
	f()
}

// An identity is a user, in some of the three groups.
type identity struct{ user, groups int }

// rightsTo asks the kernel what each user, in each set of groups, may do to a file.
func rightsTo(path string) map[identity]uint32 {
	rights, done := map[identity]uint32{}, make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // The raw calls change only this thread, which ends with the goroutine.
		for _, user := range []int{writer, owner, named, outsider} {
			for set := range 8 {
				var groups []int
				for i, group := range []int{writersGroup, ownersGroup, namedGroup} {
					if set>>i&1 != 0 {
						groups = append(groups, group)
					}
				}
				_, _, becomingRoot := unix.RawSyscall(unix.SYS_SETRESUID, 0, 0, 0)
				_, _, leavingGroup := unix.RawSyscall(unix.SYS_SETRESGID, 9999, 9999, 0)
				err := unix.Setgroups(groups)
				_, _, becomingUser := unix.RawSyscall(unix.SYS_SETRESUID, uintptr(user), 0, 0)
				if err != nil || becomingRoot|leavingGroup|becomingUser != 0 {
					panic(fmt.Sprint(err, becomingRoot, leavingGroup, becomingUser))
				}
				who := identity{user, set}
				rights[who] = 0
				for _, right := range []uint32{unix.R_OK, unix.W_OK, unix.X_OK} {
					if unix.Access(path, right) == nil {
						rights[who] |= right
					}
				}
			}
		}
	}()
	<-done
	return rights
}

// replace has two ranks commit a file, and calls meanwhile with its temporary file's path.
func replace(t *testing.T, path string, meanwhile func(temp string)) {
	jobtest.Run(t, jobtest.InProcess.Start(t, 2, settings.Default()), func(e *protocol.Engine) {
		f := must(Create(comm.World(e), path))
		if f.comm.Rank() == 0 {
			meanwhile(f.temp.path)
		}
		check(t, f.Commit())
	})
}

func TestCommitNeverWidensAccess(t *testing.T) {
	dir, r := sharedDir(t), rand.New(rand.NewPCG(1, 2))
	for done := 0; done < 150; {
		path := filepath.Join(dir, "data")
		user, group, hasACL := []int{writer, owner}[r.IntN(2)], []int{writersGroup, ownersGroup}[r.IntN(2)], r.IntN(3) > 0
		acl, mode := posixACL(r.IntN(8), r.IntN(8), r.IntN(8), r.IntN(8), r.IntN(8), r.IntN(8), r.IntN(8)), os.FileMode(r.IntN(0o1000))
		check(t, errors.Join(os.RemoveAll(path), os.WriteFile(path, nil, 0o600), os.Chown(path, user, group), unix.Setxattr(path, accessACL, acl, 0)))
		if !hasACL {
			check(t, errors.Join(unix.Removexattr(path, accessACL), os.Chmod(path, mode)))
		}
		before, self := rightsTo(path), identity{writer, 1}
		if before[self]&unix.W_OK == 0 {
			continue
		}
		done++
		old := fmt.Sprintf("%d:%d, %v, ACL %t %x", user, group, must(os.Stat(path)).Mode(), hasACL, acl)
		asWriter(t, func() {
			replace(t, path, func(temp string) {
				for who, rights := range rightsTo(temp) {
					if who.user != writer && rights != 0 {
						t.Errorf("%s: %v has the rights %o to the temporary file", old, who, rights)
					}
				}
			})
		})
		// An ACL can name an owner who was not kept. Linux ignores one with an empty mask.
		exact := group == writersGroup && (user == writer || hasACL && acl[4+5*8+2] != 0)
		for who, after := range rightsTo(path) {
			if who.user == writer && who != self {
				continue
			}
			if after&^before[who] != 0 || (exact || who == self) && after != before[who] {
				t.Fatalf("%s: %v had the rights %o, and has %o", old, who, before[who], after)
			}
		}
	}
}

func attribute(path, name string) string {
	room := make([]byte, 256)
	n, err := unix.Getxattr(path, name, room)
	if err != nil {
		return err.Error()
	}
	return string(room[:n])
}

func TestCommitKeepsWhatTheOldFileHasAtThatMoment(t *testing.T) {
	path := filepath.Join(sharedDir(t), "data")
	check(t, errors.Join(os.WriteFile(path, nil, 0o666), os.Chown(path, owner, ownersGroup), unix.Setxattr(path, "user.empty", nil, 0)))
	want := map[string]string{"user.empty": "", "user.run": "7", accessACL: ""}
	for _, meanwhile := range []func(string){
		func(string) {
			check(t, errors.Join(unix.Setxattr(path, accessACL, posixACL(4, 0, 6, 0, 4, 6, 0), 0), unix.Setxattr(path, "user.run", []byte("7"), 0)))
			want[accessACL] = attribute(path, accessACL)
		},
		func(string) { check(t, os.Remove(path)) },
	} {
		replace(t, path, meanwhile)
		for name, value := range want {
			if got := attribute(path, name); got != value {
				t.Errorf("%s is %q, want %q", name, got, value)
			}
		}
	}
}

func TestANewFileInheritsTheDefaultACL(t *testing.T) {
	dir := sharedDir(t)
	check(t, os.WriteFile(filepath.Join(dir, "plain"), nil, 0o666))
	replace(t, filepath.Join(dir, "data"), func(string) {})
	if got, want := attribute(filepath.Join(dir, "data"), accessACL), attribute(filepath.Join(dir, "plain"), accessACL); got != want {
		t.Errorf("the ACL is %q, want %q", got, want)
	}
}

func TestCommitDropsCapabilities(t *testing.T) {
	const name = "security.capability"
	path := filepath.Join(sharedDir(t), "data")
	check(t, os.WriteFile(path, nil, 0o600))
	if err := unix.Setxattr(path, name, append([]byte{0, 0, 0, 2, 1}, make([]byte, 15)...), 0); err != nil {
		t.Skip("cannot set a capability:", err)
	}
	replace(t, path, func(string) {})
	if got := attribute(path, name); got != unix.ENODATA.Error() {
		t.Errorf("the new contents have the capabilities %q", got)
	}
}
