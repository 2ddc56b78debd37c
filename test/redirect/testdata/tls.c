/* A library with more thread-local data than glibc keeps in reserve. */
#ifndef ALIGNMENT
#define ALIGNMENT 16
#endif
_Alignas(ALIGNMENT) __thread char large[40000];

char *address(void) { return large; }
