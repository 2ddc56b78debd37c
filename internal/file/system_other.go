//go:build !linux

package file

import (
	"errors"
	"os"
)

func gainsByPreallocation(*os.File) bool { return false }

func reserve(*os.File, int, int) {}

func allocate(*os.File, int) error { return errors.ErrUnsupported }
