/* The process's name and environment, and starting it again. */
#include "auditor.h"

char **environment;
static char **arguments;
static const struct tagged *auxiliary;

void note_process(char **argv, char **envp)
{
    arguments = argv, environment = envp;
    while (*envp)
        envp++;
    auxiliary = (const struct tagged *)(envp + 1);
}

/* The name of the executable's file, whichever link it was started by. */
const char *program_name(void)
{
    static char path[PATH_SIZE];
    if (!path[0])
        system_call(SYS_READLINKAT, CURRENT_DIRECTORY, (word) "/proc/self/exe", (word)path, sizeof path - 1, 0);
    return base_name(path);
}

/* Returns the value of the variable whose entry starts with prefix, or null. */
char *variable(const char *prefix)
{
    char *value = NULL;
    for (char **entry = environment; *entry && !value; entry++)
        value = after(*entry, prefix);
    return value;
}

/* Removes all variables whose entries start with prefix. */
void unset(const char *prefix)
{
    char **kept = environment, **entry = environment;
    for (; *entry; entry++)
        if (!after(*entry, prefix))
            *kept++ = *entry;
    while (kept < entry)
        *kept++ = NULL;
}

static void execute(const char *path, char **argv, char **envp) { system_call(SYS_EXECVE, (word)path, (word)argv, (word)envp, 0, 0); }

/* Repeats the call that started the process, so that its name stays the same. */
static void repeat_exec(char **envp)
{
    const char *path = (const char *)value_of(auxiliary, AT_EXECFN);
    char head[sizeof ELF_MAGIC] = "", **argv = arguments;
    long fd = path && *argv ? open_file(path) : -1;
    if (fd < 0)
        return;
    read_file(fd, head, sizeof head - 1);
    close_file(fd);
    if (!after(head, ELF_MAGIC)) /* The kernel has put the script's interpreter first. */
        for (argv++; *argv && !equal(*argv, path);)
            argv++;
    if (*argv)
        execute(path, argv, envp);
}

/* In "ld.so PROGRAM", only the kernel still knows all the arguments. */
static void repeat_command_line(char **envp)
{
    char chunk[1024];
    long fd = open_file("/proc/self/cmdline"), size = 0, count = 0, n;
    if (fd < 0)
        return;
    for (; (n = read_file(fd, chunk, sizeof chunk)) > 0; size += n)
        for (long i = 0; i < n; i++)
            count += !chunk[i];
    char line[size + 1], *argv[count + 1];
    seek_file(fd, 0, false);
    n = read_file(fd, line, size);
    close_file(fd);
    if (n != size || !count)
        return;
    argv[0] = line;
    for (long i = 1; i < count; i++)
        argv[i] = find(argv[i - 1], 0) + 1;
    argv[count] = NULL;
    execute("/proc/self/exe", argv, envp);
}

/* Starts the process again with one variable replaced. It returns only if that fails. */
void restart(const char *setting)
{
    size_t count = 0, name_size = find(setting, '=') - setting + 1;
    while (environment[count])
        count++;
    char *envp[count + 2], **next = envp, name[length(setting) + 1];
    append(name, setting);
    name[name_size] = 0;
    for (size_t i = 0; i < count; i++)
        if (!after(environment[i], name))
            *next++ = environment[i];
    next[0] = (char *)setting, next[1] = NULL;
    if (value_of(auxiliary, AT_BASE))
        repeat_exec(envp);
    repeat_command_line(envp);
}
