//! The project as CMake's file API describes it.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use crate::error::{Result, cannot};

const API: &str = ".cmake/api/v1";
const CLIENT: &str = "client-hodo";
const OBJECTS: [&str; 3] = ["codemodel-v2", "toolchains-v1", "cmakeFiles-v1"];

#[derive(Serialize)]
pub struct Target {
    pub name: String,
    /// As in `executable` or `static library`.
    pub kind: String,
    /// The file that it makes, from the build folder.
    pub file: Option<String>,
    /// How many sources it compiles.
    #[serde(skip)]
    pub sources: usize,
}

pub struct InstallRule {
    pub component: String,
    /// From the prefix, unless it is absolute. Empty for a script, which may write anywhere.
    pub destination: PathBuf,
    pub only_on_request: bool,
}

pub struct Compiler {
    pub language: String,
    pub path: String,
    pub id: String,
    pub version: String,
}

pub struct Model {
    pub targets: Vec<Target>,
    pub install_rules: Vec<InstallRule>,
    pub compilers: Vec<Compiler>,
    /// Whether a CMakeLists.txt or script has changed since.
    pub is_stale: bool,
}

/// Asks CMake to describe the project whenever it configures this folder.
pub fn request(folder: &Path) -> Result<()> {
    let queries = folder.join(API).join("query").join(CLIENT);
    fs::create_dir_all(&queries).map_err(cannot("create", &queries))?;
    OBJECTS
        .iter()
        .map(|name| queries.join(name))
        .try_for_each(|query| fs::write(&query, "").map_err(cannot("write", &query)))
}

impl Model {
    /// Nothing, if CMake has not answered yet.
    pub fn read(folder: &Path, build_type: Option<&str>) -> Option<Self> {
        let replies = folder.join(API).join("reply");
        let load = |name: &str| {
            serde_json::from_str::<Value>(&String::from_utf8_lossy(&fs::read(replies.join(name)).ok()?)).ok()
        };
        let follow = |reference: &Value| load(reference["jsonFile"].as_str()?);
        let names = fs::read_dir(&replies).ok()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let newest = names.filter(|name| name.starts_with("index-")).max()?;
        let index = load(&newest)?;
        let [code, toolchains, inputs] = OBJECTS.map(|name| follow(&index["reply"][CLIENT][name]).unwrap_or_default());

        let configurations = code["configurations"].as_array()?;
        let is_chosen = |configuration: &&Value| configuration["name"].as_str() == build_type;
        let configuration = configurations.iter().find(is_chosen).or(configurations.first())?;
        let described = |key: &str| items(&configuration[key]).filter_map(follow);
        let mut targets: Vec<_> = described("targets").map(|target| Target::of(&target)).collect();
        targets.sort_by(|one, other| one.name.cmp(&other.name));
        let rules = |directory: Value| items(&directory["installers"]).map(InstallRule::of).collect::<Vec<_>>();

        let changed = |file: PathBuf| fs::metadata(file).and_then(|found| found.modified()).ok();
        let (written, sources) = (changed(replies.join(newest)), text(&inputs["paths"]["source"]));
        let mut own = items(&inputs["inputs"]).filter(|input| input["isCMake"] != true && input["isGenerated"] != true);
        Some(Self {
            targets,
            install_rules: described("directories").flat_map(rules).collect(),
            compilers: items(&toolchains["toolchains"]).filter_map(Compiler::of).collect(),
            is_stale: own.any(|input| changed(Path::new(&sources).join(text(&input["path"]))) > written),
        })
    }

    pub fn components(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.install_rules.iter().map(|rule| rule.component.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}

impl Target {
    fn of(target: &Value) -> Self {
        let kind = text(&target["type"]).to_lowercase().replace('_', " ");
        let file = target["artifacts"][0]["path"].as_str().filter(|_| kind != "object library").map(Into::into);
        let sources = items(&target["sources"]).filter(|source| source["compileGroupIndex"].is_number()).count();
        Self { name: text(&target["name"]), kind, file, sources }
    }
}

impl InstallRule {
    fn of(rule: &Value) -> Self {
        Self {
            component: text(&rule["component"]),
            destination: text(&rule["destination"]).into(),
            only_on_request: rule["isExcludeFromAll"] == true,
        }
    }
}

impl Compiler {
    fn of(toolchain: &Value) -> Option<Self> {
        let compiler = &toolchain["compiler"];
        Some(Self {
            language: text(&toolchain["language"]),
            path: compiler["path"].as_str()?.into(),
            id: text(&compiler["id"]),
            version: text(&compiler["version"]),
        })
    }
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}
