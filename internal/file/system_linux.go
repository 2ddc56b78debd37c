package file

import (
	"os"

	"golang.org/x/sys/unix"
)

// gainsByPreallocation reports whether the file is on ext4, whose accounting
// for blocks that are not yet allocated doubles the time of a large write.
func gainsByPreallocation(file *os.File) bool {
	var fs unix.Statfs_t
	return unix.Fstatfs(int(file.Fd()), &fs) == nil && fs.Type == unix.EXT4_SUPER_MAGIC
}

// reserve allocates blocks that are about to be written. It changes neither the length nor any byte.
func reserve(file *os.File, position, size int) {
	_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, int64(position), int64(size)) // the write will meet the same fault
}

// allocate gives storage to the first size bytes.
func allocate(file *os.File, size int) error {
	return systemCall("preallocate", file, func(fd int) error { return unix.Fallocate(fd, 0, 0, int64(size)) })
}
