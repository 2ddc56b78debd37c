//go:build cgo && linux

package pmix

import "testing"

func TestFencesCollectOnlyWhereSlurmBuildsNoTree(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"default":    "ClusterName=a\n#TreeWidth=2\nTopologyPlugin=topology/tree # TreeWidth=2\n",
		"narrow":     "ClusterName=a treewidth = 8\n",
		"includes":   "TreeWidth=8\ninclude parts/wide\nInclude default\n",
		"parts/wide": "TreeWidth=65533",
		"garbled":    "TreeWidth=wide\n",
		"cyclic":     "Include cyclic\n",
		"incomplete": "Include absent\n",
	})
	const slurm = "slurm.pmix.7.0"
	for _, c := range []struct {
		namespace, config string
		nodes             int
		want              bool
	}{
		{"prterun-login-7@1", "default", 2, false},
		{slurm, "absent", 1, false},
		{slurm, "default", 0, true},
		{slurm, "default", 49, true},
		{slurm, "default", 50, false},
		{slurm, "narrow", 7, true},
		{slurm, "narrow", 8, false},
		{slurm, "includes", 1000, true},
		{slurm, "includes", 65533, false},
		{slurm, "absent", 1000, true},
		{slurm, "garbled", 1000, true},
		{slurm, "cyclic", 1000, true},
		{slurm, "incomplete", 1000, true},
	} {
		t.Setenv("SLURM_CONF", dir+"/"+c.config)
		if got := mustCollect(c.namespace, c.nodes); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
