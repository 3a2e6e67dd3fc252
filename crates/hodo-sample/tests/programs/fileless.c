/* Runs code that is in no file: generated code, and the vDSO. */
#include "burn.h"
#include <sys/mman.h>

/* Counts its argument down to zero. */
#ifdef __x86_64__
static const unsigned char countdown[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#else
static const unsigned countdown[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#endif

FRAME void read_clock(void) {
    struct timespec now;
    for (int count = 0; count < 10000; count++) clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

int main(void) {
    char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, countdown, sizeof countdown);
    __builtin___clear_cache(code, code + sizeof countdown);
    CHECK(mprotect(code, 4096, PROT_READ | PROT_EXEC) == 0);
    for (long end = cpu_ms() + 300; cpu_ms() < end;) ((void (*)(long))code)(1000000);
    for (long end = cpu_ms() + 300; cpu_ms() < end;) read_clock();
    return 0;
}
