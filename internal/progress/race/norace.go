//go:build !race

package race

import "github.com/covey-mpi/covey/internal/datatype"

// Enabled says that the program was built with -race.
const Enabled = false

//revive:disable:exported race.go explains them.

type Point struct{}

func (*Point) Follow()                      {}
func (*Point) CollectiveCall()              {}
func (*Point) ShowReads([]datatype.Buffer)  {}
func (*Point) ShowWrites([]datatype.Buffer) {}
