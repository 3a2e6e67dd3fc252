//! Reads the manual's pages.
#![allow(dead_code, reason = "each test program uses a part of it")]

use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

pub struct Page {
    pub path: PathBuf,
    pub text: String,
}

pub struct Block {
    /// Empty for an indented block.
    pub language: String,
    pub text: String,
}

impl Page {
    /// A relative path starts at the root of the repository.
    pub fn at(path: impl AsRef<Path>) -> Self {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path).canonicalize().unwrap();
        Self { text: fs::read_to_string(&path).unwrap(), path }
    }

    pub fn events(&self) -> Parser<'_> {
        Parser::new_ext(&self.text, Options::ENABLE_TABLES)
    }

    pub fn blocks(&self) -> Vec<Block> {
        let (mut events, mut blocks) = (self.events(), Vec::new());
        while let Some(event) = events.next() {
            let language = match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => language.to_string(),
                Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)) => String::new(),
                _ => continue,
            };
            blocks.push(Block { language, text: text_until_end(&mut events) });
        }
        blocks
    }
}

/// The text of the element that has just begun, without its markup.
pub fn text_until_end(events: &mut Parser<'_>) -> String {
    let mut whole = String::new();
    while let Some(event) = events.next() {
        match event {
            Event::Text(text) | Event::Code(text) => whole += &text,
            Event::Start(_) => whole += &text_until_end(events),
            Event::End(_) => break,
            _ => {}
        }
    }
    whole
}
