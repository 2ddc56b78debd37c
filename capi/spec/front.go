package spec

import (
	"fmt"
	"path"
	"strconv"
	"strings"
)

// A Front is the ABI of another MPI. A file in fronts/ has a line for each of its constants:
//
//	MPI_ANY_SOURCE -2               a number
//	MPI_INT ompi_mpi_int 39         the address of an object, and the handle's number in Fortran
//	MPI_DUP_FN MPIR_Dup_fn          the address of a function
//	MPI_UNWEIGHTED variable         a variable of the library, which holds the standard's value
//	MPI_ERR_ABI like MPI_ERR_OTHER  a constant that the ABI lacks, and the one to report instead
//
// Any other constant that it lacks keeps the standard's value.
type Front struct {
	Name   string // of its folders
	Groups []Group
	Values map[string]Value // of every constant of the groups
}

// A Value is a constant in a [Front].
type Value struct {
	Standard int64
	Number   int64 // in C and in Fortran, or only in Fortran if there is a Symbol
	Symbol   string
	Variable bool
	Lacking  bool // the ABI has no such constant
	Like     string
}

// Fronts returns the ABIs that are translated to the standard one.
func Fronts() (fronts []Front, err error) {
	groups, err := groupsIn(func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	err = eachFile("fronts/*.txt", func(file, text string) error {
		f := Front{Name: strings.TrimSuffix(path.Base(file), ".txt"), Groups: groups, Values: map[string]Value{}}
		for _, g := range groups {
			for _, c := range g.Constants {
				n, err := strconv.ParseInt(c.Value, 0, 64)
				if err != nil {
					return err
				}
				f.Values[c.Name] = Value{Standard: n, Number: n, Lacking: true}
			}
		}
		for i, line := range strings.Split(strings.TrimSpace(text), "\n")[1:] {
			if err := f.define(strings.Fields(line)); err != nil {
				return fmt.Errorf("%s:%d: %w", file, i+2, err)
			}
		}
		fronts = append(fronts, f)
		return nil
	})
	return fronts, err
}

func (f *Front) define(words []string) (err error) {
	if len(words) < 2 || len(words) > 3 || !f.Values[words[0]].Lacking {
		return fmt.Errorf("%q does not give a constant its one value", words)
	}
	v := f.Values[words[0]]
	v.Lacking = false
	number, notNumber := strconv.ParseInt(words[1], 0, 64)
	switch last := words[len(words)-1]; {
	case notNumber == nil:
		v.Number = int64(int32(number))
	case words[1] == "variable":
		v.Variable = true
	case words[1] == "like":
		v.Lacking, v.Like, v.Number = true, last, f.Values[last].Number
	case len(words) == 3:
		v.Symbol = words[1]
		v.Number, err = strconv.ParseInt(last, 0, 32)
	default:
		v.Symbol = last
	}
	f.Values[words[0]] = v
	return err
}
