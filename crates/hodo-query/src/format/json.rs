//! `json`: an object per row, and the spelling of values that `json-split` shares.

use std::fmt::Write;

use hodo_text::is_command;
use smallvec::SmallVec;

use super::{RowFormat, Selection, global_texts};
use crate::cali::{NAME_ATTRIBUTE, PROPERTIES_ATTRIBUTE, TYPE_ATTRIBUTE};
use crate::calql::{Json, JsonLayout, PATH};
use crate::table::{Digits, Levels, join};
use crate::{Attribute, AttributeId, Context, Entry, Properties, QuerySpec, Value};

/// Appends a JSON string. Everything that a terminal would obey is escaped, not only what JSON requires.
pub(super) fn push_string(text: &str, out: &mut String) {
    out.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\n' => out.push_str("\\n"),
            _ if is_command(character) => {
                write!(out, "\\u{:04x}", u32::from(character)).expect("a string takes any text")
            }
            _ => out.push(character),
        }
    }
    out.push('"');
}

/// Appends a value as its own JSON type. JSON has no infinity or NaN, so those become null.
pub(super) fn push_value(value: &Value, out: &mut String) {
    match value {
        Value::Text(text) => push_string(text, out),
        Value::Address(_) => push_string(&value.to_string(), out),
        Value::Double(number) if !number.is_finite() => out.push_str("null"),
        _ => value.spell(Digits::Exact, out),
    }
}

/// Appends `"name": "text"` after `before`.
pub(super) fn push_member(before: &str, name: &str, text: &str, out: &mut String) {
    out.push_str(before);
    push_string(name, out);
    out.push_str(": ");
    push_string(text, out);
}

pub(super) struct JsonRows {
    selection: Selection,
    options: Json,
    has_rows: bool,
    joined: String,
}

struct Member<'a> {
    key: &'a str,
    /// Innermost first.
    levels: Levels<'a>,
    /// As in Caliper, whatever comes from the context tree is a string.
    quoted: bool,
}

impl JsonRows {
    pub(super) fn new(spec: &QuerySpec, options: &Json) -> Self {
        Self { selection: Selection::new(spec), options: options.clone(), has_rows: false, joined: String::new() }
    }

    fn describe_attributes(&self, context: &Context, out: &mut String) {
        let is_described = |&(id, attribute): &(AttributeId, &Attribute)| {
            (self.selection.spec.selects_everything() || self.selection.lists(id))
                && (self.options.separate_nested || !attribute.is_nested())
                && !attribute.properties.has(Properties::HIDDEN)
                && ![TYPE_ATTRIBUTE.1, PROPERTIES_ATTRIBUTE.1].contains(&attribute.name.as_str())
        };
        let mut described: Vec<_> = context.attributes().filter(is_described).map(|(_, attribute)| attribute).collect();
        described.sort_by_key(|attribute| &attribute.name);
        for (index, attribute) in described.into_iter().enumerate() {
            out.extend([if index == 0 { "\n" } else { ",\n" }, self.indent()]);
            push_string(&attribute.name, out);
            let (global, nested) = (attribute.properties.has(Properties::GLOBAL), attribute.is_nested());
            out.push_str(&format!(": {{\"is_global\": {global},\"is_nested\": {nested}"));
            push_member(",", NAME_ATTRIBUTE.1, &attribute.name, out);
            push_member(",", PROPERTIES_ATTRIBUTE.1, &attribute.properties.0.to_string(), out);
            for (key, value) in attribute.metadata.iter().rev() {
                push_member(",", &context.attribute(*key).name, &value.to_string(), out);
            }
            push_member(",", TYPE_ATTRIBUTE.1, attribute.kind.name(), out);
            out.push('}');
        }
    }

    fn indent(&self) -> &'static str {
        if self.options.pretty { "\t" } else { "" }
    }
}

/// A row's members: strings first, each kind by key.
fn members<'a>(
    selection: &'a Selection,
    options: &Json,
    context: &'a Context,
    row: &'a [Entry],
) -> SmallVec<[Member<'a>; 8]> {
    let spec = &selection.spec;
    let has_path = selection.lists_path();
    let mut members = SmallVec::<[Member; 8]>::new();
    for entry in row {
        for (id, value) in context.values(std::slice::from_ref(entry)) {
            let attribute = context.attribute(id);
            let is_selected = selection.lists(id) || (spec.selects_everything() && attribute.is_shown());
            let name = match attribute.is_nested() {
                true if !options.separate_nested && (is_selected || has_path) => PATH,
                true if has_path => &attribute.name,
                _ if is_selected => &attribute.name,
                _ => continue,
            };
            let key = spec.heading(name);
            let is_direct = matches!(entry, Entry::Value(..));
            match members.iter_mut().find(|member| member.key == key) {
                // A key can appear only once, so a second direct value yields to the first.
                Some(_) if is_direct && name != PATH => {}
                Some(member) => {
                    member.levels.push(value);
                    member.quoted = true;
                }
                None => {
                    let quoted = options.quote_all || !is_direct || value.as_str().is_some();
                    members.push(Member { key, levels: Levels::from_elem(value, 1), quoted });
                }
            }
        }
    }
    members.sort_unstable_by_key(|member| (!member.quoted, member.key));
    members
}

impl RowFormat for JsonRows {
    fn begin(&mut self, out: &mut String) {
        out.push_str(match self.options.layout {
            JsonLayout::Records => "[\n",
            JsonLayout::Split => "",
            JsonLayout::Object => "{\n\"records\": [\n",
        });
    }

    fn row(&mut self, context: &Context, row: &[Entry], out: &mut String) {
        self.selection.catch_up(context);
        let mut members = members(&self.selection, &self.options, context, row);
        if members.is_empty() {
            return;
        }
        out.push_str(if std::mem::replace(&mut self.has_rows, true) { ",\n{" } else { "{" });
        for (index, Member { key, levels, quoted }) in members.iter_mut().enumerate() {
            out.extend([if index > 0 { "," } else { "" }, if self.options.pretty { "\n\t" } else { "" }]);
            push_string(key, out);
            out.push(':');
            if *quoted {
                levels.reverse();
                self.joined.clear();
                join(levels, Digits::Exact, &mut self.joined);
                push_string(&self.joined, out);
            } else {
                push_value(levels[0], out);
            }
        }
        out.push_str(if self.options.pretty { "\n}" } else { "}" });
    }

    fn end(&mut self, context: &Context, out: &mut String) {
        if self.options.layout != JsonLayout::Split {
            out.push_str("\n]");
        }
        if self.options.layout == JsonLayout::Object {
            out.push_str(",\n\"globals\": {\n");
            for (index, (name, text)) in global_texts(context).enumerate() {
                out.push_str(if index > 0 { ",\n" } else { "" });
                push_member(self.indent(), name, &text, out);
            }
            out.push_str("\n},\n\"attributes\": {");
            self.selection.catch_up(context);
            self.describe_attributes(context, out);
            out.push_str("\n}\n}");
        }
        out.push('\n');
    }
}
