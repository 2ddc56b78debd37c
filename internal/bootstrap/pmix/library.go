//go:build cgo && linux

package pmix

/*
#cgo CFLAGS: -Wall -fvisibility=hidden
#cgo LDFLAGS: -ldl
#include <stdlib.h>
#include "library.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/covey-mpi/covey/internal/bootstrap"
)

// Go's memory is handed to C here without a copy. libpmix keeps no pointer once a blocking call returns.

const wholeJob = C.PMIX_RANK_WILDCARD

// The keys of what a launcher tells.
const (
	keyJobSize      = C.PMIX_JOB_SIZE
	keyUniverseSize = C.PMIX_UNIV_SIZE
	keyAppNum       = C.PMIX_APPNUM
	keyMapping      = C.PMIX_ANL_MAP
	keyNodes        = C.PMIX_NUM_NODES
	keyHost         = C.PMIX_HOSTNAME
	keyLocalSize    = C.PMIX_LOCAL_SIZE
	keyLocalPeers   = C.PMIX_LOCAL_PEERS
	keyCPUs         = C.PMIX_CPUSET
)

// A reach says how far a get looks.
type reach string

const (
	inProcess reach = C.PMIX_OPTIONAL
	onHost    reach = C.PMIX_IMMEDIATE
	inJob     reach = ""
)

// A status is a failure that libpmix reports.
type status C.int

const (
	errTimeout     status = C.PMIX_ERR_TIMEOUT
	errUnsupported status = C.PMIX_ERR_NOT_SUPPORTED
)

func (s status) Error() string { return C.GoString(C.covey_pmix_explain(C.int(s))) }

func (s status) Is(target error) bool {
	return target == bootstrap.ErrNotFound && s == C.PMIX_ERR_NOT_FOUND
}

func check(function string, code C.int) error {
	if code == C.PMIX_SUCCESS {
		return nil
	}
	return fmt.Errorf("%s: %w", function, status(code))
}

func text(s string) *C.char { return (*C.char)(pointer(append([]byte(s), 0))) }

func pointer(b []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(b)) }

// A value is a number, or else bytes or a string.
type value struct {
	number int
	bytes  []byte
}

func take(v *C.struct_covey_pmix_value) value {
	defer C.free(unsafe.Pointer(v.bytes))
	return value{int(v.number), C.GoBytes(unsafe.Pointer(v.bytes), C.int(v.size))}
}

func load(path string) error {
	var why [1024]C.char
	if !C.covey_pmix_load(text(path), &why[0], C.size_t(len(why))) {
		return errors.New(C.GoString(&why[0]))
	}
	return nil
}

func initialize(threadName string) (namespace string, rank int, err error) {
	var self C.pmix_proc_t
	err = check("PMIx_Init", C.covey_pmix_init(text(threadName), &self))
	return C.GoString(&self.nspace[0]), int(self.rank), err
}

func put(key string, data []byte) error {
	return check("PMIx_Put", C.covey_pmix_put(text(key), pointer(data), C.size_t(len(data))))
}

func commit() error { return check("PMIx_Commit", C.covey_pmix_commit()) }

func fence(collect bool) error { return check("PMIx_Fence", C.covey_pmix_fence(C.bool(collect))) }

// getting keeps gets apart. When two overlap, libpmix 5.0.8 reads freed memory, and loses one's answer.
var getting sync.Mutex

func get(rank int, key string, r reach) (value, error) {
	getting.Lock()
	defer getting.Unlock()
	var found C.struct_covey_pmix_value
	code := C.covey_pmix_get(C.uint32_t(rank), text(key), text(string(r)), &found)
	return take(&found), check("PMIx_Get of "+key, code)
}

func publish(key string, data []byte) error {
	return check("PMIx_Publish", C.covey_pmix_publish(text(key), pointer(data), C.size_t(len(data))))
}

func lookup(key string) (value, error) {
	var found C.struct_covey_pmix_value
	code := C.covey_pmix_lookup(text(key), &found)
	return take(&found), check("PMIx_Lookup", code)
}

func unpublish(key string) error { return check("PMIx_Unpublish", C.covey_pmix_unpublish(text(key))) }

func abort(code int) error { return check("PMIx_Abort", C.covey_pmix_abort(C.int(code))) }

func finalize() error { return check("PMIx_Finalize", C.covey_pmix_finalize()) }
