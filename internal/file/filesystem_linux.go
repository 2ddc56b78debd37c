package file

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/file/eintr"
)

// The magic numbers that package unix lacks.
const (
	beegfsMagic = 0x19830326
	gfs2Magic   = 0x01161970
	gpfsMagic   = 0x47504653
	lustreMagic = 0x0bd00bd0
	zfsMagic    = 0x2fc12fc1
)

// A fileSystem is one of known traits.
type fileSystem struct {
	name string // is part of the type in the table of mounts
	traits
}

// fileSystems are by magic number. SMB is not among them, because its client does not
// see that a file has shrunk while it has it open for writing.
var fileSystems = map[uint32]fileSystem{
	// These have one copy of each page for all writers, and never need new room to rewrite it.
	// On ext4, accounting for blocks that are not yet allocated doubles the time of a large write.
	unix.EXT4_SUPER_MAGIC: {"ext", traits{mappable: true, preallocates: true}},
	unix.XFS_SUPER_MAGIC:  {"xfs", traits{mappable: true}},
	unix.TMPFS_MAGIC:      {"tmpfs", traits{mappable: true}},

	// These are local, though they may name no block device.
	unix.BCACHEFS_SUPER_MAGIC:  {name: "bcachefs"},
	unix.BTRFS_SUPER_MAGIC:     {name: "btrfs"},
	unix.ECRYPTFS_SUPER_MAGIC:  {name: "ecryptfs"},
	unix.EROFS_SUPER_MAGIC_V1:  {name: "erofs"},
	unix.OVERLAYFS_SUPER_MAGIC: {name: "overlay"},
	unix.RAMFS_MAGIC:           {name: "ramfs"},
	zfsMagic:                   {name: "zfs"},

	lustreMagic:            {"lustre", traits{coherence: coherent}},
	gpfsMagic:              {"gpfs", traits{coherence: coherent}},
	unix.CEPH_SUPER_MAGIC:  {"ceph", traits{coherence: coherent}},
	gfs2Magic:              {"gfs2", traits{coherence: coherent}},
	unix.OCFS2_SUPER_MAGIC: {"ocfs2", traits{coherence: coherent}},

	unix.NFS_SUPER_MAGIC: {"nfs", traits{coherence: closeToOpen, revalidates: true}},
	beegfsMagic:          {"beegfs", traits{coherence: closeToOpen}},
}

// A superblock is one mounted file system.
type superblock struct {
	magic  uint32
	device uint64
	id     unix.Fsid
}

// A mountEntry is part of a line of /proc/self/mountinfo. It is empty if there is no such line.
type mountEntry struct {
	kind    string
	options []string
}

// mountEntries saves reading the table of mounts, which can have thousands of lines, for each file.
var mountEntries sync.Map

func (s superblock) entry() mountEntry {
	entry, ok := mountEntries.Load(s)
	if !ok {
		table, _ := os.ReadFile("/proc/self/mountinfo")
		entry = findMount(string(table), s.device)
		mountEntries.Store(s, entry)
	}
	return entry.(mountEntry)
}

func findMount(table string, device uint64) mountEntry {
	number := fmt.Sprintf("%d:%d", unix.Major(device), unix.Minor(device))
	for line := range strings.Lines(table) {
		before, after, _ := strings.Cut(line, " - ")
		if mount, super := strings.Fields(before), strings.Fields(after); len(mount) > 2 && mount[2] == number && len(super) > 1 {
			return mountEntry{super[0], strings.Split(super[len(super)-1], ",")}
		}
	}
	return mountEntry{}
}

func systemTraits(file *os.File, info os.FileInfo) traits {
	var fs unix.Statfs_t
	_ = eintr.Retry(func() error { return unix.Fstatfs(int(file.Fd()), &fs) }) // a failure leaves no magic number
	return superblock{uint32(fs.Type), deviceOf(info), fs.Fsid}.traits()
}

func (s superblock) traits() traits {
	fs, known := fileSystems[s.magic]
	if unix.Major(s.device) != 0 { // a block device of this host
		return fs.traits
	}
	// 9p gives the magic number of its server's file system for its own.
	if kind := s.entry().kind; known && (kind == "" || strings.Contains(kind, fs.name)) {
		return fs.traits
	}
	return traits{coherence: unknown}
}

// lockDomain returns a number that is the same for processes that see each other's
// flocks in dir, or 0 if a lock there may not reach every host.
func lockDomain(dir string) uint32 {
	var fs unix.Statfs_t
	info, err := os.Stat(dir)
	if err != nil || unix.Statfs(dir, &fs) != nil {
		return 0
	}
	s := superblock{uint32(fs.Type), deviceOf(info), fs.Fsid}
	if s.traits().coherence != local {
		mountEntries.Delete(s) // a mount with other options may have taken the device's number
	}
	if s.locksReachAllHosts() {
		return s.magic // an NFS server's own flocks do not meet those of its clients
	}
	return 0
}

func (s superblock) locksReachAllHosts() bool {
	has := func(option string) bool { return slices.Contains(s.entry().options, option) }
	switch coherence := s.traits().coherence; {
	case coherence == local || coherence == unknown:
		return coherence == local
	case s.magic == unix.NFS_SUPER_MAGIC: // nolock shows as local_lock=all
		return has("local_lock=none") || has("local_lock=posix")
	}
	return s.magic == lustreMagic && has("flock")
}

// hostIdentity tells this boot of this host, and its namespace of process ids, from all others.
var hostIdentity = sync.OnceValue(func() uint64 {
	boot, bootErr := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, err := os.Readlink("/proc/self/ns/pid")
	if bootErr != nil || err != nil {
		return 0
	}
	hash := sha256.Sum256(append(boot, namespace...))
	return binary.LittleEndian.Uint64(hash[:])
})

// openDirect opens a file again, for direct I/O. Some file systems honour O_DIRECT only in open.
func openDirect(file *os.File, flag int) (direct *os.File, err error) {
	err = systemCall("open for direct I/O", file, func(int) error {
		fd, err := unix.Open(descriptorPath(file), flag|unix.O_DIRECT|unix.O_CLOEXEC, 0)
		if err == nil {
			direct = os.NewFile(uintptr(fd), file.Name())
		}
		return err
	})
	return direct, err
}

// revalidate has a network file system fetch a file's attributes from its server.
func revalidate(file *os.File) {
	if fetchAttributes(int(file.Fd()), "", unix.AT_EMPTY_PATH) != nil {
		_, _ = file.Seek(0, io.SeekEnd) // without statx, this does it for direct I/O on NFS
	}
}

// revalidatePath is revalidate for a file that is not open. The next call on the file meets any fault.
func revalidatePath(path string) { _ = fetchAttributes(unix.AT_FDCWD, path, 0) }

func fetchAttributes(fd int, path string, flags int) error {
	return eintr.Retry(func() error {
		return unix.Statx(fd, path, flags|unix.AT_STATX_FORCE_SYNC, unix.STATX_MODE|unix.STATX_SIZE, new(unix.Statx_t))
	})
}

func dropPages(file *os.File) { _ = unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED) }
