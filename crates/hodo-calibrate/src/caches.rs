//! The caches that the kernels aim at: as detected, and as a `.cat_cfg` corrects them.

use std::ops::Range;

use hodo_counters::hardware::{Cache, Content};
use hodo_text::did_you_mean;

use crate::typed::{self, quoted};

const LEVELS: usize = 4;
/// The sweep ends at this multiple of the last cache.
const BEYOND_CACHES: f64 = 12.0;
/// Where the caches are unknown, the sweep goes from 2 KiB to 256 MiB.
const UNGUIDED_OCTAVES: Range<u32> = 11..28;
const LARGEST_CACHE: usize = 1 << 40;

#[derive(Clone, Debug, PartialEq)]
pub struct Caches {
    levels: [Region; LEVELS],
    memory: Region,
    /// The size of the first instruction cache, or 0.
    instruction_size: usize,
    /// Of the first data cache.
    pub line: usize,
    pub pages_per_block: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Region {
    /// 0 if there is no such cache.
    size: usize,
    /// How many threads share it.
    split: usize,
    /// How many buffer sizes fall into it.
    points: usize,
}

impl Caches {
    pub fn new(detected: &[Cache]) -> Self {
        let region = Region { size: 0, split: 1, points: 3 };
        let mut caches =
            Self { levels: [region; LEVELS], memory: region, instruction_size: 0, line: 64, pages_per_block: 512 };
        for cache in detected {
            let size = cache.bytes.unwrap_or(0) as usize;
            match (cache.level as usize, cache.content == Content::Instruction) {
                (1, true) => caches.instruction_size = size,
                (level @ 1..=LEVELS, false) => caches.levels[level - 1].size = size,
                _ => continue,
            }
            if cache.level == 1 && cache.content != Content::Instruction {
                caches.line =
                    cache.line_bytes.filter(|line| *line >= 8 && line.is_power_of_two()).unwrap_or(64) as usize;
            }
        }
        caches
    }

    /// Applies a configuration, and returns its warnings. An error or a warning starts with its line.
    pub fn configure(&mut self, text: &str) -> Result<Vec<String>, String> {
        let mut warnings = Vec::new();
        for (number, line) in typed::lines(text) {
            let Some((key, value)) = line.split_once('=') else {
                warnings.push(format!("line {number}: skipping {}, which is not KEY=VALUE", quoted(line)));
                continue;
            };
            let key = key.trim().to_ascii_uppercase();
            let at_line = |wanted| format!("line {number}: {key} must be {wanted}, not {}", quoted(value.trim()));
            if key == "AUTO_DISCOVERY_MODE" {
                if parse(value, 0, 1).map_err(at_line)? == 1 {
                    break;
                }
            } else if let Some((_, setting)) = settings().find(|(name, _)| *name == key) {
                self.set(setting, value).map_err(at_line)?;
            } else {
                let names: Vec<_> = settings().map(|(name, _)| name).chain(["AUTO_DISCOVERY_MODE".into()]).collect();
                let cure = did_you_mean(&key, names.iter().map(String::as_str));
                warnings.push(format!("line {number}: skipping the unknown key {}{cure}", quoted(&key)));
            }
        }
        Ok(warnings)
    }

    fn set(&mut self, setting: Setting, value: &str) -> Result<(), String> {
        let size = || parse(value, 1024, LARGEST_CACHE);
        match setting {
            Setting::DataSize(level) => self.levels[level].size = size()?,
            Setting::InstructionSize => self.instruction_size = size()?,
            Setting::Line => {
                let line = parse(value, 8, 4096).ok().filter(|line| line.is_power_of_two());
                self.line = line.ok_or("a power of two from 8 to 4096")?;
            }
            Setting::Split(level) => self.region(level).split = parse(value, 1, 1 << 16)?,
            Setting::Points(level) => self.region(level).points = parse(value, 0, 1000)?,
            Setting::PagesPerBlock => self.pages_per_block = parse(value, 16, 1 << 20)?,
            Setting::Unused => _ = parse(value, 0, LARGEST_CACHE)?,
        }
        Ok(())
    }

    fn region(&mut self, level: usize) -> &mut Region {
        self.levels.get_mut(level).unwrap_or(&mut self.memory)
    }

    fn present(&self) -> impl Iterator<Item = &Region> {
        self.levels.iter().take_while(|region| region.size > 0)
    }

    /// Each thread's share of each data cache.
    pub fn data_sizes(&self) -> Vec<usize> {
        self.present().map(|region| region.size / region.split).collect()
    }

    /// The buffer sizes of a data-cache file: evenly spread, on a logarithmic scale, between each cache and the next.
    pub fn sweep(&self) -> Vec<usize> {
        let Some(last) = self.present().last() else {
            return UNGUIDED_OCTAVES.flat_map(|octave| (4..8).map(move |quarters| quarters << (octave - 2))).collect();
        };
        let memory = Region { size: (BEYOND_CACHES * last.size as f64) as usize, ..self.memory };
        let (mut low, mut sizes) = (self.data_sizes()[0] as f64 / 8.0, Vec::new());
        for region in self.present().chain([&memory]) {
            let (high, steps) = ((region.size / region.split) as f64, (region.points + 1) as f64);
            sizes.extend((1..=region.points).map(|step| ((high / low).powf(step as f64 / steps) * low) as usize));
            low = high;
        }
        sizes
    }

    /// A size well inside each data cache, and one well beyond the last. Empty if the caches are unknown.
    pub fn data_plateaus(&self) -> Vec<usize> {
        let sizes: Vec<_> = self.present().map(|region| region.size).collect();
        plateaus(&sizes).chain(sizes.last().map(|last| 4 * last)).collect()
    }

    /// A size of code well inside the first instruction cache, one inside L2, and one beyond that.
    pub fn code_plateaus(&self) -> Vec<usize> {
        match [self.instruction_size, self.levels[1].size] {
            [0, _] | [_, 0] => Vec::new(),
            sizes => plateaus(&sizes).chain([4 * sizes[1]]).collect(),
        }
    }
}

fn plateaus(sizes: &[usize]) -> impl Iterator<Item = usize> {
    let between = sizes.windows(2).map(|pair| (pair[0] as f64 * pair[1] as f64).sqrt() as usize);
    sizes.first().map(|first| first / 4).into_iter().chain(between)
}

/// Levels count from 0, and [`LEVELS`] is the memory.
#[derive(Clone, Copy)]
enum Setting {
    DataSize(usize),
    InstructionSize,
    Line,
    Split(usize),
    Points(usize),
    PagesPerBlock,
    /// CAT knows it, but no kernel depends on it.
    Unused,
}

fn settings() -> impl Iterator<Item = (String, Setting)> {
    let of_level = |level: usize| {
        let if_first = |setting| if level == 0 { setting } else { Setting::Unused };
        let settings = [
            ("L#_DCACHE_SIZE", Setting::DataSize(level)),
            ("L#_UCACHE_SIZE", Setting::DataSize(level)),
            ("L#_ICACHE_SIZE", if_first(Setting::InstructionSize)),
            ("L#_DCACHE_LINE_SIZE", if_first(Setting::Line)),
            ("L#_UCACHE_LINE_SIZE", if_first(Setting::Line)),
            ("L#_ICACHE_LINE_SIZE", Setting::Unused),
            ("L#_SPLIT", Setting::Split(level)),
            ("PTS_PER_L#", Setting::Points(level)),
        ];
        settings.map(|(name, setting)| (name.replace('#', &(level + 1).to_string()), setting))
    };
    let others = [
        ("MM_SPLIT", Setting::Split(LEVELS)),
        ("PTS_PER_MM", Setting::Points(LEVELS)),
        ("MAX_PPB", Setting::PagesPerBlock),
    ];
    (0..LEVELS).flat_map(of_level).chain(others.map(|(name, setting)| (name.into(), setting)))
}

/// A whole number, perhaps with a binary unit as `lscpu` prints it. The error says what is wanted.
fn parse(value: &str, least: usize, most: usize) -> Result<usize, String> {
    let value = value.trim().trim_matches(['"', '\'']).to_ascii_uppercase();
    let digits = value.trim_end_matches(|character: char| character.is_ascii_alphabetic());
    let unit = match &value[digits.len()..] {
        "" | "B" => Some(1),
        "K" | "KB" | "KIB" => Some(1 << 10),
        "M" | "MB" | "MIB" => Some(1 << 20),
        "G" | "GB" | "GIB" => Some(1 << 30),
        _ => None,
    };
    let number = digits.trim_end().parse::<usize>().ok().and_then(|number| number.checked_mul(unit?));
    number.filter(|number| (least..=most).contains(number)).ok_or(format!("a whole number from {least} to {most}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn configured(text: &str) -> Caches {
        let mut caches = Caches::new(&[]);
        assert_eq!(caches.configure(text), Ok(Vec::new()));
        caches
    }

    #[test]
    fn sweeps_the_sizes_that_cat_does() {
        let caches = configured(
            "L1_DCACHE_SIZE=32768\nL2_UCACHE_SIZE=1048576\nL3_UCACHE_SIZE=33554432\nL3_SPLIT=8\nPTS_PER_MM=1",
        );
        assert_eq!(caches.data_sizes(), [32768, 1048576, 4194304]);
        let sizes = [6888, 11585, 19483, 77935, 185363, 440871, 1482910, 2097152, 2965820, 41095618];
        assert_eq!(caches.sweep(), sizes);
        assert_eq!(Caches::new(&[]).sweep()[..5], [2048, 2560, 3072, 3584, 4096]);
    }

    #[test]
    fn reads_a_file_as_people_type_it() {
        let typed = "\u{feff}# mine\r\n\r\n  l1_dcache_size\t= 32 KiB # lscpu\rMAX_PPB=\"256\"\r\nAUTO_DISCOVERY_MODE=1\nL1_SPLIT=4";
        assert_eq!(configured(typed), configured("L1_DCACHE_SIZE=32768\nMAX_PPB=256"));
    }

    #[test]
    fn names_the_line_of_a_fault() {
        for line in
            ["L1_SPLIT=0", "L2_UCACHE_SIZE=1,048,576", "L2_UCACHE_SIZE=1.5M", "L1_DCACHE_LINE_SIZE=60", "MAX_PPB="]
        {
            let error = Caches::new(&[]).configure(&format!("\n{line}")).unwrap_err();
            assert!(error.starts_with(&format!("line 2: {} must be", line.split('=').next().unwrap())), "{error}");
        }
        let warnings = Caches::new(&[]).configure("L2_SPILT=2").unwrap();
        assert_eq!(warnings, ["line 1: skipping the unknown key `L2_SPILT`; did you mean `L2_SPLIT`?"]);
    }
}
