//! The FORMAT clause and its arguments.

use hodo_text::did_you_mean;

use super::lexer::{Lexer, ParseError, Word};
use super::modern_name;

/// The widest field of a template.
const MAX_FIELD_WIDTH: usize = 4096;

/// How a result is written.
#[derive(Clone, Debug, PartialEq)]
pub enum Format {
    /// Caliper's own file format.
    Cali,
    /// A line of `name=value` pairs per row.
    Expand,
    /// Aligned columns.
    Table(Grid),
    /// Aligned columns beside an indented hierarchy.
    Tree {
        /// The attributes that form the hierarchy; if none, the path does.
        path_attributes: Vec<String>,
        /// The layout.
        grid: Grid,
    },
    /// A JSON object per row.
    Json(Json),
    /// JSON arrays of rows, columns and nodes, which Hatchet reads.
    JsonSplit,
    /// The user's template, filled in once per row.
    Template(Template),
}

/// The layout of a table or a tree.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grid {
    /// The widest column, if not the format's default.
    pub column_width: Option<usize>,
    /// Whether the globals are listed first.
    pub print_globals: bool,
}

/// The arguments of the `json` format.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Json {
    /// What encloses the rows.
    pub layout: JsonLayout,
    /// One key per line.
    pub pretty: bool,
    /// Numbers are strings too.
    pub quote_all: bool,
    /// Nested attributes keep their own names instead of forming `path`.
    pub separate_nested: bool,
}

/// What encloses the rows of the `json` format.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum JsonLayout {
    /// An array.
    #[default]
    Records,
    /// Nothing.
    Split,
    /// An object that also holds the globals and describes the attributes.
    Object,
}

/// Text with `%name%` or `%[width]name%` fields.
#[derive(Clone, Debug, PartialEq)]
pub struct Template {
    pub(crate) pieces: Vec<Piece>,
    pub(crate) title: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Piece {
    Text(String),
    Field { name: String, width: usize, alignment: Alignment },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Alignment {
    Left,
    Right,
    Center,
}

impl Template {
    /// Parses a template; `title` is a line above the rows.
    pub fn parse(text: &str, title: Option<String>) -> Result<Self, String> {
        let piece = |(place, part): (usize, &str)| match part {
            _ if place % 2 == 0 => Ok(Piece::Text(part.into())),
            "" => Ok(Piece::Text("%".into())),
            _ => parse_field(part),
        };
        Ok(Self { pieces: text.split('%').enumerate().map(piece).collect::<Result<_, _>>()?, title })
    }
}

fn parse_field(field: &str) -> Result<Piece, String> {
    let bracketed = field.split_once('[').and_then(|(before, rest)| Some((before, rest.split_once(']')?)));
    let (before, (layout, after)) = bracketed.unwrap_or((field, ("0", "")));
    let (digits, alignment) = [('l', Alignment::Left), ('r', Alignment::Right), ('c', Alignment::Center)]
        .into_iter()
        .find_map(|(letter, alignment)| Some((layout.strip_suffix(letter)?, alignment)))
        .unwrap_or((layout, Alignment::Left));
    match digits.parse() {
        Ok(width @ ..=MAX_FIELD_WIDTH) => {
            Ok(Piece::Field { name: modern_name([before, after].concat()), width, alignment })
        }
        _ => Err(format!("`[{layout}]` is not a width up to {MAX_FIELD_WIDTH}, with an optional l, r or c")),
    }
}

impl Format {
    /// Each format's name and parameters.
    pub const SIGNATURES: &[(&str, &[&str])] = &[
        ("cali", &[]),
        ("expand", &[]),
        ("table", &["column-width", "print-globals"]),
        ("tree", &["path-attributes", "column-width", "print-globals"]),
        ("json", &["object", "pretty", "quote-all", "separate-nested", "records", "split"]),
        ("json-split", &[]),
        ("format", &["format", "title"]),
    ];

    pub(super) fn parse(lexer: &mut Lexer<'_>) -> Result<Self, ParseError> {
        let name = lexer.name("a format")?;
        let Some(&(format, parameters)) =
            Self::SIGNATURES.iter().find(|(known, _)| known.eq_ignore_ascii_case(&name.text))
        else {
            let hint = did_you_mean(&name.text, Self::SIGNATURES.iter().map(|&(known, _)| known));
            return Err(lexer.error(name.start, format!("unknown format `{}`{hint}", name.text)));
        };
        let words = lexer.arguments()?;
        let arguments = Arguments::bind(format, parameters, words, *lexer)?;
        Ok(match format {
            "cali" => Self::Cali,
            "expand" => Self::Expand,
            "table" => Self::Table(arguments.grid()?),
            "tree" => {
                let names = arguments.get("path-attributes").into_iter().flat_map(|list| list.text.split(','));
                let path_attributes = names.map(|name| modern_name(name.trim().into())).collect();
                Self::Tree { path_attributes, grid: arguments.grid()? }
            }
            "json" => Self::Json(arguments.json()?),
            "json-split" => Self::JsonSplit,
            _ => {
                let missing =
                    || lexer.error(name.start, "`format` needs a template, such as format(\"%region%\")".into());
                let template = arguments.get("format").ok_or_else(missing)?;
                let title = arguments.get("title").map(|title| title.text.clone());
                Self::Template(Template::parse(&template.text, title).map_err(|why| lexer.error(template.start, why))?)
            }
        })
    }
}

/// A format's arguments, by parameter name.
struct Arguments<'a> {
    values: Vec<(&'static str, Word)>,
    lexer: Lexer<'a>,
}

impl<'a> Arguments<'a> {
    /// An argument is `name=value`, a bare name (true), or the value for the parameter in its position.
    fn bind(format: &str, parameters: &[&'static str], words: Vec<Word>, lexer: Lexer<'a>) -> Result<Self, ParseError> {
        let mut values = Vec::new();
        for (place, word) in words.into_iter().enumerate() {
            let (key, value) = word.text.split_once('=').unwrap_or((&word.text, "true"));
            let named = parameters.iter().find(|known| known.eq_ignore_ascii_case(key));
            let positional = parameters.get(place).filter(|&&parameter| match parameter {
                "format" | "title" => true,
                "path-attributes" => !word.text.contains('='),
                "column-width" => word.text.parse::<i64>().is_ok(),
                _ => word.text == "true",
            });
            values.push(match (named, positional) {
                (Some(&parameter), _) => (parameter, Word { text: value.into(), start: word.start }),
                (None, Some(&parameter)) => (parameter, word),
                (None, None) => {
                    let hint = did_you_mean(key, parameters.iter().copied());
                    return Err(lexer.error(word.start, format!("`{format}` has no argument `{key}`{hint}")));
                }
            });
        }
        Ok(Self { values, lexer })
    }

    fn get(&self, parameter: &str) -> Option<&Word> {
        self.values.iter().rfind(|(name, _)| *name == parameter).map(|(_, value)| value)
    }

    fn flag(&self, parameter: &str) -> Result<bool, ParseError> {
        let Some(value) = self.get(parameter) else { return Ok(false) };
        let truth = value.text.to_ascii_lowercase().parse();
        truth.map_err(|_| self.lexer.error(value.start, format!("`{parameter}` is true or false")))
    }

    fn grid(&self) -> Result<Grid, ParseError> {
        let width = |value: &Word| match value.text.parse::<isize>() {
            Ok(..=0) => Ok(usize::MAX),
            Ok(width) => Ok(width.unsigned_abs()),
            Err(_) => Err(self.lexer.error(value.start, "`column-width` is a whole number".into())),
        };
        let column_width = self.get("column-width").map(width).transpose()?;
        Ok(Grid { column_width, print_globals: self.flag("print-globals")? })
    }

    fn json(&self) -> Result<Json, ParseError> {
        let layout = match (self.flag("split")?, self.flag("records")?, self.flag("object")?) {
            (true, ..) => JsonLayout::Split,
            (_, false, true) => JsonLayout::Object,
            _ => JsonLayout::Records,
        };
        Ok(Json {
            layout,
            pretty: self.flag("pretty")?,
            quote_all: self.flag("quote-all")?,
            separate_nested: self.flag("separate-nested")?,
        })
    }
}
