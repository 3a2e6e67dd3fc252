//! Adiak's names and values, as metadata.
#![allow(unsafe_code)]

mod library;
mod value;

use std::cell::Cell;
use std::ffi::{CStr, CString, c_int, c_void};
use std::ptr;

use hodo_format::record::{self, Entry, property};
use hodo_query::Value;
use hodo_record::KeepErrno;

use self::library::Library;
use self::value::{Type, Union};
use crate::c_string::CText;

/// The version of Adiak's interface for tools.
const INTERFACE: c_int = 1;
const ALL: c_int = 1;
const GENERAL: c_int = 2;
/// The category of messages to tools, which are not values.
const CONTROL: c_int = 4;

/// What Caliper says about each attribute that comes from Adiak.
pub const FACTS: [&str; 3] = ["adiak.type", "adiak.category", "adiak.subcategory"];

thread_local! {
    /// Adiak tells its tools of what they give it too.
    static IS_EXPORTING: Cell<bool> = const { Cell::new(false) };
}

pub struct Pair {
    pub name: String,
    pub value: Value,
    /// See [`FACTS`].
    pub facts: [Value; 3],
}

/// Records the values that Adiak has, and each later one as it is set.
#[cfg_attr(not(feature = "adiak"), expect(dead_code, reason = "it is not listed"))]
pub fn start() -> Result<(), String> {
    let library = Library::find().ok_or("the program has no Adiak")?;
    list(&[ALL], false).into_iter().for_each(record);
    // Asking to hear from all ranks would change Adiak's collective calls, which ranks without hodo would not join.
    // SAFETY: the callback has the signature, and stays.
    unsafe { (library.register_cb)(INTERFACE, ALL, hear, 0, ptr::null_mut()) };
    Ok(())
}

struct Listing {
    pairs: Vec<Pair>,
    is_exiting: bool,
}

/// The values in these categories; none if the program has no Adiak.
pub fn list(categories: &[c_int], is_exiting: bool) -> Vec<Pair> {
    let mut listing = Listing { pairs: Vec::new(), is_exiting };
    if let Some(library) = (cfg!(feature = "adiak") && !categories.is_empty()).then(Library::find).flatten() {
        for &category in categories {
            // SAFETY: the callback has the signature, and takes such a list.
            unsafe { (library.list_namevals)(INTERFACE, category, hear, (&raw mut listing).cast()) };
        }
    }
    listing.pairs
}

/// Gives Adiak these values. Returns whether the program has it.
pub fn export(values: impl Iterator<Item = (String, Value)>) -> bool {
    let Some(Library { namevalue, .. }) = Library::find().filter(|_| cfg!(feature = "adiak")) else { return false };
    IS_EXPORTING.set(true);
    for (name, value) in values {
        let (Ok(name), Ok(text)) = (CString::new(name), CString::new(value.to_string())) else { continue };
        let (name, none) = (name.as_ptr(), c"".as_ptr());
        // SAFETY: the strings are terminated, and each format names the type of the argument after it.
        unsafe {
            match value {
                Value::Int(number) => namevalue(name, GENERAL, none, c"%ld".as_ptr(), number),
                Value::Bool(truth) => namevalue(name, GENERAL, none, c"%d".as_ptr(), c_int::from(truth)),
                Value::UInt(number) => namevalue(name, GENERAL, none, c"%lu".as_ptr(), number),
                _ => namevalue(name, GENERAL, none, c"%s".as_ptr(), text.as_ptr()),
            };
        }
    }
    IS_EXPORTING.set(false);
    true
}

/// Adds the value to the [`Listing`]. Without one, records it.
unsafe extern "C" fn hear(
    name: CText,
    category: c_int,
    subcategory: CText,
    value: *const Union,
    kind: *const Type,
    listing: *mut c_void,
) {
    let _errno = KeepErrno::new();
    let Some(library) = Library::find().filter(|_| category != CONTROL && !IS_EXPORTING.get()) else { return };
    // SAFETY: the arguments are Adiak's, and the name of a type is a string from `malloc`.
    unsafe {
        let listing = listing.cast::<Listing>().as_mut();
        // At exit, the program's stack and what it has freed are gone.
        let (value, reason) = if listing.as_ref().is_some_and(|it| it.is_exiting) && value::is_borrowed(&library, kind)
        {
            (recorded(&name.to_text()), "it is held by reference, and the program has ended")
        } else {
            (value::read(&library, &*value, kind), "its type is not known")
        };
        let Some(value) = value else {
            let text = || format!("Adiak's value {:?} was left out: {reason}", name.to_text());
            return hodo_record::warn_if_measuring(text);
        };
        let type_name = (library.type_to_string)(kind, 1);
        let described = Value::from_bytes(if type_name.is_null() { b"" } else { CStr::from_ptr(type_name).to_bytes() });
        libc::free(type_name.cast());
        let subcategory = subcategory.to_option().filter(|it| !it.is_empty());
        let facts = [described, Value::Int(category.into()), subcategory.as_deref().unwrap_or("none").into()];
        let pair = Pair { name: name.to_text(), value, facts };
        match listing {
            Some(listing) => listing.pairs.push(pair),
            None => record(pair),
        }
    }
}

fn record(Pair { name, value, facts }: Pair) {
    let fact = |(name, value): (&str, &Value)| {
        let ((kind, value), properties) = (value::encode(value), property::SKIP_EVENTS | property::SCOPE_THREAD);
        let key = hodo_record::define(record::Attribute::new(name, kind, properties))?;
        Some(Entry { attribute: key.id, value })
    };
    let (kind, bytes) = value::encode(&value);
    let metadata = FACTS.into_iter().zip(&facts).filter_map(fact).collect();
    let properties = property::GLOBAL | property::SKIP_EVENTS | property::SCOPE_PROCESS;
    hodo_record::define_apart(record::Attribute { name, kind, properties, metadata })
        .inspect(|attribute| hodo_record::set(attribute, &bytes));
}

fn recorded(name: &str) -> Option<Value> {
    hodo_record::metadata().into_iter().rev().filter(has_made).find_map(|entry| {
        let definition = &hodo_record::Attribute::get(entry.attribute)?.definition;
        (definition.name == name).then(|| hodo_query::recording::value(definition.kind, &entry.value))
    })
}

/// Whether this adapter made the entry's attribute.
pub fn has_made(entry: &Entry) -> bool {
    let definition = |entry: &Entry| hodo_record::Attribute::get(entry.attribute).map(|it| &it.definition);
    definition(entry).is_some_and(|it| it.metadata.iter().filter_map(definition).any(|key| key.name == FACTS[0]))
}
