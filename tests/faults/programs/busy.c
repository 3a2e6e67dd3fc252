/* Records as fast as it can until it is killed, and keeps its own count of visits in the file `witness`.
 *
 * Each lane visits regions whose names start with its letter. Lane `a` repeats one name, `b` keeps adding names,
 * `c` starts a thread for every few visits, and `d` makes visits that are long enough to be logged in any run. */
#include <fcntl.h>
#include <hodo.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LANES = 4 };

static struct {
    atomic_ulong begun, finished, padding[6];
} *witness;

static void visit(int lane, unsigned long variant) {
    char name[32];
    snprintf(name, sizeof name, "%c%lu", 'a' + lane, variant);
    witness[lane].begun++;
    hodo_begin(name);
    if (lane == 3)
        usleep(150);
    hodo_end(name);
    witness[lane].finished++;
}

static void *one_name(void *unused) {
    for (;;)
        visit(0, 0);
    return unused;
}

static void *new_names(void *unused) {
    for (unsigned long count = 0;; count++)
        visit(1, count / 16 % 2000);
    return unused;
}

static void *short_life(void *unused) {
    for (int count = 0; count < 20; count++)
        visit(2, count % 3);
    return unused;
}

static void *new_threads(void *unused) {
    for (pthread_t thread; pthread_create(&thread, NULL, short_life, NULL) == 0;)
        pthread_join(thread, NULL);
    return unused;
}

int main(void) {
    witness = mmap(NULL, LANES * sizeof *witness, PROT_READ | PROT_WRITE, MAP_SHARED, open("witness", O_RDWR), 0);
    if (witness == MAP_FAILED)
        return 1;
    /* A hodo that lost its test must not fill the disk. */
    alarm(60);
    printf("%d\n", getpid());
    fflush(stdout);
    pthread_t thread;
    pthread_create(&thread, NULL, one_name, NULL);
    pthread_create(&thread, NULL, new_names, NULL);
    pthread_create(&thread, NULL, new_threads, NULL);
    for (;;)
        visit(3, 0);
}
