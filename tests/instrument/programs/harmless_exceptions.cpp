// Exceptions and cancellation through hooked functions, with destructors on the way.
#include <pthread.h>
#include <unistd.h>

#include <csetjmp>
#include <stdexcept>

#include "harmless.h"

static int destroyed;
static std::jmp_buf landing;

APART void t_destroy() { destroyed++; }

struct Guard {
    ~Guard() { t_destroy(); }
};

APART void t_throw(int kind) {
    EFFECT();
    if (kind == 1) throw std::runtime_error("thrown");
    if (kind == 2) std::longjmp(landing, 1);
    while (kind == 3) pause();
}

APART void t_tail(int kind) { EFFECT(); t_throw(kind); }
APART void t_guarded(int kind) { Guard guard; t_tail(kind); }
APART void t_caught() { EFFECT(); }

APART void t_rethrow() {
    try {
        t_guarded(1);
    } catch (...) {
        t_caught();
        throw;
    }
}

APART long t_catch(long a, long b, long c) {
    if (!setjmp(landing)) t_tail(2);
    try {
        t_rethrow();
    } catch (const std::exception &) {
        return a + b * c;
    }
    return -1;
}

static void *cancelled(void *) {
    Guard guard;
    t_guarded(3);
    return nullptr;
}

int main() {
    for (long i = 0; i < 10; i++) CHECK(t_catch(i, i + 1, 3) == 4 * i + 3 && destroyed == i + 1);
    pthread_t thread;
    pthread_create(&thread, nullptr, cancelled, nullptr);
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
    CHECK(destroyed == 12);
}
