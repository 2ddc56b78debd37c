package packages

import (
	"path/filepath"
	"strings"
	"testing"
)

// imagesOf has the tests that cannot run on both 2 and 3 images.
var imagesOf = map[string][]int{
	"allocatable_p2p_event_post":             {4},
	"co_sum_test":                            {2, 4},
	"coarray_burgers_pde":                    {2},
	"coarray_distributed_transpose":          {2},
	"issue-422-send-get":                     {3},
	"issue-488-multi-dim-cobounds":           {8},
	"issue-493-coindex-slice":                {8},
	"issue-515-mimic-mpi-gatherv":            {2},
	"issue-552-send_by_ref-singleton":        {2},
	"sendget_convert_char_array":             {3},
	"sendget_convert_nums":                   {3},
	"source-alloc-sync":                      {2},
	"static_event_post_issue_293":            {3},
	"strided_sendget":                        {3},
	"sync_image_ring_abort_on_stopped_image": {3},
	"sync_team":                              {8},
	"team_number":                            {8},
}

// TestCoarrays runs the tests of OpenCoarrays, as built for MPICH.
func TestCoarrays(t *testing.T) {
	programs, _ := filepath.Glob("/usr/lib/*/open-coarrays/mpich/bin/OpenCoarrays-*-tests/*")
	if need(t); programs == nil {
		skip(t, "libcoarrays-mpich-dev is not installed")
	}
	for _, program := range programs {
		name, command := filepath.Base(program), []string{program}
		// Debian's library is built without failed images, so their tests fail on MPICH too.
		if strings.HasPrefix(name, "image_fail") || !*all && name != "initialize_mpi" && name != "atomics" {
			continue
		}
		if name == "increment_my_neighbor" {
			continue // It races with the stores of its neighbour's initial values. OpenCoarrays has since added a SYNC ALL.
		}
		if name == "issue-488-multi-dim-cobounds" {
			command = append(command, "true")
		}
		images := imagesOf[name]
		if images == nil {
			images = twoAndThree
		}
		t.Run(name, func(t *testing.T) {
			eachJob(t, images, func(j *job) { j.want(j.onCovey(command...), "(?i)test passed") })
		})
	}
}
