/* A double of libnvidia-ml with two GPUs. Each reading of energy adds 5 J.
 * DOUBLE_START is what nvmlInit returns, DOUBLE_LOST makes power fail once that file exists, and each start adds a line
 * to the file "starts". */
#include <nvml.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct nvmlDevice_st {
    unsigned index;
    unsigned long long energy;
};
static struct nvmlDevice_st devices[2] = {{0, 7000000}, {1, 9000000}};
static int has_started;

#define GIVE(place, value) return !has_started ? NVML_ERROR_UNINITIALIZED : (*(place) = (value), NVML_SUCCESS)

nvmlReturn_t nvmlInit_v2(void) {
    const char *status = getenv("DOUBLE_START");
    FILE *log = fopen("starts", "a");
    if (log) fputs("nvml\n", log), fclose(log);
    has_started = !status;
    return status ? (nvmlReturn_t)atoi(status) : NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count) { GIVE(count, 2); }
nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device) { GIVE(device, &devices[index]); }

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned length) {
    if (length < NVML_DEVICE_NAME_V2_BUFFER_SIZE || !device) return NVML_ERROR_INSUFFICIENT_SIZE;
    snprintf(name, length, "NVIDIA H100 PCIe");
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned length) {
    snprintf(uuid, length, "GPU-%uabc", device->index);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *rates) {
    GIVE(rates, ((nvmlUtilization_t){.gpu = 80 + device->index, .memory = 30}));
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory) {
    GIVE(memory, ((nvmlMemory_t){.total = 80ull << 30, .free = 74ull << 30, .used = (6ull + device->index) << 30}));
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned *power) {
    const char *lost = getenv("DOUBLE_LOST");
    if (lost && access(lost, F_OK) == 0) return NVML_ERROR_GPU_IS_LOST;
    GIVE(power, 250000 + 50000 * device->index);
}

nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long *energy) {
    if (device->index == 1) return NVML_ERROR_NOT_SUPPORTED;
    GIVE(energy, device->energy += 5000);
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensor, unsigned *degrees) {
    if (sensor != NVML_TEMPERATURE_GPU) return NVML_ERROR_INVALID_ARGUMENT;
    GIVE(degrees, 61 + device->index);
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *clock) {
    GIVE(clock, (type == NVML_CLOCK_SM ? 1400 : type == NVML_CLOCK_MEM ? 1600 : 1300) + device->index);
}

nvmlReturn_t nvmlDeviceGetPerformanceState(nvmlDevice_t device, nvmlPstates_t *state) {
    GIVE(state, device->index ? NVML_PSTATE_UNKNOWN : NVML_PSTATE_2);
}

nvmlReturn_t nvmlDeviceGetFanSpeed(nvmlDevice_t device, unsigned *speed) {
    return device && speed ? NVML_ERROR_NOT_SUPPORTED : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetPowerManagementLimitConstraints(nvmlDevice_t device, unsigned *lowest, unsigned *highest) {
    *lowest = 200000;
    GIVE(highest, 350000 + device->index);
}

nvmlReturn_t nvmlDeviceGetMemoryErrorCounter(nvmlDevice_t device, nvmlMemoryErrorType_t type, nvmlEccCounterType_t since,
                                             nvmlMemoryLocation_t place, unsigned long long *count) {
    if (!device || since != NVML_VOLATILE_ECC || place != NVML_MEMORY_LOCATION_DRAM) return NVML_ERROR_NOT_SUPPORTED;
    GIVE(count, type == NVML_MEMORY_ERROR_TYPE_CORRECTED ? 12 : 1);
}

/* The instant power rises by 2 W at each reading. */
nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int count, nvmlFieldValue_t *field) {
    static unsigned power = 100000;
    int is_instant = field->fieldId == NVML_FI_DEV_POWER_INSTANT && field->scopeId == NVML_POWER_SCOPE_GPU;
    int is_memory = field->fieldId == NVML_FI_DEV_POWER_AVERAGE && field->scopeId == NVML_POWER_SCOPE_MEMORY;
    field->nvmlReturn = device->index == 0 && (is_instant || is_memory) ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
    field->valueType = NVML_VALUE_TYPE_UNSIGNED_INT;
    field->value.ullVal = ~0ull;
    field->value.uiVal = is_instant ? power += 2000 : 40000;
    return count == 1 ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}
