//go:build !linux

package child

import (
	"errors"
	"os"
	"syscall"
)

// Attributes gives a child its own process group.
func Attributes(syscall.Signal) *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

// Tether needs Linux. Elsewhere a rank ends itself when its control channel does.
func Tether(*os.File, int) error { return errors.ErrUnsupported }
