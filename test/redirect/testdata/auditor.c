/* A user's own auditor. */
#include <unistd.h>

unsigned la_version(unsigned version) { return write(1, "audited\n", 8) > 0 ? version : 0; }
