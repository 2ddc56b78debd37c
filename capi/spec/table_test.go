package spec

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func prototypes(forms []*Procedure, prefix string) (all []string) {
	for _, p := range forms {
		all = append(all, p.Prototype(prefix))
	}
	return all
}

func TestALineGivesBothForms(t *testing.T) {
	forms, err := parseLine("Scatter(const int|Count counts[]: count [2], Comm *comm, int ranges[][3]: rank [2][3], ...) anytime")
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

func allProcedures(t *testing.T) map[string]*Procedure {
	chapters, err := Chapters()
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]*Procedure{}
	for _, c := range chapters {
		for _, p := range c.Procedures {
			all[p.Name] = p
		}
	}
	return all
}

func TestAParameterThatIsNotFullyDescribedIsRefused(t *testing.T) {
	for params, want := range map[string]string{
		"int unknown":                       "no kind",
		"void *unknown":                     "no kind",
		"int tag: sideways":                 "means nothing",
		"int tag: buffer":                   "cannot be of kind",
		"Comm comm: rank":                   "cannot be of kind",
		"void *buf: rank":                   "cannot be of kind",
		"int tag: out":                      "cannot be out",
		"const int *tag: inout [1]":         "cannot be inout",
		"Datatype types[]":                  "0 lengths for 1",
		"const int *weights: weight":        "0 lengths for 1",
		"char *text":                        "0 lengths for 1",
		"int tag: [2]":                      "1 lengths for 0",
		"void *buf, int count":              "a count and a datatype",
		"const int ranks[]":                 "names nothing",
		"int tag, int *ranks: [tag]":        "names nothing",
		"int n, int *ranks: [sum(n)]":       "names nothing",
		"Win win, int *ranks: [peers(win)]": "names nothing",
		"char *text: [MPI_MAX_NOTHING]":     "names nothing",
		"int tag: +ANY_THING":               "no constant",
		"int tag, Status *status: if=tag":   "no parameter of kind",
		"int *flag, int tag: if=flag":       "only an output",
		"Info info: at=root":                "no parameter of kind",
	} {
		if _, err := parseLine("Test(" + params + ")"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", params, err, want)
		}
	}
}

func TestDefaultsDescribeParameters(t *testing.T) {
	all := allProcedures(t)
	peers := []Length{{Peers, "comm"}}
	for place, want := range map[string]Param{
		"MPI_Send tag":         {Kind: Tag, Direction: In},
		"MPI_Recv tag":         {Kind: Tag, Direction: In, Sentinels: []string{"MPI_ANY_TAG"}},
		"MPI_Recv buf":         {Kind: Buffer, Direction: Out, Count: Length{Of: "count"}, Datatype: "datatype"},
		"MPI_Test status":      {Kind: Status, Direction: Out, If: "flag", Sentinels: []string{"MPI_STATUS_IGNORE"}},
		"MPI_Get_count status": {Kind: Status, Direction: In},
		"MPI_Gatherv recvbuf": {
			Kind: Buffer, Direction: Out, Lengths: peers, At: "root",
			Count: Length{Of: "recvcounts"}, Displacements: "displs", Datatype: "recvtype",
		},
		"MPI_Gatherv displs":                 {Kind: Displacement, Direction: In, Lengths: peers, At: "root"},
		"MPI_Reduce datatype":                {Kind: Handle, Direction: In},
		"MPI_Ialltoallw_c sendtypes":         {Kind: Handle, Direction: In, Lengths: peers, Unless: "sendbuf", Async: true},
		"MPI_Neighbor_alltoallv recvcounts":  {Kind: Count, Direction: In, Lengths: []Length{{Indegree, "comm"}}},
		"MPI_Get_accumulate origin_datatype": {Kind: Handle, Direction: In, Unless: "op"},
		"MPI_File_open filename":             {Kind: String, Direction: In, Lengths: []Length{{Measure: Terminated}}},
		"MPI_Waitsome array_of_indices":      {Kind: Index, Direction: Out, Lengths: []Length{{Of: "incount"}}, Filled: Length{Of: "outcount"}},
	} {
		procedure, name, _ := strings.Cut(place, " ")
		got := *all[procedure].Param(name)
		got.Qualifier, got.Base, got.Stars, got.Name, got.Brackets, got.StandardName = "", "", "", "", "", ""
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", place, got, want)
		}
	}
}

func TestEveryDefaultIsUsed(t *testing.T) {
	used := map[string]bool{}
	for _, p := range allProcedures(t) {
		for _, a := range p.Params {
			used[a.defaultsKey()] = true
		}
	}
	for key := range defaults() {
		if !used[key] {
			t.Errorf("no parameter is %q", key)
		}
	}
}

// A constant that nothing mentions would go untranslated between ABIs.
func TestEveryConstantHasItsPlace(t *testing.T) {
	groups, err := groupsIn(func(string) bool { return true })
	if err != nil {
		t.Fatal(err)
	}
	mentioned, kinds := map[string]bool{}, map[Kind]bool{}
	for _, kind := range AttributeKinds {
		kinds[kind] = true
	}
	for _, p := range allProcedures(t) {
		for _, a := range p.Arguments() {
			kinds[a.Kind] = true
			for _, name := range a.Sentinels {
				mentioned[name] = true
			}
		}
	}
	var names []string
	for _, g := range groups {
		neverPassed := slices.Contains([]string{"MPI_VERSION", "MPI_MAX_DATAREP_STRING", "MPI_F_STATUS_SIZE", "COVEY_LITERAL_DARG"}, g.Constants[0].Name)
		handles := g.Cast != "" && !strings.HasSuffix(g.Cast, "*") && kindOfType(g.Cast) == Handle
		for _, c := range g.Constants {
			names = append(names, c.Name)
			for kind := range kinds {
				mentioned[c.Name] = mentioned[c.Name] || kind.Has(c.Name)
			}
			if !mentioned[c.Name] && !handles && !neverPassed {
				t.Errorf("no parameter can be %s", c.Name)
			}
		}
	}
	for kind, constants := range Constants {
		if !kinds[kind] {
			t.Errorf("nothing is of kind %s", kind)
		}
		for _, name := range constants {
			if !slices.ContainsFunc(names, func(n string) bool { return strings.HasPrefix(n, name) }) {
				t.Errorf("there is no constant %s", name)
			}
		}
	}
}
