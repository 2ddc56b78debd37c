package console

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestMoreRanksThanOpenFiles(t *testing.T) {
	c := New(Options{Stdout: os.Stdout, Stderr: os.Stderr, Dir: t.TempDir(), Failed: func(err error) { t.Error(err) }})
	streams := make([]*Stream, maxOpenFiles+10)
	for rank := range streams {
		streams[rank], _ = c.Open(fmt.Sprint(rank))
		streams[rank].Begin()
	}
	for _, text := range []string{"first ", "second"} {
		for _, s := range streams {
			s.Write([]byte(text), func() {})
		}
	}
	<-c.Close("")
	open := 0
	for rank, s := range streams {
		if s.file != nil {
			open++
			s.closeFile()
		}
		if got, err := os.ReadFile(filepath.Join(c.Dir, fmt.Sprintf("rank.%d.out", rank))); string(got) != "first second" {
			t.Errorf("rank %d's file has %q, %v", rank, got, err)
		}
	}
	if open > maxOpenFiles {
		t.Errorf("%d files were open", open)
	}
}
