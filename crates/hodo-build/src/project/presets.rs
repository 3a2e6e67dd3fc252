//! CMakePresets.json and CMakeUserPresets.json. CMake applies a preset; hodo needs its folder and environment.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::{Map, Value};

use crate::error::{Result, cannot, refuse};

const FILES: [&str; 2] = ["CMakeUserPresets.json", "CMakePresets.json"];

#[derive(Clone)]
pub struct Preset {
    pub name: String,
    /// The configure preset: itself, unless it is a build preset.
    pub configure: String,
    pub folder: Option<PathBuf>,
    pub names_generator: bool,
    pub build_type: Option<String>,
    pub targets: Vec<String>,
    pub environment: BTreeMap<String, String>,
}

type Fields = Map<String, Value>;

/// Presets by name, each with the folder of its file.
type Table = BTreeMap<String, (Fields, PathBuf)>;

/// The presets that can be used on this machine: configure presets, each with the build preset of its name, then the
/// other build presets.
pub fn read(sources: &Path) -> Result<Vec<Preset>> {
    let mut files: Vec<_> = FILES.iter().map(|name| sources.join(name)).filter(|file| file.exists()).collect();
    if files.is_empty() {
        return Ok(Vec::new());
    }
    // CMake judges the conditions, and refuses circles of includes or inheritance before they are followed below.
    let listing = Command::new("cmake").arg("--list-presets=all").current_dir(sources).output();
    let listing = listing.map_err(cannot("start", "cmake"))?;
    if !listing.status.success() {
        return refuse(String::from_utf8_lossy(&listing.stderr).split_whitespace().collect::<Vec<_>>().join(" "));
    }
    let (mut configuring, mut building) = (Table::new(), Table::new());
    while let Some(file) = files.pop() {
        let text = fs::read_to_string(&file).map_err(cannot("read", &file))?;
        let content: Value =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(cannot("read", &file))?;
        let folder = file.parent().unwrap_or(sources);
        let macros = Macros { sources, folder, fields: &Fields::new() };
        files.extend(strings(&content["include"]).map(|name| folder.join(macros.expand(name))));
        for (key, table) in [("configurePresets", &mut configuring), ("buildPresets", &mut building)] {
            for fields in content[key].as_array().into_iter().flatten().filter_map(Value::as_object) {
                table.insert(string(fields, "name").unwrap_or_default().into(), (fields.clone(), folder.into()));
            }
        }
    }
    let listing = String::from_utf8_lossy(&listing.stdout);
    let listed = |kind: &str| {
        let section = listing.split("Available ").find(|section| section.starts_with(kind)).unwrap_or_default();
        section.lines().filter_map(|line| line.split('"').nth(1))
    };
    let plain: Vec<_> = listed("configure").filter_map(|name| configure_preset(name, &configuring, sources)).collect();
    let mut presets = plain.clone();
    for preset in listed("build").filter_map(|name| build_preset(name, &building, &plain, sources)) {
        match presets.iter_mut().find(|known| known.name == preset.name) {
            Some(namesake) if namesake.configure == preset.configure => *namesake = preset,
            Some(_) => {}
            None => presets.push(preset),
        }
    }
    Ok(presets)
}

fn configure_preset(name: &str, table: &Table, sources: &Path) -> Option<Preset> {
    let fields = &inherited(name, table);
    let macros = Macros { sources, folder: &table.get(name)?.1, fields };
    let build_type = fields.get("cacheVariables").map(|variables| &variables["CMAKE_BUILD_TYPE"]);
    Some(Preset {
        name: name.into(),
        configure: name.into(),
        folder: string(fields, "binaryDir").map(|folder| sources.join(macros.expand(folder))),
        names_generator: fields.contains_key("generator"),
        build_type: build_type
            .and_then(|kind| kind.as_str().or(kind["value"].as_str()))
            .map(|kind| macros.expand(kind)),
        targets: Vec::new(),
        environment: macros.environment(),
    })
}

fn build_preset(name: &str, table: &Table, configuring: &[Preset], sources: &Path) -> Option<Preset> {
    let fields = &mut inherited(name, table);
    let mut preset =
        configuring.iter().find(|preset| Some(&*preset.name) == string(fields, "configurePreset"))?.clone();
    preset.name = name.into();
    preset.build_type = string(fields, "configuration").map(Into::into).or(preset.build_type);
    preset.targets = fields.get("targets").into_iter().flat_map(strings).map(Into::into).collect();
    // The build preset's own variables may refer to these.
    if let Value::Object(own) = fields.entry("environment").or_insert(Fields::new().into()) {
        preset.environment.iter().for_each(|(name, value)| _ = own.entry(name).or_insert(value.as_str().into()));
    }
    preset.environment.extend(Macros { sources, folder: &table.get(name)?.1, fields }.environment());
    Some(preset)
}

/// A preset's fields, with those of its parents. Earlier parents win.
fn inherited(name: &str, table: &Table) -> Fields {
    let mut fields = table.get(name).map(|(fields, _)| fields.clone()).unwrap_or_default();
    let parents = fields.remove("inherits").unwrap_or_default();
    for (key, value) in strings(&parents).flat_map(|parent| inherited(parent, table)) {
        if let (Value::Object(own), Value::Object(parents)) = (fields.entry(key).or_insert(value.clone()), value) {
            parents.into_iter().for_each(|(key, value)| _ = own.entry(key).or_insert(value));
        }
    }
    fields
}

fn string<'a>(fields: &'a Fields, key: &str) -> Option<&'a str> {
    fields.get(key)?.as_str()
}

/// One string, or an array of them.
fn strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_str)
}

struct Macros<'a> {
    sources: &'a Path,
    folder: &'a Path,
    fields: &'a Fields,
}

impl Macros<'_> {
    fn environment(&self) -> BTreeMap<String, String> {
        let variables = self.fields.get("environment").and_then(Value::as_object).into_iter().flatten();
        variables.filter_map(|(name, value)| Some((name.clone(), self.expand(value.as_str()?)))).collect()
    }

    fn expand(&self, text: &str) -> String {
        let mut pieces = text.split('$');
        let start = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(start, |done, piece| {
            let expanded = piece.split_once('}').and_then(|(name, rest)| Some(self.value(name)? + rest));
            done + &expanded.unwrap_or_else(|| format!("${piece}"))
        })
    }

    fn value(&self, name: &str) -> Option<String> {
        let path = |path: &Path| path.to_string_lossy().into_owned();
        Some(match name.split_once('{')? {
            ("", "sourceDir") => path(self.sources),
            ("", "sourceParentDir") => path(self.sources.parent()?),
            ("", "sourceDirName") => path(self.sources.file_name()?.as_ref()),
            ("", "fileDir") => path(self.folder),
            ("", "presetName") => string(self.fields, "name")?.into(),
            ("", "generator") => string(self.fields, "generator").unwrap_or_default().into(),
            ("", "hostSystemName") => "Linux".into(),
            ("", "dollar") => "$".into(),
            ("", "pathListSep") => ":".into(),
            ("penv", name) => env::var(name).unwrap_or_default(),
            ("env", name) => match self.fields.get("environment").and_then(|variables| variables[name].as_str()) {
                Some(value) => self.expand(value),
                None => env::var(name).unwrap_or_default(),
            },
            _ => return None,
        })
    }
}
