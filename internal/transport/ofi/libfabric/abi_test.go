package libfabric

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// The names that differ from libfabric's by more than their prefix.
var (
	structures = map[string]string{
		"fid": "fid", "nic": "fid_nic", "fabric": "fid_fabric", "domain": "fid_domain", "av": "fid_av", "cq": "fid_cq", "mr": "fid_mr", "ep": "fid_ep",
	}
	fields = map[string]string{
		"domain_id": "attr.pci.domain_id", "bus_id": "attr.pci.bus_id", "device_id": "attr.pci.device_id", "function_id": "attr.pci.function_id",
	}
	// The library reads or writes these whole.
	whole = []string{"av_attr", "cq_attr", "cq_msg_entry", "context2", "rma_iov", "msg_rma"}
)

// assertions returns C that compiles only if abi.h agrees with libfabric's headers.
func assertions(abi string) string {
	var c strings.Builder
	assert := func(format string, args ...any) { fmt.Fprintf(&c, "_Static_assert("+format+", \"\");\n", args...) }
	for _, header := range []string{"fabric", "fi_atomic", "fi_cm", "fi_endpoint", "fi_errno", "fi_rma"} {
		fmt.Fprintf(&c, "#include <rdma/%s.h>\n", header)
	}
	c.WriteString(abi)
	for _, match := range regexp.MustCompile(`#define OFI_(\w+)`).FindAllStringSubmatch(abi, -1) {
		assert("OFI_%s == FI_%[1]s", match[1])
	}
	function, field := regexp.MustCompile(`(?s)\(\*(\w+)\)\(.*?\)`), regexp.MustCompile(`(\w+)(?:\[\d+\])?[,;]`)
	for _, match := range regexp.MustCompile(`(?s)struct ofi_(\w+) \{(.*?)\};`).FindAllStringSubmatch(abi, -1) {
		ours, theirs := "struct ofi_"+match[1], "struct fi_"+match[1]
		if name := structures[match[1]]; name != "" {
			theirs = "struct " + name
		}
		for _, f := range field.FindAllStringSubmatch(function.ReplaceAllString(match[2], "$1"), -1) {
			if their := strings.TrimSuffix(fields[f[1]], f[1]) + f[1]; f[1] != "unused" {
				assert("offsetof(%s, %s) == offsetof(%s, %s) && sizeof ((%[1]s *)0)->%[2]s == sizeof ((%[3]s *)0)->%[4]s", ours, f[1], theirs, their)
			}
		}
	}
	for _, name := range whole {
		assert("sizeof(struct ofi_%s) == sizeof(struct fi_%[1]s)", name)
	}
	assert("sizeof(struct ofi_cq_err_entry) >= sizeof(struct fi_cq_err_entry)")
	return c.String()
}

func TestDeclarationsMatchTheHeaders(t *testing.T) {
	if _, err := os.Stat("/usr/include/rdma/fabric.h"); err != nil && os.Getenv("COVEY_TEST_PREFIX") == "" {
		t.Skip("libfabric's headers are not installed")
	}
	abi, err := os.ReadFile("abi.h")
	if err != nil {
		t.Fatal(err)
	}
	source := assertions(string(abi))
	cmd := exec.Command("cc", "-w", "-fsyntax-only", "-xc", "-")
	cmd.Stdin = strings.NewReader(source)
	if output, err := cmd.CombinedOutput(); err != nil || strings.Count(source, "offsetof") < 300 {
		t.Errorf("%v, with %d offsets\n%s", err, strings.Count(source, "offsetof")/2, output)
	}
}
