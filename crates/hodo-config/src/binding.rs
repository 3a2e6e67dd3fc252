//! The services that pass regions on to the vendors' tools.

use hodo_format::adapters::{Adapter, ITT, NVTX, ROCTX};
use hodo_query::recording::Filter;

use crate::cursor::split_list;
use crate::reader::Reader;

/// Each service's names, its word in variables, and where it leads.
const SERVICES: [(&[&str], &str, &Adapter); 3] =
    [(&["nvtx", "nvprof"], "NVTX", &NVTX), (&["roctx"], "ROCTX", &ROCTX), (&["vtune"], "VTUNE", &ITT)];

/// What is passed on to one interface.
#[derive(Clone, Debug)]
pub struct Binding {
    /// The interface.
    pub target: &'static Adapter,
    /// The attributes, names and adapters. Without attributes, it is the nested ones.
    pub filter: Filter,
    /// Whether each name has a colour, rather than each attribute.
    pub colours_names: bool,
}

impl Binding {
    pub(crate) fn all(reader: &mut Reader<'_>) -> Vec<Self> {
        let read = |(names, word, target): (&[&str], &str, &'static Adapter)| {
            names.iter().find(|name| reader.has(name))?;
            let variable = |name| format!("CALI_{word}_BINDING_{name}");
            let filter = Filter {
                attributes: split_list(reader.settings.get(&variable("TRIGGER_ATTRIBUTES")).unwrap_or_default(), ",:"),
                include: reader.patterns(&variable("INCLUDE_REGIONS")),
                exclude: reader.patterns(&variable("EXCLUDE_REGIONS")),
                adapters: Some(reader.adapters()),
                ..Filter::default()
            };
            Some(Self {
                target,
                filter,
                colours_names: *target == NVTX && reader.switch("CALI_NVTX_CYCLE_COLORS", true),
            })
        };
        SERVICES.into_iter().filter_map(read).collect()
    }
}
