package fortran

import (
	"fmt"
	"strings"
)

// sizeofTypes has the types that every compiler has. Without descriptors, MPI_SIZEOF takes only these.
var sizeofTypes = []struct {
	name, declaration string
	size              int
}{
	{"I1", "INTEGER(SELECTED_INT_KIND(2))", 1}, {"I2", "INTEGER(SELECTED_INT_KIND(4))", 2},
	{"I4", "INTEGER(SELECTED_INT_KIND(9))", 4}, {"I8", "INTEGER(SELECTED_INT_KIND(18))", 8},
	{"R4", "REAL(SELECTED_REAL_KIND(6))", 4}, {"R8", "REAL(SELECTED_REAL_KIND(15))", 8},
	{"C8", "COMPLEX(SELECTED_REAL_KIND(6))", 8}, {"C16", "COMPLEX(SELECTED_REAL_KIND(15))", 16},
	{"L", "LOGICAL", 4}, {"CH", "CHARACTER", 1},
}

// sizeofRanks is one more than the highest rank in Fortran 95.
const sizeofRanks = 8

func sizeofName(typeName string, rank int) string {
	return fmt.Sprintf("MPI_SIZEOF_%s_%d", typeName, rank)
}

// sizeofByType declares MPI_SIZEOF with a specific procedure for each type and rank.
func sizeofByType(optionalIerror bool) string {
	var t, names text
	t.line(margin + "INTERFACE MPI_SIZEOF")
	for _, s := range sizeofTypes {
		for rank := range sizeofRanks {
			shape := ""
			if rank > 0 {
				shape = "(" + strings.Repeat("1,", rank-1) + "*)"
			}
			t.line(margin+"SUBROUTINE %s(X, SIZE, IERROR)", sizeofName(s.name, rank))
			t.line(margin+"%s X%s\n"+margin+"INTEGER SIZE, IERROR", s.declaration, shape)
			if optionalIerror {
				t.line(margin + "OPTIONAL IERROR")
			}
			t.line(margin + "END SUBROUTINE")
			names.line(margin+"PROCEDURE %s", sizeofName(s.name, rank))
		}
	}
	t.line(margin + "END INTERFACE")
	if optionalIerror {
		t.line(margin+"INTERFACE PMPI_SIZEOF\n%s"+margin+"END INTERFACE", &names)
	}
	return t.String()
}

// sizeofByDescriptor declares MPI_Sizeof for any type. capi/fortran/descriptor.c defines it.
func sizeofByDescriptor() string {
	var t text
	for _, name := range []string{"MPI_Sizeof", "PMPI_Sizeof"} {
		t.line(`  interface %s
    subroutine %[1]s_f08ts(x, size, ierror)
      type(*), dimension(..) :: x
      integer, intent(out) :: size
      integer, optional, intent(out) :: ierror
    end subroutine
  end interface`, name)
	}
	return t.String()
}

// sizeofFunction returns the function of capi/fortran/predefined.h that reports a size.
func sizeofFunction(size int) string { return fmt.Sprintf("sizeof_%d", size) }

// sizeofEntries exports what [sizeofByType] declares.
func sizeofEntries(t *text) {
	for _, s := range sizeofTypes {
		for rank := range sizeofRanks {
			t.export(sizeofFunction(s.size), underscored(sizeofName(s.name, rank))...)
		}
	}
}
