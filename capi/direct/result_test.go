package direct

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestCHasTheSameResults(t *testing.T) {
	header, err := os.ReadFile("../loader/bridge/bridge.h")
	if err != nil {
		t.Fatal(err)
	}
	want := fmt.Sprintf("enum covey_result { COVEY_MISS = %d, COVEY_DONE = %d, COVEY_WAKE = %d };", Miss, Done, Wake)
	if !strings.Contains(string(header), want) {
		t.Errorf("bridge.h lacks %q", want)
	}
}
