package place

import "testing"

func TestWording(t *testing.T) {
	for want, p := range map[string]Place{
		"a call":                        {},
		"Recv":                          {Call: "Recv"},
		"MPI_Recv at solve (ring.c:12)": {"MPI_Recv", "solve", "/src/ring.c", 12},
		"MPI_Recv at solve (ring)":      {"MPI_Recv", "solve", "/bin/ring", 0},
		"MPI_Recv at ring":              {"MPI_Recv", "", "/bin/ring", 0},
	} {
		if got := p.String(); got != want {
			t.Errorf("%#v reads %q, want %q", p, got, want)
		}
	}
}

func TestOutsideACallThereIsNoSite(t *testing.T) {
	if s := Here(); s != (Site{}) || s.Place() != (Place{}) {
		t.Errorf("found %v", s.Place())
	}
}
