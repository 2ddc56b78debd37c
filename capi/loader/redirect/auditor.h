/* The auditor is the library in LD_AUDIT that has glibc's loader give a program Covey's
 * libraries in place of another MPI's. It is loaded into every process below a rank. */
#pragma once
#include "elf.h"

#define EXPORT __attribute__((visibility("default")))

/* process.c */
extern char **environment;
void note_process(char **argv, char **envp);
const char *program_name(void);
char *variable(const char *prefix);
void unset(const char *prefix);
void restart(const char *setting);

/* audit.c */
extern char library_directory[]; /* the installation's lib, or empty if nothing is redirected */
void restart_unaudited(void);

/* tls.c */
void take_tls_grant(void);
void make_room_for_tls(const struct link_map *object);
