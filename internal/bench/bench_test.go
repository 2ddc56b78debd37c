package bench

import (
	"regexp"
	"strings"
	"testing"

	"github.com/covey-mpi/covey/mpi"
	"github.com/covey-mpi/covey/mpi/mpitest"
)

func TestEveryRowMovesItsData(t *testing.T) {
	mpitest.Run(t, 3, func(t *testing.T, c *mpi.Comm) {
		var table strings.Builder
		if err := Run(c, Options{Prefixes: Names, MaxBytes: 8192}, &table); err != nil {
			t.Fatal(err)
		}
		for _, name := range Names {
			printed := regexp.MustCompile(`(?m)^` + name + `\t\d+\t\d+\.\d{4}$`).MatchString(table.String())
			if printed != (c.Rank() == 0 && name != "match") {
				t.Errorf("row %s printed: %v, in:\n%s", name, printed, &table)
			}
		}
	}, mpitest.Unchecked())
}

func TestUnknownPrefix(t *testing.T) {
	if CheckPrefix("all") != nil || CheckPrefix("allreduce-stale") == nil {
		t.Error("prefixes are judged wrongly")
	}
}
