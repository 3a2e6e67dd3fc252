//! Tests through the public interface. They form one program, which links once.

mod aggregates;
mod command_line;
mod expected;
mod formats;
mod language;
mod producers;
mod properties;
mod ranks;
mod reading;
mod support;
