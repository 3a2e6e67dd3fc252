/* Caliper's annotation interface, as hodo offers it. Link with -lcaliper. */
#ifndef CALI_CALI_H
#define CALI_CALI_H

#include "cali_functions.h"
#include "cali_macros.h"

#ifdef __cplusplus
#include "ChannelController.h"

/* Programs count on these coming along. */
#include <iostream>
#include <map>
#include <string>
#endif

#endif
