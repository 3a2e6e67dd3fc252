//! The presets' names, in the order of their codes.

use super::{Category, Preset};

macro_rules! presets {
    ($($name:ident $($category:ident)|+, $short:literal, $long:literal;)*) => {
        &[$(Preset {
            name: concat!("PAPI_", stringify!($name)),
            short: $short,
            long: $long,
            categories: 0 $(| Category::$category.bit())+,
        }),*]
    };
}

/// Every preset. Their order gives their codes in PAPI.
pub const ALL: &[Preset] = presets! {
    L1_DCM Cache|L1, "L1 data misses", "Data accesses that missed the L1 cache";
    L1_ICM Instruction|Cache|L1, "L1 code misses", "Code accesses that missed the L1 cache";
    L2_DCM Cache|L2, "L2 data misses", "Data accesses that missed the L2 cache";
    L2_ICM Instruction|Cache|L2, "L2 code misses", "Code accesses that missed the L2 cache";
    L3_DCM Cache|L3, "L3 data misses", "Data accesses that missed the L3 cache";
    L3_ICM Instruction|Cache|L3, "L3 code misses", "Code accesses that missed the L3 cache";
    L1_TCM Cache|L1, "L1 misses", "Data and code accesses that missed the L1 cache";
    L2_TCM Cache|L2, "L2 misses", "Data and code accesses that missed the L2 cache";
    L3_TCM Cache|L3, "L3 misses", "Data and code accesses that missed the L3 cache";
    CA_SNP Cache, "Snoops", "Snoop requests from other caches";
    CA_SHR Cache, "Claims of shared lines", "Requests to own a line that is shared";
    CA_CLN Cache, "Claims of clean lines", "Requests to own a line that is clean";
    CA_INV Cache, "Line invalidations", "Requests that invalidate a line in other caches";
    CA_ITV Cache, "Line interventions", "Requests that another cache has to answer";
    L3_LDM Cache|L3, "L3 load misses", "Loads that missed the L3 cache";
    L3_STM Cache|L3, "L3 store misses", "Stores that missed the L3 cache";
    BRU_IDL Idle|Branch, "Idle branch cycles", "Cycles in which no branch unit works";
    FXU_IDL Idle, "Idle integer cycles", "Cycles in which no integer unit works";
    FPU_IDL Idle|Float, "Idle floating-point cycles", "Cycles in which no floating-point unit works";
    LSU_IDL Idle|Memory, "Idle load/store cycles", "Cycles in which no load or store unit works";
    TLB_DM Tlb, "Data TLB misses", "Data addresses that the TLB did not hold";
    TLB_IM Instruction|Tlb, "Code TLB misses", "Code addresses that the TLB did not hold";
    TLB_TL Tlb, "TLB misses", "Data and code addresses that the TLB did not hold";
    L1_LDM Cache|L1, "L1 load misses", "Loads that missed the L1 cache";
    L1_STM Cache|L1, "L1 store misses", "Stores that missed the L1 cache";
    L2_LDM Cache|L2, "L2 load misses", "Loads that missed the L2 cache";
    L2_STM Cache|L2, "L2 store misses", "Stores that missed the L2 cache";
    BTAC_M Branch, "Branch target misses", "Branches whose target was not in the target cache";
    PRF_DM Cache, "Prefetch misses", "Data prefetches that missed the cache";
    L3_DCH Cache|L3, "L3 data hits", "Data accesses that hit the L3 cache";
    TLB_SD Tlb, "TLB shootdowns", "TLB entries dropped at the request of another CPU";
    CSR_FAL Conditional|Memory, "Failed conditional stores", "Conditional (exclusive) stores that failed";
    CSR_SUC Conditional|Memory, "Passed conditional stores", "Conditional (exclusive) stores that succeeded";
    CSR_TOT Conditional|Memory, "Conditional stores", "Conditional (exclusive) stores";
    MEM_SCY Memory, "Memory stall cycles", "Cycles spent waiting for memory";
    MEM_RCY Memory, "Read stall cycles", "Cycles spent waiting for a read from memory";
    MEM_WCY Memory, "Write stall cycles", "Cycles spent waiting for a write to memory";
    STL_ICY Instruction, "Cycles without issue", "Cycles in which nothing is issued";
    FUL_ICY Instruction, "Cycles of full issue", "Cycles in which every issue slot is used";
    STL_CCY Instruction, "Cycles without retiring", "Cycles in which nothing retires";
    FUL_CCY Instruction, "Cycles of full retiring", "Cycles in which every retirement slot is used";
    HW_INT Misc, "Interrupts", "Interrupts raised by hardware";
    BR_UCN Branch|Conditional, "Unconditional branches", "Retired branches that have no condition";
    BR_CN Branch|Conditional, "Conditional branches", "Retired conditional branches";
    BR_TKN Branch|Conditional, "Branches taken", "Conditional branches that were taken";
    BR_NTK Branch|Conditional, "Branches not taken", "Conditional branches that fell through";
    BR_MSP Branch|Conditional, "Mispredicted branches", "Conditional branches that were predicted wrongly";
    BR_PRC Branch|Conditional, "Predicted branches", "Conditional branches that were predicted rightly";
    FMA_INS Instruction|Float, "Fused multiply-adds", "Fused multiply-add instructions";
    TOT_IIS Instruction, "Issued instructions", "Issued instructions, also those that never retire";
    TOT_INS Instruction, "Instructions", "Retired instructions";
    INT_INS Instruction, "Integer instructions", "Instructions that compute on integers";
    FP_INS Instruction|Float, "Floating-point instructions", "Instructions that compute on floating-point numbers";
    LD_INS Memory, "Loads", "Instructions that load from memory";
    SR_INS Memory, "Stores", "Instructions that store to memory";
    BR_INS Branch, "Branches", "Retired branches of every kind";
    VEC_INS Misc, "Vector instructions", "SIMD instructions; on some CPUs, integer ones too";
    RES_STL Misc|Idle, "Stall cycles", "Cycles spent waiting for any resource";
    FP_STAL Idle|Float, "Floating-point stall cycles", "Cycles in which floating-point work has to wait";
    TOT_CYC Misc, "Cycles", "Core cycles, at the present clock rate";
    LST_INS Instruction|Memory, "Loads and stores", "Instructions that load or store";
    SYC_INS Misc|Instruction, "Synchronizing instructions", "Barriers and other instructions that synchronize";
    L1_DCH Cache|L1, "L1 data hits", "Data accesses that hit the L1 cache";
    L2_DCH Cache|L2, "L2 data hits", "Data accesses that hit the L2 cache";
    L1_DCA Cache|L1, "L1 data accesses", "Data accesses to the L1 cache";
    L2_DCA Cache|L2, "L2 data accesses", "Data accesses to the L2 cache";
    L3_DCA Cache|L3, "L3 data accesses", "Data accesses to the L3 cache";
    L1_DCR Cache|L1, "L1 data reads", "Data reads from the L1 cache";
    L2_DCR Cache|L2, "L2 data reads", "Data reads from the L2 cache";
    L3_DCR Cache|L3, "L3 data reads", "Data reads from the L3 cache";
    L1_DCW Cache|L1, "L1 data writes", "Data writes to the L1 cache";
    L2_DCW Cache|L2, "L2 data writes", "Data writes to the L2 cache";
    L3_DCW Cache|L3, "L3 data writes", "Data writes to the L3 cache";
    L1_ICH Instruction|Cache|L1, "L1 code hits", "Code accesses that hit the L1 cache";
    L2_ICH Instruction|Cache|L2, "L2 code hits", "Code accesses that hit the L2 cache";
    L3_ICH Instruction|Cache|L3, "L3 code hits", "Code accesses that hit the L3 cache";
    L1_ICA Instruction|Cache|L1, "L1 code accesses", "Code accesses to the L1 cache";
    L2_ICA Instruction|Cache|L2, "L2 code accesses", "Code accesses to the L2 cache";
    L3_ICA Instruction|Cache|L3, "L3 code accesses", "Code accesses to the L3 cache";
    L1_ICR Instruction|Cache|L1, "L1 code reads", "Code reads from the L1 cache";
    L2_ICR Instruction|Cache|L2, "L2 code reads", "Code reads from the L2 cache";
    L3_ICR Instruction|Cache|L3, "L3 code reads", "Code reads from the L3 cache";
    L1_ICW Instruction|Cache|L1, "L1 code writes", "Code writes to the L1 cache";
    L2_ICW Instruction|Cache|L2, "L2 code writes", "Code writes to the L2 cache";
    L3_ICW Instruction|Cache|L3, "L3 code writes", "Code writes to the L3 cache";
    L1_TCH Cache|L1, "L1 hits", "Data and code accesses that hit the L1 cache";
    L2_TCH Cache|L2, "L2 hits", "Data and code accesses that hit the L2 cache";
    L3_TCH Cache|L3, "L3 hits", "Data and code accesses that hit the L3 cache";
    L1_TCA Cache|L1, "L1 accesses", "Data and code accesses to the L1 cache";
    L2_TCA Cache|L2, "L2 accesses", "Data and code accesses to the L2 cache";
    L3_TCA Cache|L3, "L3 accesses", "Data and code accesses to the L3 cache";
    L1_TCR Cache|L1, "L1 reads", "Data and code reads from the L1 cache";
    L2_TCR Cache|L2, "L2 reads", "Data and code reads from the L2 cache";
    L3_TCR Cache|L3, "L3 reads", "Data and code reads from the L3 cache";
    L1_TCW Cache|L1, "L1 writes", "Data and code writes to the L1 cache";
    L2_TCW Cache|L2, "L2 writes", "Data and code writes to the L2 cache";
    L3_TCW Cache|L3, "L3 writes", "Data and code writes to the L3 cache";
    FML_INS Instruction|Float, "Multiplications", "Floating-point multiplications";
    FAD_INS Instruction|Float, "Additions", "Floating-point additions";
    FDV_INS Instruction|Float, "Divisions", "Floating-point divisions";
    FSQ_INS Instruction|Float, "Square roots", "Floating-point square roots";
    FNV_INS Instruction|Float, "Reciprocals", "Floating-point reciprocals";
    FP_OPS Instruction|Float, "FLOPs", "Floating-point operations, one for each vector lane";
    SP_OPS Instruction|Float, "Single-precision FLOPs", "Single-precision operations, one for each vector lane";
    DP_OPS Instruction|Float, "Double-precision FLOPs", "Double-precision operations, one for each vector lane";
    VEC_SP Instruction|Float, "Single-precision SIMD", "Vector instructions on single-precision numbers";
    VEC_DP Instruction|Float, "Double-precision SIMD", "Vector instructions on double-precision numbers";
    REF_CYC Misc, "Reference cycles", "Cycles of a clock whose rate never changes";
};
