/* Heat spreads through a plate from its hot edge. This is slower than it should be: see docs/tutorial.md. */
#include <hodo.h>
#include <math.h>
#include <stdio.h>

enum { SIZE = 1024, STEPS = 20 };

typedef double Plate[SIZE][SIZE];

static Plate plates[2];

static void diffuse(Plate now, Plate next) {
    hodo_begin("diffuse");
    for (int y = 1; y < SIZE - 1; y++) {
        for (int x = 1; x < SIZE - 1; x++) {
            next[y][x] = 0.25 * (now[y - 1][x] + now[y + 1][x] + now[y][x - 1] + now[y][x + 1]);
        }
    }
    hodo_end("diffuse");
}

static double largest_change(Plate now, Plate next) {
    double largest = 0;
    hodo_begin("check");
    for (int x = 0; x < SIZE; x++) {
        for (int y = 0; y < SIZE; y++) {
            double change = fabs(next[y][x] - now[y][x]);
            if (change > largest) largest = change;
        }
    }
    hodo_end("check");
    return largest;
}

int main(void) {
    double change = INFINITY;
    int step = 0;
    for (int x = 0; x < SIZE; x++) plates[0][0][x] = plates[1][0][x] = 100;

    hodo_begin("solve");
    for (; step < STEPS && change > 0.01; step++) {
        diffuse(plates[step % 2], plates[1 - step % 2]);
        change = largest_change(plates[step % 2], plates[1 - step % 2]);
    }
    hodo_end("solve");
    printf("after %d steps, the largest change is %.4f degrees\n", step, change);
    return 0;
}
