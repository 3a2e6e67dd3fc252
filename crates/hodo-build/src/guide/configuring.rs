//! Makes sure that the folder is configured as asked, and says what it holds.

use std::ffi::OsString;
use std::path::Path;

use hodo_text::{did_you_mean, nearest_word, some_of};

use super::report::Stage;
use super::{Flow, Guide};
use crate::cli::Configuring;
use crate::error::{Error, Result, refuse};
use crate::project::Cache;
use crate::project::model::{self, Model};
use crate::run::Outcome;
use crate::text::{Fields, say};

const BUILD_TYPES: [&str; 5] = ["Debug", "Release", "RelWithDebInfo", "MinSizeRel", "None"];

impl Guide {
    pub(super) fn configure(&mut self) -> Flow<Model> {
        let is_fresh = !self.folder.has_cache();
        let lacks_build_file = !self.folder.path.join(self.cache.build_file()).exists();
        if !is_fresh && lacks_build_file {
            say(format_args!("{} has a cache but no {}.", self.folder.path.display(), self.cache.build_file()));
            if self.asks && super::dialogue::confirm("Configure it again?", true) != Some(true) {
                return Err(super::Stop::Done);
            }
        }
        let options = self.options(is_fresh)?;
        let described = Model::read(&self.folder.path, None).is_some_and(|model| !model.is_stale);
        if lacks_build_file || !described || !options.is_empty() {
            self.generate(options)?;
        }
        self.report.generator = Some(self.cache.generator().into());
        self.report.build_type = self.build_type()?;
        self.check_build_type();
        self.report.features = self.cache.features();
        let model = Model::read(&self.folder.path, self.report.build_type.as_deref());
        Ok(model.ok_or(Error::Refused("CMake did not describe the project; hodo needs CMake 3.25 or newer".into()))?)
    }

    /// Has CMake write the build files, and sees to it that the options take effect.
    pub(super) fn generate(&mut self, options: Vec<OsString>) -> Flow {
        model::request(&self.folder.path)?;
        let (mut outcome, before) = self.run_cmake(options)?;
        if outcome.notices.cache_was_emptied {
            let Configuring { config, preset, .. } = &self.args.configuring;
            let kept = ["CMAKE_INSTALL_PREFIX"].into_iter().chain(config.is_none().then_some("CMAKE_BUILD_TYPE"));
            let kept = kept.filter(|_| preset.is_none());
            let kept = kept.filter_map(|name| Some(format!("-D{name}={}", before.get(name)?).into()));
            let options = kept.chain(self.options(true)?).collect();
            outcome = self.run_cmake(options)?.0;
            let is_lost = |name: &&str| before.get(name) != self.cache.get(name) && !self.is_defined(name);
            let setting = |name| format!("{name}={}", before.get(name).unwrap_or_default());
            let lost: Vec<_> = before.choices().filter(is_lost).map(setting).collect();
            if !lost.is_empty() {
                let lost = some_of(&lost, 20);
                self.report.warn(format!("the new compiler made CMake empty its cache, which had {lost}"));
            }
        }
        for name in &outcome.notices.unused {
            if self.is_defined(name) {
                let nearest = did_you_mean(name, self.cache.declared().filter(|known| known != name));
                self.report.warn(format!("the project does not use `{name}`{nearest}"));
            }
        }
        if outcome.succeeded { Ok(()) } else { Err(outcome.findings.diagnosis(true).into()) }
    }

    /// Also returns the cache as it was before.
    fn run_cmake(&mut self, options: Vec<OsString>) -> Flow<(Outcome, Cache)> {
        let mut cmake = self.cmake();
        let has_preset = options.iter().any(|option| option.as_encoded_bytes().starts_with(b"--preset="));
        // Naming the sources again could respell their path, and so rebuild everything.
        if has_preset || self.cache.generator().is_empty() {
            let cached = self.cache.get("CMAKE_HOME_DIRECTORY").map(Path::new);
            cmake.arg("-S").arg(cached.unwrap_or(&self.project.sources)).arg("-B");
        }
        cmake.arg(self.cache.get("CMAKE_CACHEFILE_DIR").map_or(&*self.folder.path, Path::new)).args(options);
        let outcome = self.attempt(Stage::Configure, "Configuring", cmake)?;
        Ok((outcome, std::mem::replace(&mut self.cache, Cache::read(&self.folder.path).unwrap_or_default())))
    }

    /// Whether the user gave `-D` for the variable.
    fn is_defined(&self, name: &str) -> bool {
        self.args.configuring.definitions.iter().any(|definition| definition.split([':', '=']).next() == Some(name))
    }

    /// CMake takes any word for a build type, and then compiles without optimising.
    fn check_build_type(&mut self) {
        let Some(name) = self.report.build_type.clone().filter(|_| self.cache.configurations().is_empty()) else {
            return;
        };
        let flags = format!("_FLAGS_{}", name.to_uppercase());
        let has_flags = self.cache.declared().any(|known| known.ends_with(&flags) && self.cache.get(known).is_some());
        let is_known = has_flags || BUILD_TYPES.iter().any(|known| known.eq_ignore_ascii_case(&name));
        let is_new = self.args.configuring.config.is_some() || self.is_defined("CMAKE_BUILD_TYPE");
        if !is_known && (is_new || nearest_word(&name, BUILD_TYPES).is_some()) {
            let nearest = did_you_mean(&name, BUILD_TYPES);
            self.report.warn(format!("CMake has no flags for the build type `{name}`{nearest}"));
        }
    }

    /// What CMake must be told. Nothing, if the cache is as asked.
    fn options(&self, is_fresh: bool) -> Result<Vec<OsString>> {
        let wanted = &self.args.configuring;
        let mut options: Vec<OsString> = Vec::new();
        let preset = self.folder.preset.as_ref().filter(|_| is_fresh || wanted.preset.is_some());
        options.extend(preset.map(|preset| format!("--preset={}", preset.configure).into()));
        let is_chosen =
            preset.is_some_and(|preset| preset.names_generator) || std::env::var_os("CMAKE_GENERATOR").is_some();
        let generator = wanted.generator.as_deref().or((!is_chosen && is_installed("ninja")).then_some("Ninja"));
        options.extend(generator.filter(|_| self.cache.generator().is_empty()).map(|name| format!("-G{name}").into()));
        let is_other =
            |asked: &&String| !self.cache.get("CMAKE_BUILD_TYPE").is_some_and(|own| own.eq_ignore_ascii_case(asked));
        if let Some(asked) = wanted.config.as_ref().filter(is_other).filter(|_| self.cache.configurations().is_empty())
        {
            options.push(format!("-DCMAKE_BUILD_TYPE={asked}").into());
        }
        // Projects compile their prefix in. A configured one keeps its own, and is spared a rebuild.
        if self.args.afterwards.prefix.is_some() && (is_fresh || !self.args.afterwards.install) {
            options.push([OsString::from("-DCMAKE_INSTALL_PREFIX="), self.prefix()?.into()].into_iter().collect());
        }
        // CMake reports an unused variable only while it is new to the cache.
        let repeated = self.cache.undeclared().filter(|name| self.is_defined(name) && !name.starts_with("CMAKE_"));
        options.extend(repeated.map(|name| format!("-U{name}").into()));
        options.extend(wanted.definitions.iter().map(|definition| format!("-D{definition}").into()));
        Ok(options)
    }

    fn build_type(&self) -> Result<Option<String>> {
        let offered = self.cache.configurations();
        if offered.is_empty() {
            return Ok(self.cache.get("CMAKE_BUILD_TYPE").map(Into::into));
        }
        let of_preset = self.folder.preset.as_ref().and_then(|preset| preset.build_type.as_deref());
        let asked = self.args.configuring.config.as_deref().or(of_preset);
        let asked = asked.or(self.cache.get("CMAKE_DEFAULT_BUILD_TYPE")).unwrap_or(offered[0]);
        match offered.iter().find(|name| name.eq_ignore_ascii_case(asked)) {
            Some(name) => Ok(Some((*name).into())),
            None => refuse(format!(
                "no build type `{asked}` among {}{}",
                offered.join(", "),
                did_you_mean(asked, offered.clone())
            )),
        }
    }

    pub(super) fn show_project(&self, model: &Model) {
        let mut fields = Fields::default();
        let name = self.cache.get("CMAKE_PROJECT_NAME").unwrap_or("the project");
        fields.add("Project", format_args!("{name} in {}", self.project.sources.display()));
        let preset = self.folder.preset.as_ref().map(|preset| format!(", preset {}", preset.name)).unwrap_or_default();
        fields.add("Directory", format_args!("{} ({}{preset})", self.folder.path.display(), self.cache.generator()));
        let others = self.project.folders.iter().filter(|other| other.has_cache() && other.path != self.folder.path);
        fields.add_all(
            "",
            others.filter(|_| !self.asks).map(|other| format!("-B chooses another, as {}", other.path.display())),
        );
        fields.add("Type", self.report.build_type.as_deref().unwrap_or("none set; --config Release optimises"));
        let compilers: Vec<_> =
            model.compilers.iter().map(|it| format!("{} {} ({})", it.id, it.version, it.language)).collect();
        fields.add_prose("Compilers", &compilers.join(", "));
        fields.add_prose("Features", &some_of(&self.report.features, 40));
        say(fields.to_string().trim_end());
    }
}

fn is_installed(program: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(program).is_file())
}
