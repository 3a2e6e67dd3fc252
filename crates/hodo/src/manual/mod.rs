//! Tests that hold the manual and the examples of `--help` to the command line's definition.

use std::fs;
use std::path::Path;

use self::markdown::Page;

mod commands;
mod links;
#[path = "../../../../tests/support/markdown.rs"]
mod markdown;
mod reference;

/// The README, and every page under `docs` and `examples`.
fn pages() -> Vec<Page> {
    fn add(directory: &Path, pages: &mut Vec<Page>) {
        for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                add(&path, pages);
            } else if path.extension().is_some_and(|extension| extension == "md") {
                pages.push(Page::at(path));
            }
        }
    }
    let mut pages = vec![Page::at("README.md")];
    for name in ["docs", "examples"] {
        add(&pages[0].path.with_file_name(name), &mut pages);
    }
    pages
}
