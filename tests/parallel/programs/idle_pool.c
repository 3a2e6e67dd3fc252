/* Exits while a thread still waits for work. */
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work = PTHREAD_COND_INITIALIZER;
static int is_idle;

static void *serve(void *unused) {
    pthread_mutex_lock(&mutex);
    __atomic_store_n(&is_idle, 1, __ATOMIC_SEQ_CST);
    while (!pthread_cond_wait(&work, &mutex)) continue;
    return unused;
}

int main(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve, NULL)) return 1;
    while (!__atomic_load_n(&is_idle, __ATOMIC_SEQ_CST) || pthread_mutex_trylock(&mutex)) usleep(1000);
    return 0;
}
