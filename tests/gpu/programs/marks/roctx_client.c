/* Uses ROCTx, and knows nothing of hodo. */
#include <roctracer/roctx.h>

#include "check.h"

int main(void) {
    CHECK(roctxRangePush("outer") == 0);
    roctx_range_id_t id = roctxRangeStart("copy");
    for (int i = 0; i < 2; i++) CHECK(roctxRangePush("inner") == 1 && roctxRangePop() == 1);
    roctxMark("mark");
    CHECK(roctxRangePop() == 0);
    nap(10);
    roctxRangeStop(id);
}
