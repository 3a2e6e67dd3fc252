// Arguments and results of every class, recursion and tail calls.
#include <complex.h>
#include <errno.h>
#include <fenv.h>
#include <stdarg.h>

#include "harmless.h"

typedef struct { long words[5]; } Big;
typedef double Wide __attribute__((vector_size(32)));
typedef double Widest __attribute__((vector_size(64)));

APART long t_integers(long a, long b, long c, long d, long e, long f, long g, long h) {
    EFFECT();
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

APART double complex t_doubles(double a, double b, double c, double d, double e, double f, double g, double h, double i) {
    EFFECT();
    return a + 2 * b + 3 * c + 4 * d + (5 * e + 6 * f + 7 * g + 8 * h + 9 * i) * I;
}

APART long double complex t_extended(long double a, long double b) {
    EFFECT();
    return a + b * I;
}

APART Big t_big(Big big, __int128 wide) {
    EFFECT();
    big.words[4] += (long)(wide >> 64);
    return big;
}

APART double t_variadic(int count, ...) {
    va_list list;
    va_start(list, count);
    double sum = 0;
    while (count--) sum += va_arg(list, double);
    va_end(list);
    return sum;
}

APART long t_fibonacci(int n) {
    long result = n < 2 ? n : t_fibonacci(n - 1) + t_fibonacci(n - 2);
    EFFECT();
    return result;
}

APART long t_deep(int n) {
    long result = n ? t_deep(n - 1) + 1 : 0;
    EFFECT();
    return result;
}

APART int t_odd(int n);
APART int t_even(int n) {
    EFFECT();
    return n ? t_odd(n - 1) : 1;
}

APART int t_odd(int n) {
    EFFECT();
    return n ? t_even(n - 1) : 0;
}

#ifdef __x86_64__
__attribute__((target("avx"))) APART Wide t_wide(Wide a, Wide b) {
    EFFECT();
    return a + b;
}

__attribute__((target("avx"))) static void wide(double x) {
    Wide sum = t_wide((Wide){1, 2, 3, x}, (Wide){5, 6, 7, 8});
    CHECK(sum[0] == 6 && sum[2] == 10 && sum[3] == x + 8);
}

__attribute__((target("avx512f"))) APART Widest t_widest(Widest a, Widest b) {
    EFFECT();
    return a + b;
}

__attribute__((target("avx512f"))) static void widest(double x) {
    Widest sum = t_widest((Widest){1, 2, 3, 4, 5, 6, 7, x}, (Widest){1, 1, 1, 1, 1, 1, 1, 8});
    CHECK(sum[0] == 2 && sum[5] == 7 && sum[7] == x + 8);
}
#endif

int main(void) {
    errno = EDOM;
    feclearexcept(FE_ALL_EXCEPT);
    for (int i = 0; i < 100; i++) {
        CHECK(t_integers(i, 1, 1, 1, 1, 1, 1, 2) == i + 43);
        CHECK(t_doubles(i, 1, 1, 1, 1, 1, 1, 1, 2) == i + 9 + 44 * I);
        CHECK(t_extended(i + 0x1p-50L, 2) == i + 0x1p-50L + 2 * I);
        CHECK(t_big((Big){{1, 2, 3, 4, i}}, (__int128)7 << 64).words[4] == i + 7);
        CHECK(t_variadic(3, 1.0, 2.0, (double)i) == i + 3);
#ifdef __x86_64__
        if (__builtin_cpu_supports("avx")) wide(i);
        if (__builtin_cpu_supports("avx512f")) widest(i);
#endif
    }
    CHECK(t_fibonacci(15) == 610 && t_deep(5000) == 5000 && t_even(9999) == 0);
    CHECK(errno == EDOM && !fetestexcept(FE_ALL_EXCEPT));
    return 0;
}
