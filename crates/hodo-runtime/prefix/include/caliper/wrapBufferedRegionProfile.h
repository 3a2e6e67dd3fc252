/* cali::RegionProfile for C: it keeps the times of the latest fetch, in seconds. */
#ifndef WRAPBUFFEREDREGIONPROFILE_H
#define WRAPBUFFEREDREGIONPROFILE_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct s_cali_BufferedRegionProfile {
    void *addr;
    int idtor;
} cali_BufferedRegionProfile;

/* Fills in the caller's struct, and returns it. */
cali_BufferedRegionProfile *cali_BufferedRegionProfile_new(cali_BufferedRegionProfile *profile);
void cali_BufferedRegionProfile_delete(cali_BufferedRegionProfile *profile);

void cali_BufferedRegionProfile_start(cali_BufferedRegionProfile *profile);
void cali_BufferedRegionProfile_stop(cali_BufferedRegionProfile *profile);
void cali_BufferedRegionProfile_clear(cali_BufferedRegionProfile *profile);

void cali_BufferedRegionProfile_fetch_exclusive_region_times(cali_BufferedRegionProfile *profile);
void cali_BufferedRegionProfile_fetch_inclusive_region_times(cali_BufferedRegionProfile *profile);

double cali_BufferedRegionProfile_region_time(cali_BufferedRegionProfile *profile, const char *name);
/* The time in any region, and that with the time outside them. */
double cali_BufferedRegionProfile_total_region_time(const cali_BufferedRegionProfile *profile);
double cali_BufferedRegionProfile_total_profiling_time(const cali_BufferedRegionProfile *profile);

#ifdef __cplusplus
}
#endif

#endif
