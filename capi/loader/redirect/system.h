/* What the auditor would take from libc. It links none, since a second libc would slow
 * every start. It includes none of its headers, since few hosts have them for 32 bits. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

typedef unsigned long word;

enum { PATH_SIZE = 4096, CURRENT_DIRECTORY = -100, CLOSE_ON_EXEC = 02000000 };

#if defined __x86_64__
enum { SYS_READ = 0, SYS_WRITE = 1, SYS_CLOSE = 3, SYS_LSEEK = 8, SYS_MMAP = 9, SYS_MUNMAP = 11, SYS_EXECVE = 59, SYS_OPENAT = 257, SYS_READLINKAT = 267 };
#elif defined __aarch64__
enum { SYS_OPENAT = 56, SYS_CLOSE = 57, SYS_LSEEK = 62, SYS_READ = 63, SYS_WRITE = 64, SYS_READLINKAT = 78, SYS_MUNMAP = 215, SYS_EXECVE = 221, SYS_MMAP = 222 };
#elif defined __i386__
enum { SYS_READ = 3, SYS_WRITE = 4, SYS_CLOSE = 6, SYS_EXECVE = 11, SYS_LSEEK = 19, SYS_OPENAT = 295, SYS_READLINKAT = 305 };
#endif

/* Returns a negative number on failure. A sixth argument is always 0, and 32-bit calls have four. */
static inline long system_call(long number, word a, word b, word c, word d, word e)
{
#if defined __x86_64__
    register word r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = 0;
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
    return number;
#elif defined __aarch64__
    register word x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
    register word x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = 0;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
#elif defined __i386__
    (void)e;
    __asm__ volatile("int $0x80" : "+a"(number) : "b"(a), "c"(b), "d"(c), "S"(d) : "memory");
    return number;
#endif
}

static inline long open_file(const char *path) { return system_call(SYS_OPENAT, CURRENT_DIRECTORY, (word)path, CLOSE_ON_EXEC, 0, 0); }
static inline long read_file(long fd, void *into, size_t size) { return system_call(SYS_READ, fd, (word)into, size, 0, 0); }
static inline long seek_file(long fd, word offset, bool from_end) { return system_call(SYS_LSEEK, fd, offset, from_end ? 2 : 0, 0, 0); }
static inline void close_file(long fd) { system_call(SYS_CLOSE, fd, 0, 0, 0, 0); }

static inline size_t length(const char *text)
{
    size_t n = 0;
    while (text[n])
        n++;
    return n;
}

/* Returns what follows the prefix in text, or null if text does not start with it. */
static inline char *after(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (*text != *prefix)
            return NULL;
    return (char *)text;
}

static inline bool equal(const char *a, const char *b) { return (a = after(a, b)) && !*a; }

/* Returns the first c in text, or its end. */
static inline char *find(const char *text, char c)
{
    while (*text && *text != c)
        text++;
    return (char *)text;
}

/* Returns the end of the copy. From may lie later in the same string. */
static inline char *append(char *to, const char *from)
{
    while ((*to = *from++))
        to++;
    return to;
}

static inline const char *base_name(const char *path)
{
    const char *slash;
    while (*(slash = find(path, '/')))
        path = slash + 1;
    return path;
}
