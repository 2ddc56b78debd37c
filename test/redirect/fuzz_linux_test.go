package redirect

import (
	"bytes"
	"os"
	"os/exec"
	"testing"
)

// The auditor reads a library's file before the loader has checked it.
func FuzzLibraryFiles(f *testing.F) {
	dir := f.TempDir()
	setup := exec.Command("sh", "-ec", `cc -fsanitize=address testdata/contents.c -o $0/contents; setarch -R $0/contents
		cc -s -shared -fPIC -nostdlib -Wl,-soname,libmpi.so.20,-z,noseparate-code,-z,norelro testdata/vendor.c -o $0/library`, dir)
	if output, err := setup.CombinedOutput(); err != nil {
		skip(f, string(output))
	}
	library, err := os.ReadFile(dir + "/library")
	if err != nil {
		f.Fatal(err)
	}
	for _, size := range []int{3, 64, 200, 1000, len(library)} {
		f.Add(library[:size])
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		cmd := exec.Command("setarch", "-R", dir+"/contents")
		cmd.Stdin = bytes.NewReader(file)
		output, err := cmd.CombinedOutput()
		if err != nil || bytes.Equal(file, library) && !bytes.Contains(output, []byte("refused")) {
			t.Errorf("%v\n%s", err, output)
		}
	})
}
