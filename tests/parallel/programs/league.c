/* A league of two OpenMP teams on the host, in two regions. */
#include <hodo.h>
#include <omp.h>
#include <stdio.h>

int main(void) {
    const char *regions[] = {"first", "second"};
    int sum = 0, teams = 0;
    for (int round = 0; round < 2; round++) {
        hodo_begin(regions[round]);
#pragma omp teams distribute parallel for num_teams(2) thread_limit(2) reduction(+ : sum) reduction(max : teams)
        for (int i = 0; i < 4; i++) {
            hodo_begin("work");
            sum += 4 * round + i;
            teams = omp_get_num_teams();
            hodo_end("work");
        }
        hodo_end(regions[round]);
    }
    printf("%d teams, %d\n", teams, sum);
    return 0;
}
