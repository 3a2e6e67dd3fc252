/* Known page faults for Fortran. */
#include "check.h"

void fault_pages(int pages) {
    fault(pages);
}
