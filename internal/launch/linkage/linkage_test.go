package linkage

import (
	"bytes"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func FuzzRead(f *testing.F) {
	f.Add([]byte("#!/bin/sh\n"))
	if program, err := os.ReadFile("/bin/true"); err == nil {
		f.Add(program)
		f.Add(program[:len(program)/2])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		o, err := read(bytes.NewReader(data))
		if err != nil {
			return
		}
		_, exports := o.Symbols()
		if len(exports) > 0 && exports[0] != "" && o.Mentions(exports[0]+"\x00") && !o.Contains(exports[0]) {
			t.Errorf("it exports %q, and does not contain it", exports[0])
		}
	})
}

// cacheOf returns a cache with one entry, after some bytes in an older format.
func cacheOf(name, path string) string {
	const firstText = 48 + 24
	data := binary.NativeEndian.AppendUint32([]byte("glibc-ld.so.cache1.1"), 1)
	data = append(data, make([]byte, 28)...)
	data = binary.NativeEndian.AppendUint32(data, firstText)
	data = binary.NativeEndian.AppendUint32(data, uint32(firstText+len(name)+1))
	return "ld.so-1.7.0" + string(append(data, make([]byte, 12)...)) + name + "\x00" + path + "\x00"
}

func FuzzCache(f *testing.F) {
	f.Add("libm.so.6", "/lib/libm.so.6", 70)
	f.Fuzz(func(t *testing.T, name, path string, size int) {
		cache := cacheOf(name, path)
		parseCache(cache[:min(max(size, 0), len(cache))])
		parseCache("glibc-ld.so.cache1.1" + name)
		if got := parseCache(cache)[name]; !strings.Contains(name+path, "\x00") && !slices.Equal(got, []string{path}) {
			t.Errorf("%q is at %q, want %q", name, got, path)
		}
	})
}

// The loader's own list is the reference, for an RPATH that passes down and a RUNPATH that does not.
func TestSearchAgreesWithTheLoader(t *testing.T) {
	dir := t.TempDir()
	setup := exec.Command("sh", "-ec", `mkdir own env bin; echo 'int main() {}' | cc -x c -c -fPIC -o empty.o -
		link() { cc empty.o -Wl,--no-as-needed,-rpath-link,own -Lown "$@"; }
		link -shared -o own/libb.so; link -shared -o own/liba.so -lb; cp own/* env
		link -o bin/rpath -la -Wl,--disable-new-dtags,-rpath,'$ORIGIN/../own'
		link -o bin/runpath -la -Wl,--enable-new-dtags,-rpath,'${ORIGIN}/../own'
		ln -s bin/* .; ldd rpath`)
	setup.Dir = dir
	if output, err := setup.CombinedOutput(); err != nil {
		t.Skipf("no C compiler for ELF: %v\n%s", err, output)
	}
	for _, name := range []string{"rpath", "runpath"} {
		for _, libraryPath := range []string{"", dir + "/env"} {
			program, err := Open(filepath.Join(dir, name))
			if err != nil {
				t.Fatal(err)
			}
			defer program.Close()
			list := exec.Command(program.Path)
			list.Env = []string{"LD_TRACE_LOADED_OBJECTS=1", "LD_LIBRARY_PATH=" + libraryPath}
			want, _ := list.Output()
			libraries := Search{LibraryPath: libraryPath, Replace: func(string) string { return "" }}.Libraries(program)
			defer libraries.Close()
			if len(libraries) < 3 {
				t.Errorf("%s has only %v", name, libraries)
			}
			for _, l := range libraries {
				found := "not found"
				if l.Object != nil {
					found = strings.Replace(l.Object.Path, "/./", "/", 1)
				}
				if !strings.HasPrefix(l.Name, "ld-") && !strings.Contains(string(want), l.Name+" => "+found) {
					t.Errorf("%s with %q: %s is %s, but the loader says\n%s", name, libraryPath, l.Name, found, want)
				}
			}
		}
	}
}
