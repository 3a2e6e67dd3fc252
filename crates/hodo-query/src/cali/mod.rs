//! Caliper's `.cali` format: lines that define nodes, and rows that refer to them.
//!
//! An attribute is a node too: it holds the name, and its ancestors hold the properties, metadata and type.

mod chunks;
mod definitions;
mod reader;
mod scanner;
mod writer;

use std::fs::File;

pub(crate) use reader::read;
pub(crate) use writer::CaliWriter;

use crate::input::Reader;
use crate::{Error, Type};

pub(crate) const READER: Reader = Reader {
    accepts: |_| true,
    read: |path, query, inputs| {
        let name = path.display().to_string();
        match File::open(path) {
            Ok(mut file) => read(&name, &mut file, query, inputs),
            Err(cause) => Err(Error::File { name, cause }),
        }
    },
};

/// The attributes that describe attributes, with the ids that every file implies.
pub(crate) const NAME_ATTRIBUTE: (u64, &str) = (8, "cali.attribute.name");
pub(crate) const TYPE_ATTRIBUTE: (u64, &str) = (9, "cali.attribute.type");
pub(crate) const PROPERTIES_ATTRIBUTE: (u64, &str) = (10, "cali.attribute.prop");

/// The first id that files define themselves.
const FIRST_FREE_ID: u64 = 12;

/// The implied node for a type.
fn type_node(kind: Type) -> u64 {
    if kind == Type::Ptr { 11 } else { kind as u64 }
}

/// What is wrong with a line.
type Problem = String;
