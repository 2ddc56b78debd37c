package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

func TestCounts(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"a": "to be or\r\nnot to be\r\n", "b": "", "c": "\nthat  is\tto\nbe"} {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	defer func(args []string, stdout *os.File) { os.Args, os.Stdout = args, stdout }(os.Args, os.Stdout)
	os.Args = []string{"wordcount", "a", "b", "c"}
	for _, ranks := range []int{1, 2, 7} {
		out, err := os.Create("out")
		if err != nil {
			t.Fatal(err)
		}
		os.Stdout = out
		mpitest.Run(t, ranks, func(t *testing.T, c *mpi.Comm) {
			if err := run(c); err != nil {
				t.Error(err)
			}
		})
		out.Close()
		printed, err := os.ReadFile("out")
		got := strings.Join(slices.Sorted(strings.Lines(string(printed))), "")
		if want := "1 is\n1 not\n1 or\n1 that\n3 be\n3 to\n"; err != nil || got != want {
			t.Errorf("%d ranks print %q, %v", ranks, got, err)
		}
	}
}
