package errclass

// The classes of MPI 5.0, numbered as in its standard ABI.
const (
	Success Class = iota
	Buffer
	Count
	Type
	Tag
	Comm
	Rank
	Request
	Root
	Group
	Op
	Topology
	Dims
	Arg
	Unknown
	Truncate
	Other
	Intern
	Pending
	InStatus
	Access
	Amode
	Assert
	BadFile
	Base
	Conversion
	Disp
	DupDatarep
	FileExists
	FileInUse
	File
	InfoKey
	InfoNokey
	InfoValue
	Info
	IO
	Keyval
	Locktype
	Name
	NoMem
	NotSame
	NoSpace
	NoSuchFile
	Port
	Quota
	ReadOnly
	RMAAttach
	RMAConflict
	RMARange
	RMAShared
	RMASync
	Service
	Size
	Spawn
	UnsupportedDatarep
	UnsupportedOperation
	Win
	RMAFlavor
	ProcAborted
	ValueTooLarge
	Session
	Errhandler
	ABI
)

// Classes beyond the standard.
const (
	ProcFailed Class = iota + 101
	ProcFailedPending
	Revoked
	Cancelled
	Deadlock
	ProcFinished
	Abandoned
)

var meanings = [...]string{
	Success:              "success",
	Buffer:               "invalid buffer",
	Count:                "invalid count",
	Type:                 "invalid datatype",
	Tag:                  "invalid tag",
	Comm:                 "invalid communicator",
	Rank:                 "invalid rank",
	Request:              "invalid request",
	Root:                 "invalid root",
	Group:                "invalid group",
	Op:                   "invalid operation",
	Topology:             "invalid topology",
	Dims:                 "invalid dimensions",
	Arg:                  "invalid argument",
	Unknown:              "unknown error",
	Truncate:             "message truncated",
	Other:                "other error",
	Intern:               "internal error",
	Pending:              "request still pending",
	InStatus:             "error is in the status",
	Access:               "permission denied",
	Amode:                "invalid access mode",
	Assert:               "invalid assertion",
	BadFile:              "invalid file name",
	Base:                 "invalid base address",
	Conversion:           "data conversion failed",
	Disp:                 "invalid displacement",
	DupDatarep:           "data representation already defined",
	FileExists:           "file exists",
	FileInUse:            "file in use",
	File:                 "invalid file",
	InfoKey:              "invalid info key",
	InfoNokey:            "no such info key",
	InfoValue:            "invalid info value",
	Info:                 "invalid info object",
	IO:                   "input or output failed",
	Keyval:               "invalid attribute key",
	Locktype:             "invalid lock type",
	Name:                 "service name not published",
	NoMem:                "out of memory",
	NotSame:              "ranks disagree on a collective call",
	NoSpace:              "no space left",
	NoSuchFile:           "no such file",
	Port:                 "invalid port",
	Quota:                "quota exceeded",
	ReadOnly:             "file is read-only",
	RMAAttach:            "memory cannot be attached",
	RMAConflict:          "conflicting accesses to a window",
	RMARange:             "access outside the window",
	RMAShared:            "memory cannot be shared",
	RMASync:              "wrong window synchronisation",
	Service:              "invalid service name",
	Size:                 "invalid size",
	Spawn:                "spawn failed",
	UnsupportedDatarep:   "unsupported data representation",
	UnsupportedOperation: "unsupported operation",
	Win:                  "invalid window",
	RMAFlavor:            "wrong kind of window",
	ProcAborted:          "a peer process aborted",
	ValueTooLarge:        "value too large",
	Session:              "invalid session",
	Errhandler:           "invalid error handler",
	ABI:                  "ABI mismatch",
	ProcFailed:           "a peer process failed",
	ProcFailedPending:    "a possible sender failed",
	Revoked:              "communicator revoked",
	Cancelled:            "request cancelled",
	Deadlock:             "deadlock",
	ProcFinished:         "a peer process has finished",
	Abandoned:            "a rank has given up a collective",
}
