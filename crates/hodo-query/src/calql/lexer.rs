//! Splits a query into words, and points at the wrong one.

use std::fmt;

use hodo_text::{printable, width};

/// End a name, beside blanks.
const NAME_SEPARATORS: &str = ",;=<>()";
/// End an argument, beside blanks.
const ARGUMENT_SEPARATORS: &str = ",;()";
/// Characters shown on each side of a mistake.
const EXCERPT_REACH: usize = 60;

/// A mistake in a query, and its place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    /// What is wrong, with the nearest valid word if there is one.
    pub message: String,
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
    before: String,
    after: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { message, line, column, before, after } = self;
        writeln!(formatter, "line {line}, column {column}: {}", printable(message))?;
        write!(formatter, "  {before}{after}\n  {}^", " ".repeat(width(before)))
    }
}

impl std::error::Error for ParseError {}

/// A word without its quotes and escapes.
pub(super) struct Word {
    pub(super) text: String,
    pub(super) start: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Lexer<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text: text.trim_start_matches('\u{feff}'), at: 0 }
    }

    /// The position of the next token.
    pub(super) fn position(&mut self) -> usize {
        self.at = self.text.len() - self.text[self.at..].trim_start().len();
        self.at
    }

    pub(super) fn peek(&mut self) -> Option<char> {
        self.text[self.position()..].chars().next()
    }

    /// Moves past `symbol` if it comes next.
    pub(super) fn eat(&mut self, symbol: &str) -> bool {
        let found = self.text[self.position()..].starts_with(symbol);
        self.at += if found { symbol.len() } else { 0 };
        found
    }

    /// Moves past `keyword` if it comes next, unquoted and in any letter case.
    pub(super) fn eat_keyword(&mut self, keyword: &str) -> bool {
        let start = self.position();
        let mut ahead = *self;
        let found = ahead.word(NAME_SEPARATORS).is_ok() && self.text[start..ahead.at].eq_ignore_ascii_case(keyword);
        if found {
            *self = ahead;
        }
        found
    }

    /// The next word; `what` says what is missing if there is none.
    pub(super) fn name(&mut self, what: &str) -> Result<Word, ParseError> {
        self.word(NAME_SEPARATORS)?.ok_or_else(|| self.expected(what))
    }

    /// The words between parentheses, if any come next. Empty places are skipped, as generated queries have them.
    pub(super) fn arguments(&mut self) -> Result<Vec<Word>, ParseError> {
        let mut arguments = Vec::new();
        if !self.eat("(") {
            return Ok(arguments);
        }
        loop {
            if let Some(mut argument) = self.word(ARGUMENT_SEPARATORS)? {
                // `key = value` is one argument.
                while (argument.text.ends_with('=') || self.peek() == Some('='))
                    && let Some(more) = self.word(ARGUMENT_SEPARATORS)?
                {
                    argument.text.push_str(&more.text);
                }
                arguments.push(argument);
            }
            if self.eat(")") {
                return Ok(arguments);
            }
            if !self.eat(",") {
                return Err(self.expected("`,` or `)`"));
            }
        }
    }

    fn word(&mut self, separators: &str) -> Result<Option<Word>, ParseError> {
        let start = self.position();
        let mut text = String::new();
        let mut open_quote = None;
        let mut rest = self.text[start..].chars();
        while let Some(character) = rest.next() {
            let is_not_equal = character == '!' && separators.contains('=') && rest.as_str().starts_with('=');
            let ends_word = character.is_whitespace() || separators.contains(character) || is_not_equal;
            match character {
                '\\' => text.extend(rest.next()),
                '"' => open_quote = open_quote.xor(Some(self.at)),
                _ if ends_word && open_quote.is_none() => break,
                _ => text.push(character),
            }
            self.at = self.text.len() - rest.as_str().len();
        }
        match open_quote {
            Some(quote) => Err(self.error(quote, "this quote is never closed".into())),
            None => Ok((self.at > start).then_some(Word { text, start })),
        }
    }

    pub(super) fn expected(&mut self, what: &str) -> ParseError {
        match self.peek() {
            Some(found) => self.error(self.at, format!("expected {what}, found `{found}`")),
            None => self.error(self.text.trim_end().len(), format!("expected {what}, but the query ends")),
        }
    }

    pub(super) fn error(&self, position: usize, message: String) -> ParseError {
        let (earlier, later) = self.text.split_at(position);
        let before = earlier.rsplit('\n').next().unwrap_or_default();
        let after = later.lines().next().unwrap_or_default();
        let preceding = before.chars().count();
        let excerpt = |text: &str, skipped: usize| {
            let shown: String = text.chars().skip(skipped).take(EXCERPT_REACH).collect();
            printable(&shown.replace('\t', " ")).into_owned()
        };
        ParseError {
            message,
            line: earlier.matches('\n').count() + 1,
            column: preceding + 1,
            before: excerpt(before, preceding.saturating_sub(EXCERPT_REACH)),
            after: excerpt(after, 0),
        }
    }
}
