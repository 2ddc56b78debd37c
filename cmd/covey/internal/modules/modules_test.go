package modules

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestOnlyFlagsForKindsAndNamesReachTheModules(t *testing.T) {
	got, err := kindFlags(strings.Fields("-O2 -fdefault-real-8 -I r8 -r8 -real-size 64 a.f90 -fsecond-underscore -finit-real=nan -freal-4-real-8" +
		" --default-double-8 -Wp,-DX,-MD -integer_size 64"))
	want := strings.Fields("-fdefault-real-8 -r8 -real-size 64 -fsecond-underscore -freal-4-real-8 --default-double-8 -integer_size 64")
	if !slices.Equal(got, want) || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestFlagsForKindsMayNotGoToThePreprocessor(t *testing.T) {
	for _, args := range []string{"-Wp,-DX,-fdefault-real-8", "-Xpreprocessor -fdefault-real-8"} {
		if got, err := kindFlags(strings.Fields(args)); err == nil {
			t.Errorf("%s: got %q", args, got)
		}
	}
}

func TestResponseFilesAreRead(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"outer": `"-r8" '@an inner'` + "\n" + `@an\ inner`, "an inner": "-i4\t@outer\r\n"} {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	got := expand([]string{"-c", "@outer", "@missing"}, nil)
	if want := strings.Fields("-c -r8 -i4 @outer -i4 @outer @missing"); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAnEntryThatHasLostAFileIsBuiltAgain(t *testing.T) {
	for _, variable := range []string{"HOME", "XDG_CACHE_HOME"} {
		t.Setenv(variable, t.TempDir())
	}
	build := func(dir string) error {
		return errors.Join(os.WriteFile(filepath.Join(dir, "mpi.mod"), nil, 0o666), os.WriteFile(filepath.Join(dir, "lib"+Library+".a"), nil, 0o666))
	}
	for range 2 {
		dir, err := cached("key", build)
		if err = errors.Join(err, os.Remove(filepath.Join(dir, "mpi.mod"))); err != nil {
			t.Fatal(err)
		}
	}
}

func TestCompilersWithKnownDescriptors(t *testing.T) {
	for version, want := range map[string]bool{
		"GNU Fortran (Debian 12.2.0-14+deb12u1) 12.2.0":      true,
		"GNU Fortran (GCC) 8.5.0 20210514 (Red Hat 8.5.0-4)": true,
		"GNU Fortran (Ubuntu 7.5.0-3ubuntu1~18.04) 7.5.0":    false,
		"Debian flang-new version 19.1.7":                    true,
		"flang version 22.1.0":                               true,
		"ifx (IFX) 2025.0.0 20241008":                        false,
	} {
		r := recipe{version: []byte(version)}
		if got := r.isFor(gfortran) || r.isFor(llvmFlang); got != want {
			t.Errorf("%s: got %t", version, got)
		}
	}
}

func TestACacheThatOthersCanWriteIsPassedOver(t *testing.T) {
	for _, variable := range []string{"HOME", "XDG_CACHE_HOME", "TMPDIR"} {
		t.Setenv(variable, t.TempDir())
	}
	builds := 0
	build := func(dir string) error {
		builds++
		return os.WriteFile(filepath.Join(dir, "lib"+Library+".a"), nil, 0o666)
	}
	for i, root := range roots() {
		for range 2 {
			if dir, err := cached("key", build); dir != filepath.Join(root, "key") || err != nil || builds != i+1 {
				t.Fatalf("got %s and %v, after %d builds", dir, err, builds)
			}
		}
		if err := os.Chmod(root, 0o777); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := cached("key", build); err == nil || !strings.Contains(err.Error(), "only you can write") {
		t.Errorf("got %v", err)
	}
}
