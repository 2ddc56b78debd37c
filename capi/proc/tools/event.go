package tools

import "github.com/covey-mpi/covey/capi/marshal"

// The standard leaves it to each library which enumerations, events and event
// sources it has. Covey has none, so no index, name or handle of one is valid.

// TEnumGetInfo is MPI_T_enum_get_info.
func TEnumGetInfo(_ Tools, _ marshal.Handle, _, _, _ marshal.Address) error { return errNoHandle }

// TEnumGetItem is MPI_T_enum_get_item.
func TEnumGetItem(_ Tools, _ marshal.Handle, _ int, _, _, _ marshal.Address) error {
	return errNoHandle
}

// TEventCallbackGetInfo is MPI_T_event_callback_get_info.
func TEventCallbackGetInfo(_ Tools, _ marshal.Handle, _ int, _ marshal.Address) error {
	return errNoHandle
}

// TEventCallbackSetInfo is MPI_T_event_callback_set_info.
func TEventCallbackSetInfo(_ Tools, _ marshal.Handle, _ int, _ marshal.Handle) error {
	return errNoHandle
}

// TEventCopy is MPI_T_event_copy.
func TEventCopy(_ Tools, _ marshal.Handle, _ marshal.Address) error { return errNoHandle }

// TEventGetIndex is MPI_T_event_get_index.
func TEventGetIndex(_ Tools, _, _ marshal.Address) error { return errNoName }

// TEventGetInfo is MPI_T_event_get_info.
func TEventGetInfo(_ Tools, _ int, _, _, _, _, _, _, _, _, _, _, _ marshal.Address) error {
	return errNoIndex
}

// TEventGetNum is MPI_T_event_get_num.
func TEventGetNum(_ Tools, count marshal.OutInt) { count.Set(0) }

// TEventGetSource is MPI_T_event_get_source.
func TEventGetSource(_ Tools, _ marshal.Handle, _ marshal.Address) error { return errNoHandle }

// TEventGetTimestamp is MPI_T_event_get_timestamp.
func TEventGetTimestamp(_ Tools, _ marshal.Handle, _ marshal.Address) error { return errNoHandle }

// TEventHandleAlloc is MPI_T_event_handle_alloc.
func TEventHandleAlloc(_ Tools, _ int, _ marshal.Address, _ marshal.Handle, _ marshal.Address) error {
	return errNoIndex
}

// TEventHandleFree is MPI_T_event_handle_free.
func TEventHandleFree(_ Tools, _ marshal.Handle, _, _ marshal.Address) error { return errNoHandle }

// TEventHandleGetInfo is MPI_T_event_handle_get_info.
func TEventHandleGetInfo(_ Tools, _ marshal.Handle, _ marshal.Address) error { return errNoHandle }

// TEventHandleSetInfo is MPI_T_event_handle_set_info.
func TEventHandleSetInfo(_ Tools, _, _ marshal.Handle) error { return errNoHandle }

// TEventRead is MPI_T_event_read.
func TEventRead(_ Tools, _ marshal.Handle, _ int, _ marshal.Address) error { return errNoHandle }

// TEventRegisterCallback is MPI_T_event_register_callback.
func TEventRegisterCallback(_ Tools, _ marshal.Handle, _ int, _ marshal.Handle, _, _ marshal.Address) error {
	return errNoHandle
}

// TEventSetDroppedHandler is MPI_T_event_set_dropped_handler.
func TEventSetDroppedHandler(_ Tools, _ marshal.Handle, _ marshal.Address) error { return errNoHandle }

// TSourceGetInfo is MPI_T_source_get_info.
func TSourceGetInfo(_ Tools, _ int, _, _, _, _, _, _, _, _ marshal.Address) error { return errNoIndex }

// TSourceGetNum is MPI_T_source_get_num.
func TSourceGetNum(_ Tools, count marshal.OutInt) { count.Set(0) }

// TSourceGetTimestamp is MPI_T_source_get_timestamp.
func TSourceGetTimestamp(_ Tools, _ int, _ marshal.Address) error { return errNoIndex }
