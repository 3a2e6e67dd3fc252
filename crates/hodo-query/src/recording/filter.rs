//! Caliper's region filters. The recorder keeps everything; they decide afterwards which events count.

use hodo_format::Part;
use hodo_format::adapters::{Adapter, MPI};
use hodo_format::record::{Attribute, Kind, ROOT, property};

/// Where an attribute's properties hold its level.
const LEVEL_SHIFT: u32 = 16;
const LEVEL_MASK: u32 = 7;

/// A test for a region's name.
#[derive(Clone, Debug)]
pub enum Pattern {
    /// The whole name.
    Name(String),
    /// Its start.
    Prefix(String),
    /// See [`Pattern::regex`].
    Regex(regex_lite::Regex),
}

impl Pattern {
    /// A regular expression that the whole name must match.
    pub fn regex(expression: &str) -> Result<Self, String> {
        regex_lite::Regex::new(&format!("^(?:{expression})$")).map(Self::Regex).map_err(|error| error.to_string())
    }

    fn matches(&self, name: &[u8]) -> bool {
        match self {
            Self::Name(whole) => name == whole.as_bytes(),
            Self::Prefix(start) => name.starts_with(start.as_bytes()),
            Self::Regex(regex) => regex.is_match(&String::from_utf8_lossy(name)),
        }
    }
}

/// Which begins, sets and ends are events. The default takes all.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Takes none.
    pub silent: bool,
    /// The lowest level of an attribute.
    pub level: u32,
    /// The attributes; if none, all.
    pub attributes: Vec<String>,
    /// The names; if none, all.
    pub include: Vec<Pattern>,
    /// The names to leave out.
    pub exclude: Vec<Pattern>,
    /// The regions within which events count; if none, they count everywhere.
    pub branches: Vec<Pattern>,
    /// The adapters whose nodes exist for this reader, if not all do. The others' are in no path.
    pub adapters: Option<Vec<&'static Adapter>>,
    /// What exists for it of MPI.
    pub mpi: MpiFilter,
}

/// Which MPI calls a reader knows of. The default takes all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MpiFilter {
    /// The functions, if not all.
    pub only: Option<Vec<String>>,
    /// Those to leave out.
    pub except: Vec<String>,
    /// Whether to leave out the snapshots of their messages.
    pub hides_messages: bool,
}

impl MpiFilter {
    /// Whether it takes the function of this name.
    pub fn takes(&self, function: &[u8]) -> bool {
        let lists = |names: &Vec<String>| names.iter().any(|name| name.as_bytes() == function);
        self.only.as_ref().is_none_or(lists) && !lists(&self.except)
    }
}

fn any(patterns: &[Pattern], name: &[u8]) -> bool {
    patterns.iter().any(|pattern| pattern.matches(name))
}

impl Filter {
    /// Whether a change of `attribute` counts, branches aside. Patterns apply to text values only.
    pub fn admits(&self, attribute: &Attribute, value: Option<&[u8]>) -> bool {
        let is_wanted = |name| (self.include.is_empty() || any(&self.include, name)) && !any(&self.exclude, name);
        !self.silent
            && attribute.properties & property::SKIP_EVENTS == 0
            && (attribute.properties >> LEVEL_SHIFT) & LEVEL_MASK >= self.level
            && (self.attributes.is_empty() || self.attributes.iter().any(|name| name == self.name_of(&attribute.name)))
            && value.filter(|_| attribute.kind == Kind::Text).is_none_or(is_wanted)
    }

    /// Whether the node is the work of an adapter that ran for somebody else.
    pub(super) fn disowns(&self, part: &Part, node: u32) -> bool {
        let entry = &part.nodes[node as usize].entry;
        let adapter = (node != ROOT).then(|| Adapter::of_attribute(&part.attributes[entry.attribute as usize].name));
        adapter.flatten().is_some_and(|adapter| {
            self.adapters.as_ref().is_some_and(|wanted| !wanted.contains(&adapter))
                || *adapter == MPI && !self.mpi.takes(&entry.value)
        })
    }

    /// Whether the attribute, seen in `node`, tells of a message that was noted for somebody else.
    pub(super) fn disowns_message(&self, part: &Part, node: u32, attribute: u32) -> bool {
        const OF_MESSAGES: [&str; 4] = ["mpi.msg.size", "mpi.send.count", "mpi.recv.count", "mpi.coll.count"];
        let name = part.attributes[attribute as usize].name.as_str();
        OF_MESSAGES.contains(&name) && (self.mpi.hides_messages || self.disowns(part, node))
            || name.starts_with("mpi.bytes.") && !self.shows_mpi_bytes()
    }

    /// A channel has Caliper's attributes instead of hodo's own.
    pub(super) fn shows_mpi_bytes(&self) -> bool {
        self.adapters.is_none()
    }

    /// What this reader calls the attribute.
    pub(super) fn name_of<'a>(&self, attribute: &'a str) -> &'a str {
        if self.adapters.is_some() { super::gpu::caliper_name(attribute) } else { attribute }
    }

    /// The verdict on each node of a part.
    pub(super) fn judge(&self, part: &Part) -> Vec<Verdict> {
        let mut verdicts = vec![Verdict { in_branch: self.branches.is_empty(), counts: false, shown_as: ROOT }];
        let disowned: Vec<bool> = (0..part.nodes.len() as u32).map(|node| self.disowns(part, node)).collect();
        for (node, is_disowned) in part.nodes.iter().zip(&disowned).skip(1) {
            let attribute = &part.attributes[node.entry.attribute as usize];
            let in_branch = verdicts[node.parent as usize].in_branch || any(&self.branches, &node.entry.value);
            let counts = in_branch && !is_disowned && self.admits(attribute, Some(&node.entry.value));
            verdicts.push(Verdict { in_branch, counts, shown_as: ROOT });
        }
        let mut shown: Vec<bool> = verdicts.iter().map(|verdict| verdict.counts).collect();
        for (index, node) in part.nodes.iter().enumerate().skip(1).rev() {
            shown[node.parent as usize] |= shown[index];
        }
        for (index, node) in part.nodes.iter().enumerate().skip(1) {
            verdicts[index].shown_as =
                if shown[index] && !disowned[index] { index as u32 } else { verdicts[node.parent as usize].shown_as };
        }
        verdicts
    }
}

/// What a filter makes of one node.
#[derive(Clone, Copy)]
pub(super) struct Verdict {
    pub(super) in_branch: bool,
    /// Whether its begins and ends are events.
    pub(super) counts: bool,
    /// The node that gets its time: itself if it or one below it counts, else the nearest such ancestor.
    pub(super) shown_as: u32,
}
