package settings

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestASiteFileAsPeopleSaveIt(t *testing.T) {
	want := map[string]string{"network": "ofi:verbs;ofi_rxm", "eager-budget": "100", "remote": "ssh -o A=b"}
	for _, text := range []string{
		"network=ofi:verbs;ofi_rxm\neager-budget=100\nremote=ssh -o A=b",
		"\uFEFF# Ours\r\n\r\n\tNetwork\t=\t\"ofi:verbs;ofi_rxm\" # RDMA\r\nCOVEY_EAGER_BUDGET = 100\r\n--remote = 'ssh -o A=b'\r\n",
	} {
		if got, err := parseSite(text); err != nil || !maps.Equal(got, want) {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"\nofi":         `2: "ofi": write NAME = VALUE`,
		"net = ofi":     `1: "net": there is no such setting`,
		"network = ib":  "use tcp, ofi or ofi:PROVIDER",
		"network =ofi:": "use tcp, ofi or ofi:PROVIDER",
		"fanout = many": "give a whole number",
	} {
		if _, err := parseSite(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestTheUserOverridesTheSite(t *testing.T) {
	prefix := t.TempDir()
	for _, name := range []string{siteVariable("network"), siteVariable("fanout"), Variable("fanout")} {
		t.Setenv(name, "")
	}
	t.Setenv(Variable("network"), "tcp")
	if err := ExportSite(prefix); err != nil {
		t.Fatal("with no file:", err)
	}
	if os.Mkdir(filepath.Join(prefix, "etc"), 0o700) != nil || os.WriteFile(filepath.Join(prefix, SiteFile), []byte("network = ofi\nfanout = 5"), 0o600) != nil {
		t.Fatal("cannot write the file")
	}
	for _, test := range []struct {
		mode   os.FileMode
		fanout int
	}{{0o777, Default().Fanout}, {0o775, 5}} {
		if err := errors.Join(os.Chmod(prefix, test.mode), ExportSite(prefix)); err != nil {
			t.Fatal(err)
		}
		if s, err := Load(); err != nil || s.Network != "tcp" || s.Fanout != test.fanout {
			t.Errorf("in a directory of mode %v: %+v, %v", test.mode, s, err)
		}
	}
}

func FuzzParseSite(f *testing.F) {
	f.Add("network = ofi # RDMA\r\nCOVEY_CHECK=1")
	f.Fuzz(func(t *testing.T, text string) {
		values, _ := parseSite(text)
		for name, value := range values {
			if s := Default(); s.Flags().Set(name, value) != nil {
				t.Errorf("%q gave %s = %q", text, name, value)
			}
		}
	})
}
