//go:build !linux

package job

import "time"

// awaitOutputRead gives the launcher time to read this process's output, since the writing end
// of a pipe does not tell how much is left.
func awaitOutputRead() { time.Sleep(100 * time.Millisecond) }
