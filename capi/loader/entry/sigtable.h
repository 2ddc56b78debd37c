// An entry of the runtime's sigtable is 24 bytes long, and starts with its flags.
#define SIGCHLD runtime·sigtable+(17*24)(SB)
#define SIGPROF runtime·sigtable+(27*24)(SB)
#define SIGSTKFLT runtime·sigtable+(16*24)(SB)
#define SIGRTMIN runtime·sigtable+(34*24)(SB)

#define NOTIFY 0x1
#define THROW 0x4
#define SETSTACK 0x40
#define UNBLOCK 0x80
#define IGNORE 0x100
