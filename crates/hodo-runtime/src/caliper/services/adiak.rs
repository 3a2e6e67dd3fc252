//! The services `adiak_import` and `adiak_export`. Both act when a channel is flushed.

use hodo_format::record::property::{GLOBAL, SCOPE_PROCESS, SKIP_EVENTS};
use hodo_query::{Attribute, Context, Entry, Properties};

use crate::adapters::adiak::{self, FACTS, Pair};
use crate::caliper::config::log;

/// Makes globals of Adiak's values. They replace others of the same name and type.
pub fn import(context: &mut Context, pairs: &[Pair]) {
    for Pair { name, value, facts } in pairs {
        let id = context.define(Attribute::new(name, value.kind(), Properties(GLOBAL | SCOPE_PROCESS | SKIP_EVENTS)));
        if context.attribute(id).kind != value.kind() {
            continue;
        }
        FACTS.iter().zip(facts).for_each(|(key, fact)| context.set_metadata(id, key, fact.clone()));
        context.add_global(Entry::Value(id, value.clone()));
    }
}

/// Gives Adiak the globals, but for its own.
pub fn export(context: &Context, imported: &[Pair]) {
    let globals = context.globals().iter().filter_map(|global| match global {
        Entry::Value(id, value) => Some((context.attribute(*id).name.clone(), value.clone())),
        Entry::Node(_) => None,
    });
    if !adiak::export(globals.filter(|(name, _)| imported.iter().all(|pair| pair.name != *name))) {
        log::problem("adiak_export: the program has no Adiak");
    }
}
