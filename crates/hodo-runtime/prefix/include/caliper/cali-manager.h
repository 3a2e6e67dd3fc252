/* Starts measurements from a config string, such as "runtime-report(output=stdout)". */
#ifndef CALI_CALI_MANAGER_H
#define CALI_CALI_MANAGER_H

#include "wrapConfigManager.h"

#ifdef __cplusplus
#include "ConfigManager.h"
#endif

#endif
