package file

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A killed job leaves its temporary file behind, and a later job removes it. The file's name
// says how to tell whether its creator is alive: by a lock, where locks reach all hosts; by
// its pid, on the same host; and otherwise by a lease, which the creator renews by touching
// the file.
const (
	tempMark     = ".covey-draft-"
	lease        = time.Hour
	leaseRenewal = time.Minute
	// A suspended job renews nothing, so jobs that create other files wait much longer.
	longLease = 30 * 24 * time.Hour
)

// A creator is the rank that has created a temporary file.
type creator struct {
	host    uint64 // processes with the same value know each other's ids; 0 if it is unknown
	process int
	locks   uint32 // processes with the same value see each other's locks; 0 if there are none such
	since   int64  // Unix time
}

const creatorFormat = "%x-%d-%x-%d-"

// newCreator describes this process as it creates a temporary file in dir.
func newCreator(dir string) creator {
	return creator{hostIdentity(), os.Getpid(), lockDomain(dir), time.Now().Unix()}
}

// tempPrefix starts the names of a target's temporary files. It is short even if the target's
// name is long.
func tempPrefix(target string) string {
	hash := sha256.Sum256([]byte(filepath.Base(target)))
	return fmt.Sprintf("%s%x-", tempMark, hash[:8])
}

func (a creator) tempName(target string) string {
	return tempPrefix(target) + fmt.Sprintf(creatorFormat, a.host, a.process, a.locks, a.since) + rand.Text()
}

// creatorOf reads a file's name, and reports whether it is that of a temporary file. Earlier
// releases named no creator, and always took the lock.
func (a creator) creatorOf(name string) (other creator, isTemp bool) {
	const tokenLetters, tokenLength = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 26 // of rand.Text
	rest, marked := strings.CutPrefix(name, tempMark)
	_, rest, _ = strings.Cut(rest, "-") // after the target's hash
	fields := strings.TrimRight(rest, tokenLetters)
	if !marked || len(rest)-len(fields) != tokenLength {
		return other, false
	}
	if fields == "" {
		return creator{locks: a.locks}, true
	}
	_, err := fmt.Sscanf(fields, creatorFormat+"\n", &other.host, &other.process, &other.locks, &other.since)
	return other, err == nil
}

// removeStale removes the temporary files of killed jobs from the directory of own. now is
// own's modification time, since this host's clock may differ from the server's.
func (a creator) removeStale(own, target string, now time.Time) {
	dir, prefix := filepath.Dir(own), tempPrefix(target)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		switch other, isTemp := a.creatorOf(name); {
		case !isTemp || !entry.Type().IsRegular() || name == filepath.Base(own):
		case strings.HasPrefix(name, prefix):
			a.removeIfAbandoned(filepath.Join(dir, name), other, now.Add(-lease))
		case time.Since(time.Unix(other.since, 0)) > lease: // younger ones may be those of thousands of live ranks
			a.removeIfAbandoned(filepath.Join(dir, name), other, now.Add(-longLease))
		}
	}
}

// removeIfAbandoned takes a lease to have run out if it was last renewed before expired.
func (a creator) removeIfAbandoned(path string, other creator, expired time.Time) {
	if a.locks != 0 && a.locks == other.locks {
		if file, err := os.OpenFile(path, os.O_WRONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0); err == nil {
			defer file.Close()
			switch err := flock(file, unix.LOCK_EX|unix.LOCK_NB); {
			case err == nil:
				_ = os.Remove(path)
				return
			case errors.Is(err, unix.EWOULDBLOCK):
				return
			}
		}
	}
	if a.isGone(other, path, expired) {
		_ = os.Remove(path)
	}
}

// isGone reports whether the creator of a temporary file is gone, where no lock can tell.
func (a creator) isGone(other creator, path string, expired time.Time) bool {
	if a.host != 0 && a.host == other.host {
		return errors.Is(unix.Kill(other.process, 0), unix.ESRCH)
	}
	revalidatePath(path)
	info, err := os.Lstat(path)
	return err == nil && info.ModTime().Before(expired)
}

// renewLease touches a file at intervals, until the timer is stopped or the file is gone.
func renewLease(path string) *time.Timer {
	var timer atomic.Pointer[time.Timer]
	timer.Store(time.AfterFunc(leaseRenewal, func() {
		if !errors.Is(unix.Utimes(path, nil), fs.ErrNotExist) {
			timer.Load().Reset(leaseRenewal)
		}
	}))
	return timer.Load()
}

// tempDir returns the directory for a target's temporary file. Stale files could not be found
// in a directory that cannot be listed, so there it uses a private subdirectory.
func tempDir(target string) string {
	parent := filepath.Dir(target)
	if listing, err := os.Open(parent); !errors.Is(err, fs.ErrPermission) {
		listing.Close()
		return parent
	}
	dir := filepath.Join(parent, fmt.Sprint(tempMark, "user-", os.Geteuid()))
	_ = os.Mkdir(dir, 0o700) // it may be there already
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() || info.Mode()&0o077 != 0 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() {
		return parent // somebody else could swap a temporary file in it
	}
	if info.Mode().Perm() != 0o700 { // by the umask
		_ = os.Chmod(dir, info.Mode()|0o700) // or else creating the temporary file fails
	}
	return dir
}
