//! What GNU ld, gold, lld and mold say.

use super::cause::{Cause, Class, Voice};
use super::compiler::is_one_of;
use super::place::{Place, base_name, is_source, quoted, source_of, target_of};
use super::{system, toolchain};

pub fn is_linker(program: &str) -> bool {
    is_one_of(program, "ld ld.bfd ld.gold ld.lld lld mold ld.mold collect2")
}

/// Whether the message says that 32 bits do not reach a symbol.
pub fn is_out_of_reach(message: &str) -> bool {
    let signs = ["truncated to fit", "relocation overflow", " out of range", "failed to convert GOTPCREL"];
    message.contains("relocation") && signs.iter().any(|sign| message.contains(sign))
}

/// Whether the message says that an input is for another processor.
pub fn is_foreign(message: &str) -> bool {
    [" is incompatible with ", ": incompatible target", "file in wrong format", "elocations in generic ELF"]
        .iter()
        .any(|sign| message.contains(sign))
}

/// What earlier lines of the linker have said.
#[derive(Default)]
pub struct Lead {
    object: Option<String>,
    /// A library that another one needs: the reason for the undefined references that follow.
    absent_library: Option<String>,
}

impl Lead {
    /// Reads a line that the linker wrote, without its name.
    pub fn read(&mut self, text: &str) -> Option<Cause> {
        if let Some(warning) = text.strip_prefix("warning: ") {
            if let Some((library, _)) = warning.split_once(", needed by ").filter(|_| text.contains("not found")) {
                self.absent_library = Some(library.into());
            }
            return None;
        }
        let text = text.strip_prefix("error: ").or_else(|| text.strip_prefix("fatal error: ")).unwrap_or(text);
        let cause = |class| Cause::new(class, Voice::Linker, text);
        let after = |starts: &[&str]| starts.iter().find_map(|start| text.strip_prefix(start));
        if let Some((object, _)) = text.split_once(": in function ").or_else(|| text.split_once(": In function ")) {
            self.object = Some(object.into());
            None
        } else if let Some(class) = system::shortage(text) {
            Some(cause(class))
        } else if let Some(symbol) = after(&["undefined symbol: ", "undefined hidden symbol: "]) {
            Some(cause(Class::UndefinedReference).about(Some(symbol)))
        } else if let Some(symbol) = after(&["duplicate symbol: "]) {
            Some(cause(Class::LinkError).about(Some(symbol)))
        } else if toolchain::lacks_linker(text) {
            Some(cause(Class::MissingTool))
        } else if text.starts_with("cannot open output file") {
            Some(cause(Class::LinkError))
        } else if let Some(name) = after(&["cannot find ", "unable to find library ", "library not found: "])
            .or_else(|| after(&["cannot open "]).filter(|name| name.ends_with("No such file or directory")))
        {
            Some(missing(text, name.split(": ").next().unwrap_or(name)))
        } else if text.contains("reloc") && text.contains("-fPI") {
            Some(cause(Class::LinkError))
        } else {
            self.reference(text)
                .or_else(|| (is_out_of_reach(text) || is_foreign(text)).then(|| cause(Class::LinkError)))
        }
    }

    /// Reads `WHERE: undefined reference to X` and the like, which may come without the linker's name.
    pub fn reference(&mut self, text: &str) -> Option<Cause> {
        let kinds = [
            ("undefined reference to ", Class::UndefinedReference),
            ("multiple definition of ", Class::LinkError),
            ("relocation truncated to fit", Class::LinkError),
            ("relocation overflow", Class::LinkError),
        ];
        let (at, class) = kinds.iter().find_map(|&(words, class)| Some((text.find(words)?, class)))?;
        let (head, message) = text.split_at(at);
        let symbol = quoted(message).or_else(|| message.split(' ').nth(3)).filter(|_| !is_out_of_reach(message));
        if let Some(library) = self.absent_library.take() {
            return Some(missing(message, &library));
        }
        let mut cause = Cause::new(class, Voice::Linker, message).about(symbol);
        let head = head.trim_end_matches("error: ").trim_end_matches(": ");
        let (object, site) = match head.split_once(".o:") {
            Some((object, site)) => (Some(format!("{object}.o")), site),
            None if head.ends_with(".o") => (Some(head.to_owned()), ""),
            None => (self.object.take(), head),
        };
        cause.target = object.as_deref().and_then(target_of).map(Into::into);
        cause.place = site_of(site, object.as_deref());
        Some(cause)
    }
}

/// Without debug information a linker names only the source's base name, and the object's name says more.
fn site_of(site: &str, object: Option<&str>) -> Option<Place> {
    let site = site.split(":(").next().unwrap_or(site);
    let named = site.split(':').next().filter(|file| is_source(file));
    let source = || object.and_then(source_of).as_deref().or(named).map(Place::file);
    Place::parse(site).filter(|place| place.is_users(None)).or_else(source)
}

/// The cause for an input that is not there.
pub fn missing(message: &str, name: &str) -> Cause {
    let base = base_name(name);
    let class = match base.rsplit('.').next() {
        _ if name.starts_with("-l") || base.contains(".so.") => Class::MissingLibrary,
        Some("so" | "a") => Class::MissingLibrary,
        Some("h" | "hh" | "hpp" | "hxx" | "mod" | "inc") => Class::MissingHeader,
        _ => Class::MissingFile,
    };
    Cause::new(class, Voice::Linker, message).about(Some(name))
}

/// Learns from lld's `>>> referenced by main.c:3 (/path/main.c:3)` and the object on the line below it.
pub fn follow(cause: &mut Cause, line: &str) {
    let Some(text) = line.trim_ascii_start().strip_prefix(">>> ") else { return };
    if let Some(site) = text.strip_prefix("referenced by ").or_else(|| text.strip_prefix("defined at ")) {
        let full = site.strip_suffix(')').and_then(|site| site.split_once(" (")).map_or(site, |(_, full)| full);
        cause.place = cause.place.take().or_else(|| site_of(full, None));
    } else if cause.target.is_none() {
        let object = text.trim_ascii_start().split(":(").next().unwrap_or(text);
        cause.target = target_of(object).map(Into::into);
        if cause.place.as_ref().is_none_or(|place| place.line.is_none()) {
            cause.place = site_of("", Some(object)).or(cause.place.take());
        }
    }
}
