/* A library with more thread-local data than glibc keeps in reserve. */
__thread char large[40000];

char *address(void) { return large; }
