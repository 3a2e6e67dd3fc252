//! Starting and watching a program, and putting in place the files that it needs.

pub mod kit;
