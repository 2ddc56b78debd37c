// Package metadata gives a new file the owner, permissions, access control list (ACL)
// and extended attributes of the file that it replaces. What cannot be kept is
// narrowed, so that nobody may do more to the new file than to the old one.
package metadata

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/covey-mpi/covey/internal/file/eintr"
)

// Metadata is what a file has besides its name, data and times.
type Metadata struct {
	Mode        fs.FileMode
	user, group uint32
	own         rights // of this process
	attributes  map[string][]byte
	hiddenACL   bool // it has an ACL that this process cannot read
}

// rights are one class's permission bits.
type rights uint16

const (
	execute rights = 1 << iota
	write
	read
)

// classes are the permission bits of a mode.
type classes struct{ owner, group, other rights }

func classesOf(mode fs.FileMode) classes {
	return classes{rights(mode >> 6 & 7), rights(mode >> 3 & 7), rights(mode & 7)}
}

func (c classes) mode() fs.FileMode { return fs.FileMode(c.owner<<6 | c.group<<3 | c.other) }

// Read returns the metadata of the file at path.
func Read(path string) (*Metadata, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	m := &Metadata{Mode: info.Mode()}
	m.user, m.group = ownerOf(info)
	for _, r := range []rights{read, write, execute} {
		if eintr.Retry(func() error { return unix.Access(path, uint32(r)) }) == nil {
			m.own |= r
		}
	}
	m.hiddenACL = hasNativeACL(path)
	return m, m.readAttributes(path)
}

func ownerOf(info fs.FileInfo) (user, group uint32) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Uid, stat.Gid
}

// Protect keeps a file that was created with the mode 0600 from whoever m shuts out. That
// mode disables the entries that a POSIX ACL inherits, but need not those of other kinds.
func (m *Metadata) Protect(file *os.File) error {
	if data, ok := m.attributes[smbACLName]; ok {
		return unlessRefused(setAttribute(file, smbACLName, data))
	}
	if nfs4Of(file).admitsOthers() {
		return unlessRefused(setAttribute(file, nfs4ACLName, nfs4FromClasses(classes{owner: read | write}).encode()))
	}
	return nil
}

// A change is what a new file could not keep.
type change struct {
	*Metadata
	newOwner, newGroup bool
}

// Apply gives m to a file that this process has created. If that is remote, its
// server may enforce ACLs that the mount does not show.
func (m *Metadata) Apply(file *os.File, remote bool) error {
	// Until its ACL is set, the file must not give its new group anything.
	if err := setMode(file, 0o600); err != nil {
		return err
	}
	// A wider mode would enable the entries that the file has from its directory's default ACL.
	if err := removeAttribute(file, posixACLName); err != nil {
		return err
	}
	if err := m.copyAttributes(file); err != nil {
		return err
	}
	c, err := m.chown(file)
	if err != nil {
		return err
	}
	return c.setAccess(file, remote)
}

// nobody is how Linux shows every user and group that a container or an NFS client cannot name.
const nobody = 65534

// chown gives a file m's owner and group, as far as this user may.
func (m *Metadata) chown(file *os.File) (change, error) {
	groupRefused := file.Chown(-1, int(m.group)) != nil
	userRefused := file.Chown(int(m.user), -1) != nil
	info, err := file.Stat() // some file systems accept a change of owner and ignore it
	if err != nil {
		return change{}, err
	}
	user, group := ownerOf(info)
	return change{m, user != m.user || user == nobody && userRefused, group != m.group || group == nobody && groupRefused}, nil
}

// setAccess sets a private file's mode and ACL.
func (c change) setAccess(file *os.File, remote bool) error {
	// The group's bits may be the mask of a hidden ACL, and its entries may deny what others may do.
	private := classes{owner: c.classes().owner}.mode()
	if c.hiddenACL {
		return setMode(file, private)
	}
	if data, ok := c.attributes[posixACLName]; ok {
		return c.setPOSIX(file, data)
	}
	if data, ok := c.attributes[nfs4ACLName]; ok {
		return c.setNFS4(file, data)
	}
	for _, name := range opaqueACLNames {
		if data, ok := c.attributes[name]; ok {
			return c.setOpaque(file, name, data)
		}
	}
	if remote && !showsNoACL(file) {
		return setMode(file, private)
	}
	return setMode(file, c.classes().mode())
}

// classes returns the permission bits for a file without an ACL. A class that gets
// members from another one has only the rights that both had.
func (c change) classes() classes {
	old := classesOf(c.Mode)
	bits := old
	if c.newGroup {
		bits.group, bits.other = old.group&old.other, old.group&old.other
	}
	if c.newOwner {
		bits = classes{c.own, bits.group & old.owner, bits.other & old.owner}
	}
	return bits
}

// setOpaque copies an ACL that cannot be edited. It means the same only with the same group.
func (c change) setOpaque(file *os.File, name string, data []byte) error {
	if c.newGroup {
		return nil
	}
	return unlessRefused(setAttribute(file, name, data))
}

// setMode leaves alone a mode that is right, since file systems without modes refuse any change.
func setMode(file *os.File, mode fs.FileMode) error {
	if info, err := file.Stat(); err != nil || info.Mode().Perm() == mode {
		return err
	}
	return unlessRefused(file.Chmod(mode))
}
