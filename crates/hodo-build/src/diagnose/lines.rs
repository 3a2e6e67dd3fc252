//! Cuts a stream into lines of plain text, in constant memory.

/// The rest of a longer line is dropped. Tools say where and what at the start.
const LONGEST_LINE: usize = 64 << 10;
const ESCAPE: u8 = 0x1b;
/// What a log has for blanks once it was copied from a web page.
const HARD_BLANK: &[u8] = "\u{a0}".as_bytes();

/// Takes bytes in pieces of any size, and gives the lines that are not blank.
#[derive(Default)]
pub struct Lines {
    unfinished: Vec<u8>,
    uncoloured: Vec<u8>,
}

impl Lines {
    pub fn feed(&mut self, bytes: &[u8], mut each: impl FnMut(&str)) {
        let is_dressed =
            memchr::memchr2(ESCAPE, 0, bytes).is_some() || memchr::memmem::find(bytes, HARD_BLANK).is_some();
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', bytes) {
            let line = &bytes[start..end.min(start + LONGEST_LINE)];
            start = end + 1;
            if !self.unfinished.is_empty() {
                self.keep(line);
                self.finish(&mut each);
            } else if is_dressed {
                give(without_escapes(line, &mut self.uncoloured), &mut each);
            } else {
                give(line, &mut each);
            }
        }
        self.keep(&bytes[start..]);
    }

    /// Gives the last line, if nothing ended it.
    pub fn finish(&mut self, mut each: impl FnMut(&str)) {
        give(without_escapes(&self.unfinished, &mut self.uncoloured), &mut each);
        self.unfinished.clear();
    }

    fn keep(&mut self, bytes: &[u8]) {
        let room = LONGEST_LINE - self.unfinished.len();
        self.unfinished.extend_from_slice(&bytes[..bytes.len().min(room)]);
    }
}

fn give(line: &[u8], each: &mut impl FnMut(&str)) {
    let mut pass = |text: &str| {
        let text = without_stamp(text.trim_ascii_end().trim_start_matches('\u{feff}'));
        if !text.is_empty() {
            each(text);
        }
    };
    // The strict check is several times faster.
    match str::from_utf8(line) {
        Ok(text) => pass(text),
        Err(_) => pass(&String::from_utf8_lossy(line)),
    }
}

/// Drops NULs, colours, cursor movements and the hyperlinks that GCC puts around option names.
fn without_escapes<'a>(mut line: &[u8], plain: &'a mut Vec<u8>) -> &'a [u8] {
    plain.clear();
    while let Some(at) = memchr::memchr(ESCAPE, line) {
        plain.extend_from_slice(&line[..at]);
        let through = |rest: &[u8], end: Option<usize>| end.map_or(rest.len(), |end| end + 1);
        line = match &line[at + 1..] {
            [b'[', rest @ ..] => &rest[through(rest, rest.iter().position(|byte| (b'@'..=b'~').contains(byte)))..],
            [b']', rest @ ..] => {
                let rest = &rest[through(rest, memchr::memchr2(7, ESCAPE, rest))..];
                rest.strip_prefix(b"\\").unwrap_or(rest)
            }
            [b'(', _, rest @ ..] | rest => rest,
        };
    }
    plain.extend_from_slice(line);
    if memchr::memchr2(0, HARD_BLANK[1], plain).is_some() {
        *plain = String::from_utf8_lossy(plain).replace('\0', "").replace('\u{a0}', " ").into();
    }
    plain
}

/// Drops what CI systems, `ts` and Docker put before each line.
fn without_stamp(line: &str) -> &str {
    let line = after_time(line).or_else(|| after_docker_step(line)).unwrap_or(line);
    line.strip_prefix("##[error]").unwrap_or(line)
}

fn after_time(line: &str) -> Option<&str> {
    let bytes = line.as_bytes();
    // `gh run view --log` starts with the job and the step.
    let start = match memchr::memchr(b'\t', bytes) {
        Some(first) if first > 0 => first + 2 + memchr::memchr(b'\t', &bytes[first + 1..])?,
        _ => 0,
    };
    let line = line[start..].trim_start_matches('\u{feff}');
    let bytes = line.as_bytes();
    let colon = memchr::memchr(b':', &bytes[..bytes.len().min(20)])?;
    let [b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9'] =
        bytes.get(colon.checked_sub(1)?..colon + 6)?
    else {
        return None;
    };
    let date = line[..colon].trim_start_matches('[');
    let month = date.get(..4).filter(|month| "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec ".contains(month));
    if !date[month.map_or(0, str::len)..].bytes().all(|byte| byte.is_ascii_digit() || b"-/T ".contains(&byte)) {
        return None;
    }
    let rest = line[colon..].trim_start_matches(|next: char| next.is_ascii_digit() || ":.,+-Z]".contains(next));
    Some(match rest.as_bytes() {
        // GitLab adds the stream's number and kind.
        [b' ', b'0', b'0'..=b'9', b'O' | b'E', b' ' | b'+', ..] => &rest[5..],
        [b' ', b'0', b'0'..=b'9', b'O' | b'E'] => "",
        // Jenkins leaves two blanks after a bare time.
        [b' ', b' ', ..] if colon == 2 => &rest[2..],
        _ => rest.strip_prefix([' ', '\t']).unwrap_or(rest),
    })
}

/// `#12 3.456 text`
fn after_docker_step(line: &str) -> Option<&str> {
    let (step, rest) = line.strip_prefix('#')?.split_once(' ')?;
    let (seconds, rest) = rest.split_once(' ').unwrap_or((rest, ""));
    (step.parse::<u32>().is_ok() && seconds.parse::<f32>().is_ok()).then_some(rest)
}
