//! Numbers as people read them.

/// Three significant digits, in the largest unit that keeps the number at 1 or more.
fn scaled(mut value: f64, step: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value >= 999.5 && unit + 1 < units.len() {
        (value, unit) = (value / step, unit + 1);
    }
    let decimals = if unit == 0 { 0 } else { usize::from(value < 99.95) + usize::from(value < 9.995) };
    format!("{value:.decimals$} {}", units[unit])
}

pub fn time(seconds: f64) -> String {
    scaled(seconds * 1e9, 1000.0, &["ns", "µs", "ms", "s"])
}

pub fn bytes(count: u64) -> String {
    scaled(count as f64, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB"])
}

/// All digits, in groups of three.
pub fn count(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", self::count(count / 1000), count % 1000) }
}

/// Three significant digits, or all before the point.
pub fn decimal(value: f64) -> String {
    let decimals = if value == 0.0 { 0.0 } else { (2.0 - value.abs().log10().floor()).clamp(0.0, 6.0) };
    format!("{value:.*}", decimals as usize)
}

/// A counter's count, each of which is worth `scale` of its unit.
pub fn amount(number: u64, scale: f64, unit: &str) -> String {
    let value = number as f64 * scale;
    match unit {
        "ns" => time(value / 1e9),
        "us" => time(value / 1e6),
        "bytes" => bytes(value as u64),
        "nJ" => scaled(value / 1e3, 1000.0, &["µJ", "mJ", "J", "kJ", "MJ"]),
        "uJ" => amount(number, scale * 1e3, "nJ"),
        "mJ" => amount(number, scale * 1e6, "nJ"),
        "J" | "Joules" => amount(number, scale * 1e9, "nJ"),
        "uW" => scaled(value, 1000.0, &["µW", "mW", "W"]),
        "mW" => amount(number, scale * 1e3, "uW"),
        _ => format!("{} {unit}", if scale == 1.0 { count(number) } else { decimal(value) }).trim_end().into(),
    }
}

/// A count with its noun in the singular or the plural.
pub fn counted(number: u64, one: &str, many: &str) -> String {
    format!("{} {}", count(number), if number == 1 { one } else { many })
}

pub fn share(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

pub fn percent(part: f64, whole: f64) -> String {
    format!("{:.1}%", 100.0 * share(part, whole))
}

/// A bar that is exactly `cells` wide, filled in eighths of a cell.
pub fn bar(share: f64, cells: usize) -> String {
    let eighths = (share.clamp(0.0, 1.0) * 8.0 * cells as f64).round() as usize;
    let cell = |index: usize| [' ', '▏', '▎', '▍', '▌', '▋', '▊', '▉', '█'][eighths.saturating_sub(8 * index).min(8)];
    (0..cells).map(cell).collect()
}

/// One character per value, as high as its share of the largest.
pub fn sparkline(values: &[f64]) -> String {
    let top = values.iter().copied().fold(0.0, f64::max);
    values
        .iter()
        .map(|&value| ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][(share(value, top) * 7.0).round() as usize])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_digits_across_units() {
        let times = [0.0, 42e-9, 999.6e-9, 0.012_34, 0.999_6, 4321.0].map(time);
        assert_eq!(times, ["0 ns", "42 ns", "1.00 µs", "12.3 ms", "1.00 s", "4321 s"]);
        assert_eq!([512, 1536, 200 << 20].map(bytes), ["512 B", "1.50 KiB", "200 MiB"]);
        assert_eq!([999, 1000, 12_003_004].map(count), ["999", "1,000", "12,003,004"]);
        assert_eq!([0.0, 0.012_34, 1.5, 1234.5].map(decimal), ["0", "0.0123", "1.50", "1234"]);
        let amounts = [(1.0, ""), (1.0, "uJ"), (0.25, "Joules"), (4.0, "bytes"), (1.0, "ns"), (0.001, "C")];
        let amounts = amounts.map(|(scale, unit)| amount(45_600, scale, unit));
        assert_eq!(amounts, ["45,600", "45.6 mJ", "11.4 kJ", "178 KiB", "45.6 µs", "45.6 C"]);
    }

    #[test]
    fn bars_fill_in_eighths() {
        assert_eq!([0.0, 0.375, 2.0].map(|share| bar(share, 4)), ["    ", "█▌  ", "████"]);
        assert_eq!(sparkline(&[0.0, 4.0, 7.0]), "▁▅█");
    }
}
