//! `--list-globals` and `--list-attributes`: rows that describe the inputs.

use crate::cali::{NAME_ATTRIBUTE, PROPERTIES_ATTRIBUTE, TYPE_ATTRIBUTE};
use crate::engine::STATE_PREFIX;
use crate::{Attribute, Context, Entry, Properties, Query, QuerySpec, Result, Table, Type, Value};

#[derive(Clone, Copy)]
pub(super) enum Listing {
    Globals,
    Attributes,
}

impl Listing {
    /// Makes the rows from what `read_into` gives a query. May add to `spec`'s selection.
    pub(super) fn read(
        self,
        spec: &mut QuerySpec,
        read_into: impl FnOnce(&mut Query<'_>) -> Result<()>,
    ) -> Result<Table> {
        // Counting keeps no rows.
        let mut survey = Query::new(&QuerySpec::parse("select count() group by \"\"")?);
        read_into(&mut survey)?;
        let mut listing = Query::new(&QuerySpec::default());
        listing.context_mut().import(survey.context());
        let rows = match self {
            Self::Globals => vec![listing.context().globals().to_vec()],
            Self::Attributes => describe_attributes(listing.context_mut()),
        };
        if matches!(self, Self::Globals) && spec.selects_everything() && !spec.is_aggregating() {
            // Formats leave globals out unless they are selected by name.
            let context = listing.context();
            let names = context.values(context.globals()).map(|(id, _)| context.attribute(id).name.clone());
            spec.select = Vec::from_iter(names.collect::<std::collections::BTreeSet<_>>());
            spec.select_all = false;
        }
        rows.iter().try_for_each(|row| listing.push(row))?;
        listing.finish()
    }
}

fn describe_attributes(context: &mut Context) -> Vec<Vec<Entry>> {
    let builtins =
        [(NAME_ATTRIBUTE.1, Type::String), (PROPERTIES_ATTRIBUTE.1, Type::Int), (TYPE_ATTRIBUTE.1, Type::Type)];
    let builtins = builtins.map(|(name, kind)| context.define_builtin(name, kind));
    let number = context.define(Attribute::new("attribute.id", Type::UInt, Properties::AS_VALUE));
    let [name, properties, kind] = builtins;
    let described = context.attributes().filter(|(id, _)| *id != number && !builtins.contains(id));
    let described = described.filter(|(_, attribute)| !attribute.name.starts_with(STATE_PREFIX));
    let row = |(id, attribute): (crate::AttributeId, &Attribute)| {
        let head = [
            (number, Value::UInt(id.index() as u64)),
            (name, attribute.name.as_str().into()),
            (properties, Value::Int(attribute.properties.0.into())),
        ];
        let values = head.into_iter().chain(attribute.metadata.iter().rev().cloned());
        values.chain([(kind, attribute.kind.name().into())]).map(|(id, value)| Entry::Value(id, value)).collect()
    };
    described.map(row).collect()
}
