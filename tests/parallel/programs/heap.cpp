// Allocations of known sizes. Each region frees what it takes, unless it says otherwise.
#include <hodo.h>
#include <malloc.h>
#include <pthread.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>

#define REGION(work) (hodo_begin(#work), work(), hodo_end(#work))

static void check(bool holds) {
    if (!holds) std::abort();
}

template <class T> static T *keep(T *block) {
    check(block != nullptr);
    __asm__ volatile("" : : "r"(block) : "memory");
    return block;
}

// Allocated before any library's constructor has run, and so before the hooks.
static void *early;
[[gnu::used, gnu::section(".preinit_array")]] static void (*const allocate_early)() = [] { early = malloc(5000000); };

static void probe() { free(keep(malloc(1))); }
static void before() { probe(); }
static void after() { probe(); }

static void forms() {
    errno = EDOM;
    void *blocks[] = {malloc(1), calloc(2, 5), aligned_alloc(4, 100), memalign(64, 1000), nullptr, strdup("")};
    check(posix_memalign(&blocks[4], 256, 10000) == 0 && errno == EDOM);
    for (void *block : blocks) free(keep(block));
}

static void growing() {
    static volatile size_t too_much = PTRDIFF_MAX;
    void *block = keep(malloc(1000));
    block = keep(realloc(block, 200000));
    void *volatile same = block;
    check(!realloc(same, too_much));
    free(keep(malloc(100001)));
    free(keep(reallocarray(block, 3, 100000)));
}

static void operators() {
    struct alignas(128) Wide {
        char bytes[128];
    };
    delete keep(new int);
    delete[] keep(new (std::nothrow) char[1000]);
    delete keep(new Wide);
}

static void older_block() { free(keep(early)); }

// Each keeps 1000 bytes for the main thread to free, and frees a block in a destructor.
static void *work(void *key) {
    pthread_setspecific(*static_cast<pthread_key_t *>(key), keep(malloc(500)));
    hodo_begin("work");
    for (int i = 0; i < 1000; i++) free(keep(malloc(24)));
    void *kept = keep(malloc(1000));
    hodo_end("work");
    return kept;
}

static void threads() {
    pthread_key_t key;
    pthread_t all[8];
    pthread_key_create(&key, free);
    for (pthread_t &thread : all) check(!pthread_create(&thread, nullptr, work, &key));
    for (pthread_t thread : all) {
        void *kept = nullptr;
        pthread_join(thread, &kept);
        free(kept);
    }
}

int main() {
    void *base = keep(malloc(1000000));
    REGION(before);
    REGION(forms);
    REGION(growing);
    REGION(operators);
    REGION(older_block);
    REGION(after);
    REGION(threads);
    hodo_begin("last"), probe(), hodo_end("last");
    free(base);
}
