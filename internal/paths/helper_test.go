package paths

import (
	"os"
	"strings"
	"testing"
)

func TestHelperLiesBesideTheCommand(t *testing.T) {
	bin := t.TempDir()
	if _, err := helperBeside(bin + "/covey"); err == nil || !strings.Contains(err.Error(), "cmd/covey-helper@") {
		t.Errorf("with none there: %v", err)
	}
	if err := os.WriteFile(bin+"/covey-helper", nil, 0o700); err != nil {
		t.Fatal(err)
	}
	if path, err := helperBeside(bin + "/covey"); path != bin+"/covey-helper" {
		t.Errorf("got %q, %v", path, err)
	}
}
