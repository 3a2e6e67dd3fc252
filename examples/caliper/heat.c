/* Heat flow along a rod, annotated in C. The environment says what to measure:
 *   CALI_CONFIG=runtime-report ./heat
 */
#include <caliper/cali.h>

#include <stdio.h>

enum { CELLS = 1000, STEPS = 4 };

static void diffuse(double *rod) {
    CALI_MARK_FUNCTION_BEGIN;
    for (int cell = 1; cell < CELLS - 1; ++cell) rod[cell] += 0.25 * (rod[cell - 1] - 2 * rod[cell] + rod[cell + 1]);
    CALI_MARK_FUNCTION_END;
}

static double total(const double *rod) {
    double sum = 0;
    for (int cell = 0; cell < CELLS; ++cell) sum += rod[cell];
    return sum;
}

int main(void) {
    static double rod[CELLS];
    cali_set_global_int_byname("cells", CELLS);
    cali_set_global_string_byname("scheme", "explicit");
    CALI_MARK_FUNCTION_BEGIN;

    CALI_MARK_PHASE_BEGIN("setup");
    rod[CELLS / 2] = 100;
    CALI_MARK_PHASE_END("setup");

    /* An attribute of the program's own, which queries can group by. */
    cali_begin_string_byname("material", "copper");
    CALI_MARK_LOOP_BEGIN(steps, "steps");
    for (int step = 0; step < STEPS; ++step) {
        CALI_MARK_ITERATION_BEGIN(steps, step);
        CALI_MARK_COMM_REGION_BEGIN("boundaries");
        rod[0] = rod[CELLS - 1] = 0;
        CALI_MARK_COMM_REGION_END("boundaries");
        diffuse(rod);
        CALI_MARK_ITERATION_END(steps);
    }
    CALI_MARK_LOOP_END(steps);
    cali_end_byname("material");

    CALI_WRAP_STATEMENT("sum", double heat = total(rod));
    printf("heat: %.0f\n", heat);
    CALI_MARK_FUNCTION_END;
    return 0;
}
