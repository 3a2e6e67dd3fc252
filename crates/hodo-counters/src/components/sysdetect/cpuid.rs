//! What only x86's CPUID instruction tells: the TLBs and the hypervisor's name.

use super::hardware::{Content, Tlb};
use super::identity::CpuInfo;

const INTEL_TLBS: u32 = 0x18;
const HYPERVISOR: u32 = 0x4000_0000;
const EXTENDED: u32 = 0x8000_0000;
const AMD_L1: u32 = 0x8000_0005;
const AMD_L2: u32 = 0x8000_0006;
const AMD_GIGANTIC_PAGES: u32 = 0x8000_0019;
const AMD_FEATURES: u32 = 0x8000_0021;
/// In EAX of [`AMD_FEATURES`]: the second level's sizes are given in units of 32 entries.
const L2_TLB_SIZE_X32: u32 = 1 << 14;
const MOST_SUBLEAVES: u32 = 64;

const SMALL: u64 = 4 << 10;
const HUGE: u64 = 2 << 20;
const GIGANTIC: u64 = 1 << 30;

/// Gives EAX, EBX, ECX and EDX for a leaf and subleaf.
pub struct Cpuid(fn(u32, u32) -> [u32; 4]);

#[cfg(target_arch = "x86_64")]
fn execute(leaf: u32, subleaf: u32) -> [u32; 4] {
    let registers = std::arch::x86_64::__cpuid_count(leaf, subleaf);
    [registers.eax, registers.ebx, registers.ecx, registers.edx]
}

#[cfg(not(target_arch = "x86_64"))]
fn execute(_leaf: u32, _subleaf: u32) -> [u32; 4] {
    [0; 4]
}

impl Cpuid {
    /// The instruction, if it runs on the CPU described. A sysroot may be another machine's.
    pub fn of(info: &CpuInfo) -> Option<Self> {
        let [signature, ..] = execute(1, 0);
        let family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
        let model = (signature >> 4 & 0xf) | (signature >> 12 & 0xf0);
        (info.number("cpu family")? == family && info.number("model")? == model).then_some(Self(execute))
    }

    /// Zeros past the highest leaf, where Intel's CPUs would repeat that one.
    fn leaf(&self, leaf: u32, subleaf: u32) -> [u32; 4] {
        if leaf <= self.0(leaf & EXTENDED, 0)[0] { self.0(leaf, subleaf) } else { [0; 4] }
    }

    pub fn hypervisor(&self) -> Option<String> {
        let bytes: Vec<_> = self.0(HYPERVISOR, 0)[1..].iter().flat_map(|register| register.to_le_bytes()).collect();
        Some(String::from_utf8_lossy(&bytes).trim_matches(['\0', ' ']).to_owned()).filter(|name| !name.is_empty())
    }

    /// Each vendor leaves the other's fields zero.
    pub fn tlbs(&self) -> Vec<Tlb> {
        let last = self.leaf(INTEL_TLBS, 0)[0].min(MOST_SUBLEAVES);
        let intel = (0..=last).filter_map(|subleaf| intel_tlb(self.leaf(INTEL_TLBS, subleaf)));
        let mut tlbs: Vec<_> = intel.chain(self.amd_tlbs()).filter(|tlb| tlb.entries > 0).collect();
        tlbs.sort_by_key(|tlb| (tlb.level, tlb.content, tlb.page_bytes.first().copied()));
        tlbs
    }

    fn amd_tlbs(&self) -> Vec<Tlb> {
        let [first, second, gigantic] = [AMD_L1, AMD_L2, AMD_GIGANTIC_PAGES].map(|leaf| self.leaf(leaf, 0));
        let unit = if self.leaf(AMD_FEATURES, 0)[0] & L2_TLB_SIZE_X32 == 0 { 1 } else { 32 };
        let registers = [
            (1, SMALL, first[1]),
            (1, HUGE, first[0]),
            (1, GIGANTIC, gigantic[0]),
            (2, SMALL, second[1]),
            (2, HUGE, second[0]),
            (2, GIGANTIC, gigantic[1]),
        ];
        let halves = |(level, page, register): (u32, u64, u32)| {
            [(Content::Data, register >> 16), (Content::Instruction, register & 0xffff)].map(|(content, half)| {
                let (entries, ways) = match (level, page) {
                    (1, SMALL | HUGE) => (half & 0xff, Some(if half >> 8 == 0xff { half & 0xff } else { half >> 8 })),
                    (1, _) => amd_size(half, 1),
                    _ => amd_size(half, unit),
                };
                Tlb { level, content, entries, page_bytes: vec![page], ways: ways.filter(|&ways| ways > 0) }
            })
        };
        registers.into_iter().flat_map(halves).collect()
    }
}

/// Entries and ways, from twelve bits of size under a code for the least associativity.
fn amd_size(half: u32, unit: u32) -> (u32, Option<u32>) {
    let entries = (half & 0xfff) * unit;
    let ways = [0, 1, 2, 3, 4, 6, 8, 0, 16, 0, 32, 48, 64, 96, 128, entries];
    (entries, ways.get((half >> 12) as usize).copied())
}

fn intel_tlb([_, shape, sets, kind]: [u32; 4]) -> Option<Tlb> {
    let content = match kind & 0x1f {
        // Newer cores have one for loads (4) and one for stores (5).
        1 | 4 | 5 => Content::Data,
        2 => Content::Instruction,
        3 => Content::Unified,
        _ => return None,
    };
    let sizes = [SMALL, HUGE, 2 * HUGE, GIGANTIC].into_iter().enumerate();
    let page_bytes = sizes.filter(|(bit, _)| shape >> bit & 1 == 1).map(|(_, size)| size).collect();
    let ways = shape >> 16;
    Some(Tlb { level: kind >> 5 & 7, content, entries: ways.checked_mul(sets)?, page_bytes, ways: Some(ways) })
}

#[cfg(test)]
mod tests {
    use super::*;

    type Summary = (u32, Content, u32, Vec<u64>, Option<u32>);

    fn summary(cpuid: fn(u32, u32) -> [u32; 4]) -> Vec<Summary> {
        Cpuid(cpuid)
            .tlbs()
            .into_iter()
            .map(|tlb| (tlb.level, tlb.content, tlb.entries, tlb.page_bytes, tlb.ways))
            .collect()
    }

    #[test]
    fn amd_leaves_give_each_level() {
        let zen3 = |leaf, _| match leaf {
            EXTENDED => [AMD_L2, 0, 0, 0],
            AMD_L1 => [0, 0xff40_ff40, 0, 0],
            AMD_L2 => [0, 0x6800_4200, 0, 0],
            _ => [0; 4],
        };
        let expected = [
            (1, Content::Data, 64, vec![SMALL], Some(64)),
            (1, Content::Instruction, 64, vec![SMALL], Some(64)),
            (2, Content::Data, 2048, vec![SMALL], Some(8)),
            (2, Content::Instruction, 512, vec![SMALL], Some(4)),
        ];
        assert_eq!(summary(zen3), expected);
    }

    #[test]
    fn intel_subleaves_give_each_tlb_and_nothing_past_the_highest_leaf() {
        let intel = |leaf, subleaf| match (leaf, subleaf) {
            (0, _) => [INTEL_TLBS, 0, 0, 0],
            (EXTENDED, _) => [EXTENDED, 0, 0, 0],
            (INTEL_TLBS, 0) => [1, 0, 0, 0],
            _ => [0, 0x0008_0003, 128, 0x43],
        };
        assert_eq!(summary(intel), [(2, Content::Unified, 1024, vec![SMALL, HUGE], Some(8))]);
    }
}
