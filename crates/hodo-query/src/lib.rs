//! Tables of performance data, the `.cali` format, and CalQL, the language that queries them.
//!
//! A producer describes its attributes and nested regions in a [`Context`] and pushes rows into a [`Query`], which
//! gives a [`Table`], or into a [`Report`], which writes text. Files are producers too: see [`Inputs`]. Memory follows
//! the size of the context and the number of groups; rows that must be kept go to a temporary file.
//!
//! ```
//! use hodo_query::{Attribute, Entry, Properties, Query, QuerySpec, Type};
//!
//! let spec = QuerySpec::parse("select path, sum(bytes) group by path format expand")?;
//! let mut query = Query::new(&spec);
//! let context = query.context_mut();
//! let region = context.define(Attribute::new("region", Type::String, Properties::NESTED));
//! let bytes = context.define(Attribute::new("bytes", Type::UInt, Properties::AS_VALUE));
//! let main = context.child(None, region, "main".into());
//! let solve = context.child(Some(main), region, "solve".into());
//! query.push(&[Entry::Node(solve), Entry::Value(bytes, 30u64.into())])?;
//! query.push(&[Entry::Node(solve), Entry::Value(bytes, 12u64.into())])?;
//!
//! let mut text = Vec::new();
//! query.finish()?.write(&mut text)?;
//! assert_eq!(text, b"path=main/solve,sum#bytes=42\n");
//! # Ok::<(), hodo_query::Error>(())
//! ```

mod cali;
pub mod calql;
#[cfg(feature = "cli")]
pub mod cli;
mod engine;
mod error;
mod format;
mod input;
mod lives;
pub mod profile;
mod progress;
mod ranks;
pub mod recording;
mod table;
pub mod trace;
mod workers;

pub use calql::{Format, ParseError, QuerySpec};
pub use engine::{Query, Report};
pub use error::{Error, Result};
pub use input::Inputs;
pub use progress::Progress;
pub use ranks::{Post, Ranks};
pub use table::{Attribute, AttributeId, Column, Context, Entry, Node, NodeId, Properties, Table, Type, Value};
