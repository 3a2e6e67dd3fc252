//! Recipes and options, as their JSON describes them.

use hodo_text::did_you_mean;

use crate::json::Json;
use crate::{Pairs, lookup};

const RECIPE_KEYS: [&str; 8] =
    ["name", "alias", "description", "services", "categories", "config", "defaults", "options"];
/// In the order in which they are joined.
const CLAUSES: [&str; 6] = ["group by", "let", "where", "aggregate", "order by", "select"];

pub(crate) struct Recipe {
    /// The name, then the aliases.
    pub(crate) names: Vec<String>,
    pub(crate) description: String,
    pub(crate) services: Vec<String>,
    pub(crate) categories: Vec<String>,
    pub(crate) config: Pairs,
    pub(crate) defaults: Pairs,
    pub(crate) options: Vec<OptionSpec>,
}

#[derive(Clone)]
pub(crate) struct OptionSpec {
    pub(crate) name: String,
    pub(crate) kind: String,
    pub(crate) description: String,
    pub(crate) category: String,
    /// One that starts with `-` is taken out of the recipe.
    pub(crate) services: Vec<String>,
    pub(crate) inherit: Vec<String>,
    pub(crate) config: Pairs,
    /// CalQL by level.
    pub(crate) query: Pairs,
    /// The values that it takes, each with what it stands for; if none, any.
    pub(crate) choices: Pairs,
    /// A recipe that runs alongside, with the options whose names start with this one's.
    pub(crate) companion: String,
    /// What hodo lacks for it, beside services.
    pub(crate) needs: Option<String>,
}

/// Sorted by name as in Caliper, where the order of defaults decides that of columns.
fn pairs(json: &Json, key: &str) -> Result<Pairs, String> {
    let Some(object) = json.get(key) else { return Ok(Pairs::new()) };
    let Json::Object(members) = object else { return Err(format!("{key:?} must be an object")) };
    let mut pairs: Pairs = members.iter().map(|(name, value)| (name.clone(), value.text())).collect();
    pairs.sort();
    Ok(pairs)
}

fn excerpt(json: &Json) -> String {
    json.text().chars().take(48).collect()
}

impl Recipe {
    pub(crate) fn from_json(json: &Json) -> Result<Self, String> {
        let name = json.get("name").ok_or_else(|| format!("'name' missing in spec: {}", excerpt(json)))?.text();
        let blame = |problem| format!("spec parse error: {name}: {problem}");
        // Other keys are comments to Caliper, but a near miss is a mistake.
        for (key, _) in json.members().iter().filter(|(key, _)| !RECIPE_KEYS.contains(&key.as_str())) {
            let advice = did_you_mean(key, RECIPE_KEYS);
            if !advice.is_empty() {
                return Err(blame(format!("unknown key {key:?}{advice}")));
            }
        }
        Ok(Self {
            names: [vec![name.clone()], json.texts_at("alias")].concat(),
            description: json.text_at("description"),
            services: json.texts_at("services"),
            categories: json.texts_at("categories"),
            config: pairs(json, "config").map_err(blame)?,
            defaults: pairs(json, "defaults").map_err(blame)?,
            options: json.get("options").map_or(Ok(Vec::new()), OptionSpec::from_list)?,
        })
    }

    pub(crate) fn name(&self) -> &str {
        &self.names[0]
    }
}

impl OptionSpec {
    /// A spec with a list of names stands for one option of each.
    pub(crate) fn from_list(list: &Json) -> Result<Vec<Self>, String> {
        let mut options = Vec::new();
        for json in list.items() {
            let option =
                Self::from_json(json).map_err(|problem| format!("option spec: {}: {problem}", excerpt(json)))?;
            options.extend(json.texts_at("name").into_iter().map(|name| Self { name, ..option.clone() }));
        }
        Ok(options)
    }

    fn from_json(json: &Json) -> Result<Self, String> {
        Ok(Self {
            name: json.get("name").ok_or("\"name\" missing")?.text(),
            kind: json.text_at("type"),
            description: json.text_at("description"),
            category: json.text_at("category"),
            services: json.texts_at("services"),
            inherit: json.texts_at("inherit"),
            config: pairs(json, "config")?,
            query: match json.get("query") {
                Some(Json::List(levels)) => levels.iter().map(level_query).collect::<Result<_, _>>()?,
                _ => pairs(json, "query")?,
            },
            choices: pairs(json, "choices")?,
            companion: json.text_at("companion"),
            needs: json.get("needs").map(Json::text),
        })
    }

    pub(crate) fn is_switch(&self) -> bool {
        matches!(self.kind.as_str(), "bool" | "boolean")
    }

    /// What `value` stands for.
    pub(crate) fn meaning<'a>(&'a self, value: &'a str) -> &'a str {
        lookup(&self.choices, value).unwrap_or(value)
    }
}

/// One entry of a query in list form.
fn level_query(json: &Json) -> Result<(String, String), String> {
    let item = |item: &Json| {
        let Some(expression) = item.get("expr") else { return item.text() };
        let named = |keyword| Some(format!(" {keyword} {:?}", item.get(keyword)?.text()));
        expression.text() + &named("as").unwrap_or_default() + &named("unit").unwrap_or_default()
    };
    let clause = |keyword| {
        let items: Vec<String> = json.get(keyword)?.items().iter().map(item).collect();
        (!items.is_empty()).then(|| format!(" {keyword} {}", items.join(",")))
    };
    let level = json.get("level").ok_or("query arg: missing \"level\"")?;
    Ok((level.text(), CLAUSES.into_iter().filter_map(clause).collect()))
}
