package spec

import (
	"slices"
	"testing"
)

func prototypes(forms []*Procedure, prefix string) (all []string) {
	for _, p := range forms {
		all = append(all, p.Prototype(prefix))
	}
	return all
}

func TestALineGivesBothForms(t *testing.T) {
	forms, err := parseLine("Scatter(const int|Count counts[], Comm *comm, int ranges[][3], ...) anytime")
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"int PMPI_Scatter(const int counts[], MPI_Comm *comm, int ranges[][3], ...)",
		"int PMPI_Scatter_c(const MPI_Count counts[], MPI_Comm *comm, int ranges[][3], ...)",
	}
	if got := prototypes(forms, "P"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if forms[0].Params[0].Wide() || !forms[1].Params[0].Wide() || !forms[1].Anytime {
		t.Errorf("got %+v and %+v", forms[0], forms[1])
	}
	for _, line := range []string{"", "Send", "Send(int)", "Send(int a,int b)"} {
		if _, err := parseLine(line); err == nil {
			t.Errorf("%q was accepted", line)
		}
	}
}

func TestALineGivesTheFormsThatItsFlagsAskFor(t *testing.T) {
	for line, want := range map[string][]string{
		"Neighbor_scan(int|Count n) nonblocking persistent": {
			"int MPI_Ineighbor_scan(int n, MPI_Request *request)",
			"int MPI_Neighbor_scan_init_c(MPI_Count n, MPI_Info info, MPI_Request *request)",
		},
		"File_read(File fh, Status *status) nonblocking split": {
			"int MPI_File_iread(MPI_File fh, MPI_Request *request)",
			"int MPI_File_read_begin(MPI_File fh)",
		},
	} {
		forms, err := parseLine(line)
		got := prototypes(forms, "")
		if err != nil || !slices.Equal([]string{got[1], got[len(got)-1]}, want) {
			t.Errorf("got %q, %v", got, err)
		}
	}
}
