/* The auditor's start. It has no hook on symbols, so calls between libraries go as without it. */
#include "auditor.h"

/* How the auditor's entry in LD_AUDIT ends. internal/launch/redirect writes it. */
#define ENTRY_END "/covey/redirect/${PLATFORM}.so"

enum { LONGEST_ENTRY = 254 }; /* that the loader reads */

char library_directory[LONGEST_ENTRY + 1];

/* Programs of other MPIs that keep their own library, as does all that they start. */
static const char *const vendor_programs[] = {
    "mpirun", "mpiexec", "mpiexec.hydra", "mpiexec.gforker", "mpirun_rsh", "orterun", "prterun", "prte", "prun",
    "ompi_info", "mpichversion", "mpivars", "impi_info",
};

/* What Covey's launcher tells a rank, which would mislead another launcher's ranks. */
static const char *const rank_variables[] = {
    "PMI_FD=", "PMI_RANK=", "PMI_SIZE=", "COVEY_CONTROL_FD=", "MPI_LOCALRANKID=", "MPI_LOCALNRANKS=", "OMPI_COMM_WORLD_",
    "OMPI_MCA_orte_local_daemon_uri=", "OMPI_MCA_mpi_oversubscribe=",
};

static const struct link_map *program;
static bool has_started;

/* Returns the auditor's entry in a list, and sets *directory_end. */
static char *own_entry(char *list, char **directory_end)
{
    for (char *entry = list, *p = list; p && *p; p++) {
        const char *rest = after(p, ENTRY_END);
        if (*p == ':')
            entry = p + 1;
        if (rest && (!*rest || *rest == ':'))
            return *directory_end = p, entry;
    }
    return NULL;
}

__attribute__((constructor)) static void begin(int argc, char **argv, char **envp)
{
    (void)argc;
    note_process(argv, envp);
    char *end, *entry = own_entry(variable("LD_AUDIT="), &end);
    for (char *to = library_directory; entry && entry < end && to < library_directory + LONGEST_ENTRY;)
        *to++ = *entry++;
    take_tls_grant();
}

static bool is_vendor_program(void)
{
    for (size_t i = 0; i < sizeof vendor_programs / sizeof *vendor_programs; i++)
        if (equal(program_name(), vendor_programs[i]))
            return true;
    return false;
}

static void drop_own_entry(void)
{
    char *list = variable("LD_AUDIT="), *end, *entry = own_entry(list, &end);
    if (!entry)
        return;
    end = find(end, ':');
    if (*end)
        append(entry, end + 1);
    else if (entry > list)
        entry[-1] = 0;
    else
        unset("LD_AUDIT=");
}

/* This is for a process that no auditor can serve. The library path still redirects it, unless it has an RPATH. */
void restart_unaudited(void)
{
    const char *own_path = variable("LD_LIBRARY_PATH=");
    char setting[2 * PATH_SIZE + (own_path ? length(own_path) : 0)], *end = append(setting, "LD_LIBRARY_PATH=");
    end = append(append(end, library_directory), "/covey/mpich:");
    end = append(append(end, library_directory), "/covey/openmpi");
    if (own_path && *own_path)
        append(append(end, ":"), own_path);
    drop_own_entry();
    restart(setting);
}

/* Keeps the auditor and the job from this process's children. */
static void leave_job(void)
{
    drop_own_entry();
    for (size_t i = 0; i < sizeof rank_variables / sizeof *rank_variables; i++)
        unset(rank_variables[i]);
}

/* Every version of the interface has these functions in the same form. */
EXPORT unsigned la_version(unsigned version)
{
    if (is_vendor_program())
        library_directory[0] = 0;
    return version;
}

EXPORT unsigned la_objopen(const struct link_map *object, long name_space, word *cookie)
{
    (void)cookie;
    if (!has_started && !name_space) {
        program = program ? program : object;
        make_room_for_tls(object);
    }
    return 0;
}

/* The loader reads LD_AUDIT until the program's libraries are there, so it changes only then. */
EXPORT void la_activity(word *cookie, unsigned activity)
{
    if (has_started || activity != LA_ACT_CONSISTENT || *cookie != (word)program)
        return;
    has_started = true;
    if (is_vendor_program())
        leave_job();
}
