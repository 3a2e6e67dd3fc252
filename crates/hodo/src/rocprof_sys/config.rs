//! Files of variables, such as `~/.rocprof-sys.cfg`.

use std::collections::BTreeMap;
use std::env;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use super::settings::{Notes, Settings};
use super::variables::{self, PREFIX};

const MOST_BYTES: u64 = 1 << 20;
const TEXT_ONLY: &str = "hodo reads only the text form, with NAME = VALUE on each line";

#[derive(Default)]
pub struct Config {
    pub settings: Settings,
    /// What its `$env:NAME = VALUE` lines add for the program.
    pub environment: Vec<(String, String)>,
    /// Its own `$NAME`s, in capitals.
    locals: BTreeMap<String, String>,
}

impl Config {
    /// Reads the files of these lists, or else the user's own. Later ones override earlier ones.
    pub fn read(lists: &[String], notes: &mut Notes) -> anyhow::Result<Self> {
        let named = lists.iter().flat_map(|list| list.split([':', ';'])).filter(|path| !path.is_empty());
        let mut paths: Vec<PathBuf> = named.map(Into::into).collect();
        if paths.is_empty() {
            let at_home = |name| env::home_dir().map(|home| home.join(name)).filter(|path| path.exists());
            paths.extend(at_home(".rocprof-sys.cfg"));
            at_home(".rocprof-sys.json").inspect(|_| notes.add("~/.rocprof-sys.json", TEXT_ONLY));
        }
        let mut config = Self::default();
        paths.iter().try_for_each(|path| config.read_file(path))?;
        Ok(config)
    }

    fn read_file(&mut self, path: &Path) -> anyhow::Result<()> {
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes));
        ensure!(read.with_context(|| format!("cannot read {path:?}"))? as u64 <= MOST_BYTES, "{path:?} is over 1 MiB");
        let text = str::from_utf8(&bytes).with_context(|| format!("{path:?} is not UTF-8 text"))?;
        let text = text.trim_start_matches('\u{feff}');
        ensure!(!text.trim_start().starts_with(['{', '<']), "{path:?} is JSON or XML; {TEXT_ONLY}");
        for (number, line) in hodo_text::numbered_lines(text) {
            self.read_line(line).with_context(|| format!("{path:?}, line {number}"))?;
        }
        Ok(())
    }

    fn read_line(&mut self, line: &str) -> anyhow::Result<()> {
        let line = line.trim();
        let line = line.strip_prefix("export ").unwrap_or(line).trim_start();
        if line.is_empty() || line.starts_with('#') {
            return Ok(());
        }
        let (name, rest) = line.split_at(line.find(|it: char| it == '=' || it.is_whitespace()).unwrap_or(line.len()));
        let (capitals, rest) = (name.to_ascii_uppercase(), rest.trim_start());
        let short = capitals.strip_prefix("$ENV:").unwrap_or(&capitals);
        let is_setting = short.starts_with(PREFIX) || variables::find(&capitals).is_some();
        let is_name = !short.is_empty() && short.chars().all(|it| it.is_ascii_alphanumeric() || "_$".contains(it));
        let value = match rest.strip_prefix('=') {
            Some(value) if is_name => self.value(value.trim())?,
            None if is_name && is_setting && !rest.is_empty() => self.value(rest)?,
            _ => bail!("expected NAME = VALUE, not {:?}", hodo_text::shorten(line, 60)),
        };
        if capitals.starts_with("$ENV:") && !is_setting {
            let name = &name["$env:".len()..];
            self.environment.extend(env::var_os(name).is_none().then(|| (name.into(), value)));
        } else if short.starts_with('$') {
            self.locals.insert(capitals, value);
        } else {
            self.settings.set(short.strip_prefix(PREFIX).unwrap_or(short), &value, short);
        }
        Ok(())
    }

    /// Without quotes and a comment, and with a variable replaced.
    fn value(&self, text: &str) -> anyhow::Result<String> {
        if let Some(quote) = text.chars().next().filter(|first| "\"'".contains(*first)) {
            let (value, rest) = text[1..].split_once(quote).context("a quote is not closed")?;
            ensure!(rest.is_empty() || rest.trim_start().starts_with('#'), "{rest:?} follows the closing quote");
            return if quote == '"' { self.replaced(value) } else { Ok(value.into()) };
        }
        let starts_comment = |&(at, _): &(usize, &str)| at == 0 || text[..at].ends_with(char::is_whitespace);
        self.replaced(text[..text.match_indices('#').find(starts_comment).map_or(text.len(), |(at, _)| at)].trim_end())
    }

    fn replaced(&self, text: &str) -> anyhow::Result<String> {
        let capitals = text.to_ascii_uppercase();
        if capitals.starts_with("$ENV:") {
            let name = &text["$env:".len()..];
            let own = || self.environment.iter().rfind(|(known, _)| known == name).map(|(_, value)| value.clone());
            Ok(env::var(name).ok().or_else(own).unwrap_or_default())
        } else if text.starts_with('$') {
            self.locals.get(&capitals).cloned().with_context(|| format!("{text} has no value yet"))
        } else {
            Ok(text.into())
        }
    }
}
