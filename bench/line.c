/* Prints the nanoseconds that a cache line takes from the first CPU to the second. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

enum { TRIPS = 5000 };
static _Alignas(128) atomic_long ball;

static void *play(void *cpu) {
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET((long)cpu, &set);
    sched_setaffinity(0, sizeof set, &set);
    double least = 1e9;
    for (long turn = (long)cpu, batch = 0; batch < 10; batch++) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        for (int i = 0; i < TRIPS; i++, turn += 2) {
            while (atomic_load_explicit(&ball, memory_order_acquire) != turn) continue;
            atomic_store_explicit(&ball, turn + 1, memory_order_release);
        }
        clock_gettime(CLOCK_MONOTONIC, &end);
        double each = ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / (2 * TRIPS);
        if (each < least) least = each;
    }
    if (!cpu) printf("%.0f\n", least);
    return NULL;
}

int main(void) {
    pthread_t other;
    pthread_create(&other, NULL, play, (void *)1);
    play(0);
    return pthread_join(other, NULL);
}
