/* One rank of a large job: 1,000 regions, ten to a level, each visited twice. */
#include <hodo.h>
#include <stdio.h>

enum { REGIONS = 1000, CHILDREN = 10 };

static void visit(int region) {
    char name[32];
    snprintf(name, sizeof name, "region_%d", region);
    hodo_begin(name);
    for (int child = CHILDREN * region + 1; child <= CHILDREN * (region + 1) && child < REGIONS; child++)
        visit(child);
    hodo_end(name);
}

int main(void) {
    visit(0);
    visit(0);
    return 0;
}
