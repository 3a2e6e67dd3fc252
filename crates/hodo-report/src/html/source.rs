//! The hottest lines, quoted from the source files that this machine has.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use super::document::short;
use super::functions::unit;
use crate::Selection;
use crate::terminal::units::percent;
use crate::totals::FunctionTotal;

const MOST_HOT_LINES: usize = 60;
const LEAST_SHARE: f64 = 0.002;
/// How many lines are quoted on each side of a hot one.
const CONTEXT: u32 = 3;
const LARGEST_FILE: u64 = 16 << 20;
/// Debug information can name any file, and pages are passed on. So only what is named like source code is quoted.
const EXTENSIONS: &str = "c h cc hh cp cpp hpp cxx hxx c++ h++ tcc txx tpp ipp icc inl inc cu cuh hip cl ispc \
    f for ftn fpp f77 f90 f95 f03 f08 f18 cuf fi fypp s asm rs go zig d jl chpl adb ads py pyx pxd l y";

fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|own| EXTENSIONS.split(' ').any(|known| own.eq_ignore_ascii_case(known)))
}

/// A file's text, and when it last changed. A relative path is of a directory that nobody knows any more.
fn read(path: &Path) -> Option<(String, SystemTime)> {
    let path = &path.canonicalize().ok().filter(|real| path.is_absolute() && is_source(real))?;
    let fits = |found: &fs::Metadata| found.is_file() && found.len() <= LARGEST_FILE;
    let (found, mut bytes) = (fs::metadata(path).ok().filter(fits)?, Vec::new());
    File::open(path).ok()?.take(found.len()).read_to_end(&mut bytes).ok()?;
    Some((String::from_utf8_lossy(&bytes).into_owned(), found.modified().ok()?))
}

/// The lines around the `hot` ones, each with its number and weight.
fn quote(text: &str, hot: &[u32], weight: impl Fn(u32) -> f64) -> Vec<Value> {
    let around = |&line: &u32| line.saturating_sub(CONTEXT)..=line.saturating_add(CONTEXT);
    let wanted: BTreeSet<_> = hot.iter().flat_map(around).collect();
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter(|(number, _)| wanted.contains(number));
    lines.map(|(number, line)| json!([number, short(&line.replace('\t', "    ")), weight(number)])).collect()
}

/// The section, and the files that it quotes.
pub fn excerpts(selection: &Selection<'_>, functions: &[FunctionTotal<'_>]) -> Option<(Value, Vec<String>)> {
    let (whole, mut weights) = (selection.sampled(), BTreeMap::<_, f64>::new());
    for (&at, weight) in functions.iter().flat_map(|function| &function.lines) {
        *weights.entry(at).or_default() += weight;
    }
    let mut hottest: Vec<_> = weights.iter().filter(|(_, weight)| **weight >= LEAST_SHARE * whole).collect();
    hottest.sort_by(|a, b| b.1.total_cmp(a.1));
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    hottest.into_iter().take(MOST_HOT_LINES).for_each(|(&(file, line), _)| by_file.entry(file).or_default().push(line));

    let start = UNIX_EPOCH + Duration::from_nanos(selection.profile.run.start_unix_ns);
    let (mut files, mut elsewhere) = (Vec::new(), 0.0);
    for (path, hot) in by_file {
        let weight: f64 = weights.range((path, 0)..=(path, u32::MAX)).map(|(_, weight)| weight).sum();
        let weight_of = |line| weights.get(&(path, line)).copied().unwrap_or(0.0);
        match read(Path::new(path)).map(|(text, changed)| (quote(&text, &hot, weight_of), changed)) {
            Some((lines, changed)) if !lines.is_empty() => {
                files.push((
                    weight,
                    path.to_string(),
                    json!({"path": path, "weight": weight, "is_newer": changed > start, "lines": lines}),
                ));
            }
            _ => elsewhere += weight,
        }
    }
    files.sort_by(|a, b| b.0.total_cmp(&a.0));
    let missing = format!("The source of another {} of the samples is not at hand.", percent(elsewhere, whole));
    let (paths, files): (Vec<_>, Vec<_>) = files.into_iter().map(|(_, path, file)| (path, file)).unzip();
    (!files.is_empty()).then(|| {
        let section = json!({
            "unit": unit(selection.profile), "whole": whole, "about": "The hottest lines, with their own samples.",
            "notes": Vec::from_iter((elsewhere > 0.0).then_some(missing)),
            "files": files,
        });
        (section, paths)
    })
}
