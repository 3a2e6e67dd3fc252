/* Counts primes, with regions around the steps. Run it with `hodo run ./regions`. */
#include <hodo.h>
#include <stdio.h>
#include <string.h>

enum { LIMIT = 5000000, ROUNDS = 10 };

static char composite[LIMIT];

static void sieve(void) {
    hodo_begin("sieve");
    memset(composite, 0, sizeof composite);
    for (long n = 2; n * n < LIMIT; n++) {
        for (long multiple = n * n; !composite[n] && multiple < LIMIT; multiple += n) composite[multiple] = 1;
    }
    hodo_end("sieve");
}

static long count(void) {
    long primes = 0;
    hodo_begin("count");
    for (long n = 2; n < LIMIT; n++) primes += !composite[n];
    hodo_end("count");
    return primes;
}

int main(void) {
    long primes = 0;
    hodo_set_metadata_int("limit", LIMIT);
    hodo_begin("main");
    for (int round = 0; round < ROUNDS; round++) {
        sieve();
        primes = count();
    }
    hodo_end("main");
    printf("%ld primes\n", primes);
    return 0;
}
