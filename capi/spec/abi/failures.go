package abi

// Error classes for surviving failures, which are not in the standard.
const (
	MPIX_ERR_PROC_FAILED         = 101
	MPIX_ERR_PROC_FAILED_PENDING = 102
	MPIX_ERR_REVOKED             = 103
)
