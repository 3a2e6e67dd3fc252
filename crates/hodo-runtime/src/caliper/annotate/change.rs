//! The three changes to an attribute. Channels hear of a begin or an end before the recorder makes it.

use hodo_record::Attribute;

use super::hooks::{self, Event};
use super::variant::Typed;

#[inline(always)]
pub fn begin(attribute: &'static Attribute, value: Typed<'_>) -> Option<()> {
    let value = value.value_of(attribute)?;
    hooks::before(attribute, Event::Begin(&value));
    hodo_record::begin(attribute, &*value);
    Some(())
}

#[inline(always)]
pub fn set(attribute: &'static Attribute, value: Typed<'_>) -> Option<()> {
    let value = value.value_of(attribute)?;
    hodo_record::set(attribute, &value);
    Some(())
}

#[inline(always)]
pub fn end(attribute: &'static Attribute, expected: Option<&[u8]>) -> Option<()> {
    hooks::before(attribute, Event::End);
    hodo_record::end(attribute, expected);
    Some(())
}
