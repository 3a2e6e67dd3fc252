//! CalQL's clauses.

use hodo_text::did_you_mean;

use super::lexer::{Lexer, ParseError, Word};
use super::{
    Aggregate, Call, Comparison, Condition, Derivation, Format, LetFunction, MAX_QUERY_BYTES, MAX_QUERY_ITEMS,
    QuerySpec, SortKey, modern_name,
};

type Parsed<T = ()> = Result<T, ParseError>;

const KEYWORDS: [&str; 12] =
    ["select", "where", "group", "order", "format", "let", "aggregate", "as", "unit", "asc", "desc", "if"];

/// Adds the clauses in `text` to `spec`.
pub(super) fn parse(spec: QuerySpec, text: &str) -> Parsed<QuerySpec> {
    let mut parser = Parser { lexer: Lexer::new(text), spec };
    if text.len() > MAX_QUERY_BYTES {
        return Err(parser.lexer.error(0, format!("a query may be at most {} MiB long", MAX_QUERY_BYTES >> 20)));
    }
    while parser.lexer.peek().is_some() {
        parser.clause()?;
        parser.lexer.eat(";");
    }
    Ok(parser.spec)
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    spec: QuerySpec,
}

impl Parser<'_> {
    fn clause(&mut self) -> Parsed {
        let keyword = self.lexer.name("a clause, such as SELECT")?;
        let lowered = keyword.text.to_ascii_lowercase();
        if matches!(lowered.as_str(), "group" | "order") && !self.lexer.eat_keyword("by") {
            return Err(self.lexer.expected(&format!("BY after {}", lowered.to_ascii_uppercase())));
        }
        match lowered.as_str() {
            "select" => self.list(Self::selection),
            "let" => self.list(Self::derivation),
            "where" => self.list(|parser| parser.condition().map(|condition| parser.spec.conditions.push(condition))),
            "aggregate" => self.list(|parser| {
                let function = parser.lexer.name("an aggregate")?;
                parser.aggregate(&function).map(drop)
            }),
            "group" => self.list(|parser| {
                let key = parser.attribute("an attribute to group by")?;
                parser.spec.group_by.get_or_insert_default().push(key);
                Ok(())
            }),
            "order" => {
                // A later clause outranks an earlier one, so that an option can reorder a recipe's report.
                let earlier = self.spec.order_by.len();
                self.list(Self::sort_key)?;
                self.spec.order_by.rotate_left(earlier);
                Ok(())
            }
            "format" => Format::parse(&mut self.lexer).map(|format| self.spec.format = Some(format)),
            other => {
                let hint = match other {
                    "and" => "; conditions are joined by commas".into(),
                    "or" => "; CalQL has no OR".into(),
                    "from" => "; the inputs are named outside the query".into(),
                    _ => did_you_mean(other, KEYWORDS),
                };
                Err(self
                    .lexer
                    .error(keyword.start, format!("expected a comma or a clause, found `{}`{hint}", keyword.text)))
            }
        }
    }

    fn list(&mut self, item: fn(&mut Self) -> Parsed) -> Parsed {
        loop {
            let start = self.lexer.position();
            item(self)?;
            if self.spec.item_count() > MAX_QUERY_ITEMS {
                return Err(self.lexer.error(start, format!("a query may list at most {MAX_QUERY_ITEMS} items")));
            }
            if !self.lexer.eat(",") {
                return Ok(());
            }
        }
    }

    fn attribute(&mut self, what: &str) -> Parsed<String> {
        Ok(modern_name(self.lexer.name(what)?.text))
    }

    /// An attribute, or an aggregate, which is then computed. Gives the name that holds the value.
    fn attribute_or_aggregate(&mut self) -> Parsed<String> {
        let word = self.lexer.name("an attribute or an aggregate")?;
        if self.lexer.peek() == Some('(') { self.aggregate(&word) } else { Ok(modern_name(word.text)) }
    }

    fn aggregate(&mut self, function: &Word) -> Parsed<String> {
        let aggregate = Aggregate::parse(function, &mut self.lexer)?;
        let name = aggregate.result_name();
        let same_result =
            |known: &&Aggregate| known.function == aggregate.function && known.operands == aggregate.operands;
        match self.spec.aggregates.iter().find(same_result) {
            None => self.spec.aggregates.push(aggregate),
            Some(known) if known.factor == aggregate.factor => {}
            Some(_) => {
                let message = format!("`{name}` is already computed with another factor; scale with LET instead");
                return Err(self.lexer.error(function.start, message));
            }
        }
        Ok(name)
    }

    fn selection(&mut self) -> Parsed {
        if self.lexer.eat("*") {
            self.spec.select_all = true;
            return Ok(());
        }
        let name = self.attribute_or_aggregate()?;
        if self.lexer.eat_keyword("as") {
            self.spec.aliases.insert(name.clone(), self.lexer.name("an alias after AS")?.text);
        }
        if self.lexer.eat_keyword("unit") {
            self.spec.units.insert(name.clone(), self.lexer.name("a unit after UNIT")?.text);
        }
        self.spec.select.push(name);
        Ok(())
    }

    fn sort_key(&mut self) -> Parsed {
        let name = self.attribute_or_aggregate()?;
        let descending = !self.lexer.eat_keyword("asc") && self.lexer.eat_keyword("desc");
        self.spec.order_by.push(SortKey { name, descending });
        Ok(())
    }

    fn derivation(&mut self) -> Parsed {
        let name = self.lexer.name("a name to define")?;
        if !self.lexer.eat("=") {
            return Err(self.lexer.expected(&format!("`=` after `{}`", name.text)));
        }
        let function = self.lexer.name("a function")?;
        let call = Call::<LetFunction>::parse(&function, &mut self.lexer)?;
        if call.function == LetFunction::Truncate && call.factor == 0.0 {
            return Err(self.lexer.error(function.start, "the step of `truncate` cannot be 0".into()));
        }
        let condition = self.lexer.eat_keyword("if").then(|| self.condition()).transpose()?;
        let derivation = Derivation { name: name.text, call, condition };
        match self.spec.derivations.iter().find(|known| known.name == derivation.name) {
            None => self.spec.derivations.push(derivation),
            // Two options of a recipe may need the same definition.
            Some(known) if *known == derivation => {}
            Some(known) => return Err(self.lexer.error(name.start, format!("`{}` is defined twice", known.name))),
        }
        Ok(())
    }

    fn condition(&mut self) -> Parsed<Condition> {
        let inverted = self.lexer.eat_keyword("not");
        let mut condition = Condition { name: self.attribute("an attribute to test")?, test: None, negated: false };
        let mut operators = Comparison::SYMBOLS.into_iter().chain([("!=", Comparison::Equal)]);
        if let Some((symbol, comparison)) = operators.find(|(symbol, _)| self.lexer.eat(symbol)) {
            condition.test = Some((comparison, self.lexer.name(&format!("a value after `{symbol}`"))?.text));
            condition.negated = symbol == "!=";
        }
        Ok(if inverted { condition.inverted() } else { condition })
    }
}
