//! Caliper's words: blanks between them are ignored, double quotes protect separators, and a backslash escapes.

#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        let text = text.trim_start_matches('\u{feff}');
        Self { text, rest: text }
    }

    pub(crate) fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start();
        self.rest.chars().next()
    }

    /// Moves past `symbol` if it comes next.
    pub(crate) fn eat(&mut self, symbol: char) -> bool {
        let found = self.peek() == Some(symbol);
        if found {
            self.take();
        }
        found
    }

    /// The next character, even a blank.
    pub(crate) fn take(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let next = characters.next();
        self.rest = characters.as_str();
        next
    }

    /// The next word, which may be empty.
    pub(crate) fn word(&mut self, separators: &str) -> Result<String, String> {
        self.peek();
        let (mut word, mut quote) = (String::new(), None);
        while let Some(next) = self.rest.chars().next() {
            if quote.is_none() && (next.is_whitespace() || separators.contains(next)) {
                break;
            }
            let here = *self;
            self.take();
            match next {
                '\\' => word.extend(self.take()),
                '"' => quote = quote.xor(Some(here)),
                _ => word.push(next),
            }
        }
        quote.map_or(Ok(word), |opening| Err(opening.blame("Missing closing '\"'")))
    }

    /// The words up to the next separator, with one blank between them.
    pub(crate) fn phrase(&mut self, separators: &str) -> Result<String, String> {
        let mut words = vec![self.word(separators)?];
        while self.peek().is_some_and(|next| !separators.contains(next)) {
            words.push(self.word(separators)?);
        }
        Ok(words.join(" "))
    }

    /// After an opening parenthesis: the text, as it stands, up to the one that closes it.
    pub(crate) fn enclosed(&mut self) -> Option<&'a str> {
        let (start, mut depth, mut quoted) = (self.rest, 1, false);
        while depth > 0 {
            match self.take()? {
                '\\' => _ = self.take(),
                '"' => quoted = !quoted,
                '(' if !quoted => depth += 1,
                ')' if !quoted => depth -= 1,
                _ => {}
            }
        }
        Some(&start[..start.len() - self.rest.len() - 1])
    }

    /// `message`, followed by the place of the next word.
    pub(crate) fn blame(mut self, message: &str) -> String {
        self.peek();
        let before = &self.text[..self.text.len() - self.rest.len()];
        let column = before.chars().rev().take_while(|&character| character != '\n').count() + 1;
        match self.text.trim_end().contains('\n') {
            true => format!("{message} (line {}, column {column})", before.matches('\n').count() + 1),
            false => format!("{message} (column {column})"),
        }
    }
}

/// The items of a list such as `a b, "c,d"`.
pub(crate) fn split_list(text: &str, separators: &str) -> Vec<String> {
    let (mut cursor, mut items) = (Cursor::new(text), Vec::new());
    while let Some(next) = cursor.peek() {
        if separators.contains(next) {
            cursor.take();
        } else {
            let rest = cursor.rest;
            items.push(cursor.phrase(separators).unwrap_or_else(|_| rest.into()));
        }
    }
    items
}
