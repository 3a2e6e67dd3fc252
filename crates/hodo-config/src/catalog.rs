//! The recipes and shared options that a config string may name: hodo's own, and the user's.

use std::sync::{Arc, LazyLock};

use crate::json::{self, Json};
use crate::spec::{OptionSpec, Recipe};

static BUILT_IN: LazyLock<Catalog> = LazyLock::new(|| {
    let mut catalog = Catalog { recipes: Vec::new(), shared: Vec::new() };
    catalog.add_options(include_str!("../data/options.json")).expect("the built-in options are valid");
    catalog.add_recipes(include_str!("../data/recipes.json")).expect("the built-in recipes are valid");
    catalog
});

/// See the module. A copy is cheap.
#[derive(Clone)]
pub struct Catalog {
    recipes: Vec<Arc<Recipe>>,
    shared: Vec<Arc<OptionSpec>>,
}

impl Default for Catalog {
    /// The built-in ones.
    fn default() -> Self {
        BUILT_IN.clone()
    }
}

impl Catalog {
    /// Adds a recipe, a list of them, or an object with the lists `configs` and `options`.
    pub fn add_recipes(&mut self, json: &str) -> Result<(), String> {
        self.add_json(&Json::parse(json).map_err(|problem| format!("spec parse error: {problem}"))?)
    }

    /// Adds a shared option, or a list of them.
    pub fn add_options(&mut self, json: &str) -> Result<(), String> {
        self.add_shared(&Json::parse(json).map_err(|problem| format!("parse error: {problem}"))?)
    }

    /// Adds what a file holds, as [`Self::add_recipes`] does.
    pub fn load(&mut self, path: &str) -> Result<(), String> {
        self.add_json(&json::read(path)?).map_err(|problem| format!("{problem} (in {path})"))
    }

    fn add_shared(&mut self, json: &Json) -> Result<(), String> {
        for option in OptionSpec::from_list(json)? {
            self.shared.retain(|known| known.name != option.name);
            self.shared.push(option.into());
        }
        Ok(())
    }

    fn add_json(&mut self, json: &Json) -> Result<(), String> {
        let (options, configs) = (json.get("options"), json.get("configs"));
        let is_recipe = ["name", "services", "config"].iter().any(|key| json.get(key).is_some());
        if !is_recipe && options.or(configs).is_some() {
            options.map_or(Ok(()), |options| self.add_shared(options))?;
            return configs.map_or(Ok(()), |configs| self.add_json(configs));
        }
        for recipe in json.items().iter().map(Recipe::from_json) {
            let recipe = recipe?;
            if self.recipe(recipe.name()).is_some() {
                return Err(format!("{} already exists", recipe.name()));
            }
            self.recipes.push(recipe.into());
        }
        Ok(())
    }

    pub(crate) fn recipe(&self, name: &str) -> Option<&Arc<Recipe>> {
        self.recipes.iter().find(|recipe| recipe.names.iter().any(|known| known == name))
    }

    /// The names and aliases of the recipes, sorted. Those that only accompany another are left out.
    pub fn names(&self) -> Vec<&str> {
        let is_companion = |name: &str| self.all_options().any(|option| option.companion == name);
        let all = self.recipes.iter().flat_map(|recipe| &recipe.names).map(String::as_str);
        let mut names: Vec<&str> = all.filter(|name| !is_companion(name)).collect();
        names.sort_unstable();
        names
    }

    /// A recipe's own options, then the shared ones of its categories.
    pub(crate) fn options_of<'a>(&'a self, recipe: &'a Recipe) -> impl Iterator<Item = &'a OptionSpec> + Clone {
        let shared = self.shared.iter().filter(|option| recipe.categories.contains(&option.category));
        recipe.options.iter().chain(shared.map(Arc::as_ref))
    }

    pub(crate) fn all_options(&self) -> impl Iterator<Item = &OptionSpec> {
        self.recipes.iter().flat_map(|recipe| &recipe.options).chain(self.shared.iter().map(Arc::as_ref))
    }
}
