/* Uses no MPI. It starts a thread with a small stack, and prints what a restart could have changed. */
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* Its header needs the kernel's, which few hosts have for 32 bits. */
enum { PR_GET_NAME = 16 };
int prctl(int, ...);

#ifdef IMPORT
extern __thread char large[];
#endif

static void *work(void *result) { return result; }

int main(int argc, char **argv)
{
    char name[16] = "";
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    int started = !pthread_create(&thread, &attributes, work, NULL) && !pthread_join(thread, NULL);
#ifdef IMPORT
    large[1] = 1;
#endif
    prctl(PR_GET_NAME, name);
    printf("%s thread=%d tunables=%s", name, started, getenv("GLIBC_TUNABLES") ? getenv("GLIBC_TUNABLES") : "unset");
    for (int i = 0; i < argc; i++)
        printf(" [%s]", argv[i]);
    puts("");
}
