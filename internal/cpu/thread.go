package cpu

// OwnThreadPrefix starts the name of each thread that a C library runs for Covey. Such a thread
// is not the program's: it ends no deadlock, and keeps no process alive (capi/loader/shell/thread.c).
const OwnThreadPrefix = "covey:"
