/* Takes locks that are free, waits for some that are not, and checks what each call returns. */
#define _GNU_SOURCE
#include <errno.h>
#include <hodo.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d\n", __LINE__), exit(1)))

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, robust;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_spinlock_t spin;
static pthread_barrier_t barrier;
static sem_t semaphore;
static const struct timespec past = {0, 0}, invalid = {0, -1};

static pthread_t start(void *(*routine)(void *)) {
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, routine, NULL));
    return thread;
}

static void *abandon(void *nothing) {
    CHECK(!pthread_mutex_lock(&robust));
    return nothing;
}

static void take_free_locks(void) {
    pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    errno = 42;
    CHECK(!pthread_mutex_lock(&mutex) && !pthread_mutex_unlock(&mutex));
    CHECK(!pthread_mutex_lock(&recursive) && !pthread_mutex_lock(&recursive));
    CHECK(!pthread_mutex_unlock(&recursive) && !pthread_mutex_unlock(&recursive));
    CHECK(!pthread_rwlock_rdlock(&table) && !pthread_rwlock_unlock(&table));
    CHECK(!pthread_rwlock_wrlock(&table) && !pthread_rwlock_unlock(&table));
    CHECK(!pthread_spin_lock(&spin) && !pthread_spin_unlock(&spin));
    CHECK(!sem_post(&semaphore) && !sem_wait(&semaphore) && errno == 42);
}

static void make_mistakes(void) {
    pthread_mutex_t checked = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    CHECK(!pthread_mutex_lock(&checked) && pthread_mutex_lock(&checked) == EDEADLK && !pthread_mutex_unlock(&checked));
    CHECK(pthread_rwlock_timedwrlock(&table, &invalid) == EINVAL);
    CHECK(sem_timedwait(&semaphore, &past) == -1 && errno == ETIMEDOUT);
    CHECK(!pthread_mutex_lock(&mutex) && pthread_cond_timedwait(&condition, &mutex, &past) == ETIMEDOUT);
    CHECK(!pthread_mutex_unlock(&mutex));

    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&robust, &attributes);
    pthread_join(start(abandon), NULL);
    CHECK(pthread_mutex_lock(&robust) == EOWNERDEAD && !pthread_mutex_unlock(&robust));
    CHECK(pthread_mutex_lock(&robust) == ENOTRECOVERABLE && pthread_mutex_lock(&robust) == ENOTRECOVERABLE);
}

static void *contend(void *nothing) {
    pthread_barrier_wait(&barrier);
    CHECK(!pthread_mutex_lock(&mutex) && !pthread_mutex_unlock(&mutex));
    return nothing;
}

static void clean_up(void *name) {
    hodo_end(name);
    pthread_mutex_unlock(&mutex);
}

static void *sleep_for_ever(void *nothing) {
    hodo_begin("asleep");
    pthread_mutex_lock(&mutex);
    pthread_cleanup_push(clean_up, "asleep");
    while (!pthread_cond_wait(&condition, &mutex)) continue;
    pthread_cleanup_pop(1);
    return nothing;
}

int main(void) {
    pthread_spin_init(&spin, 0);
    sem_init(&semaphore, 0, 0);
    pthread_barrier_init(&barrier, NULL, 2);

    hodo_begin("free");
    take_free_locks();
    hodo_end("free");

    hodo_begin("wrong");
    make_mistakes();
    hodo_end("wrong");

    hodo_begin("held");
    pthread_mutex_lock(&mutex);
    pthread_t thread = start(contend);
    pthread_barrier_wait(&barrier);
    /* glibc's word becomes 2 when somebody waits. */
    while (__atomic_load_n(&mutex.__data.__lock, __ATOMIC_SEQ_CST) != 2) usleep(1000);
    usleep(50000);
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);
    hodo_end("held");

    void *result;
    thread = start(sleep_for_ever);
    CHECK(!pthread_cancel(thread) && !pthread_join(thread, &result) && result == PTHREAD_CANCELED);
    return 0;
}
