//! The flags of `cali-query` that stand for clauses of a query.

use crate::calql::{Comparison, Condition, Grid, Json, PATH, SortKey, Template};
use crate::{Error, Format, QuerySpec, Result};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Instead of a query (lists take colons or commas)")]
#[allow(rustdoc::invalid_html_tags, rustdoc::broken_intra_doc_links, reason = "the comments are help for a terminal")]
pub(super) struct ClauseFlags {
    /// Keep the rows that meet all conditions: name, name=value, name<value or name>value; a leading - negates
    #[arg(short, long, value_name = "CONDITIONS", allow_hyphen_values = true)]
    select: Option<String>,
    /// Aggregates to compute, such as count:sum(time.duration.ns)
    #[arg(short, long, value_name = "AGGREGATES")]
    aggregate: Option<String>,
    /// Attributes to group by, or none for a single group
    #[arg(long, value_name = "NAMES", requires = "aggregate")]
    aggregate_key: Option<String>,
    /// Attributes to print
    #[arg(long, value_name = "NAMES", allow_hyphen_values = true)]
    print_attributes: Option<String>,
    /// Attributes to sort by
    #[arg(short = 'S', long, value_name = "NAMES")]
    sort_by: Option<String>,
    /// Print name=value pairs
    #[arg(short, long, group = "layout")]
    expand: bool,
    /// Print a table
    #[arg(short, long, group = "layout")]
    table: bool,
    /// Print a tree
    #[arg(short = 'T', long, group = "layout")]
    tree: bool,
    /// Attributes that form the tree's hierarchy
    #[arg(long, value_name = "NAMES", requires = "tree")]
    path_attributes: Option<String>,
    /// Print JSON
    #[arg(short, long, group = "layout")]
    json: bool,
    /// Print each row by a template with %name% or %[width]name% fields
    #[arg(short, long, value_name = "TEMPLATE", group = "layout", allow_hyphen_values = true)]
    format: Option<String>,
    /// A line above the rows of --format
    #[arg(long, value_name = "TEXT", requires = "format", allow_hyphen_values = true)]
    title: Option<String>,
}

impl ClauseFlags {
    pub(super) fn add_to(&self, spec: &mut QuerySpec) -> Result<()> {
        spec.conditions.extend(items(&self.select).iter().map(|item| condition(item)));
        if let Some(hidden) = items(&self.print_attributes).iter().find(|name| name.starts_with('-')) {
            return Err(Error::Usage(format!("hiding an attribute ({hidden}) is not supported; list those to print")));
        }
        spec.select.extend(items(&self.print_attributes));
        if self.aggregate.is_some() {
            let aggregates = items(&self.aggregate).join(",");
            spec.extend(&format!("aggregate {}", if aggregates.is_empty() { "count" } else { &aggregates }))?;
        }
        if self.aggregate_key.is_some() {
            spec.group_by = Some(items(&self.aggregate_key).into_iter().filter(|name| name != "none").collect());
        }
        let sort_keys = items(&self.sort_by).into_iter().map(|name| SortKey { name, descending: false });
        spec.order_by.splice(..0, sort_keys);
        if let Some(format) = self.chosen_format()? {
            spec.format = Some(format);
        }
        Ok(())
    }

    fn chosen_format(&self) -> Result<Option<Format>> {
        if let Some(template) = &self.format {
            return Ok(Some(Format::Template(Template::parse(template, self.title.clone()).map_err(Error::Usage)?)));
        }
        let choices = [
            (self.expand, Format::Expand),
            (self.table, Format::Table(Grid::default())),
            (self.tree, Format::Tree { path_attributes: items(&self.path_attributes), grid: Grid::default() }),
            (self.json, Format::Json(Json::default())),
        ];
        Ok(choices.into_iter().find(|(chosen, _)| *chosen).map(|(_, format)| format))
    }
}

/// Splits at commas and colons, but not within the `::` of a C++ name or the `opts:` of Caliper's globals.
fn items(list: &Option<String>) -> Vec<String> {
    const KEPT_COLON: &str = "\0";
    let list = list.as_deref().unwrap_or_default().replace("prop:nested", PATH);
    let list = list.replace("::", &KEPT_COLON.repeat(2)).replace("opts:", &["opts", KEPT_COLON].concat());
    list.split([',', ':']).filter(|item| !item.is_empty()).map(|item| item.replace(KEPT_COLON, ":")).collect()
}

fn condition(item: &str) -> Condition {
    if let Some(positive) = item.strip_prefix('-').filter(|rest| !rest.starts_with('-')) {
        return condition(positive).inverted();
    }
    let (name, test) = item.split_at(item.find(['=', '<', '>']).unwrap_or(item.len()));
    let test = Comparison::SYMBOLS
        .into_iter()
        .find_map(|(symbol, comparison)| Some((comparison, test.strip_prefix(symbol)?.into())));
    Condition { name: name.into(), test, negated: false }
}
