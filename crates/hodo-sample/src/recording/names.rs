//! Gives the instructions in a part their names.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use hodo_format::record::{self, Code, Record};
use hodo_record::{Full, Store};

use crate::elf_file::DELETED_SUFFIX;
use crate::symbols::{Location, Symbolizer};

/// Names instructions from the files on this machine, opening each module once.
pub struct Resolver {
    dwarf: bool,
    modules: HashMap<record::Module, Result<Symbolizer, String>>,
    /// Paths as another process sees them, each with the file or directory that it means there.
    detours: Vec<(String, File)>,
}

impl Resolver {
    /// Without `dwarf`, it reads only symbol tables, which is cheap enough for inside the measured program.
    pub fn new(dwarf: bool) -> Self {
        Self { dwarf, modules: HashMap::default(), detours: Vec::new() }
    }

    /// Also finds the files of a process in a container, and its program if that has been replaced since it started.
    pub fn for_process(pid: u32) -> Self {
        let [root, program] = ["root", "exe"].map(|link| format!("/proc/{pid}/{link}"));
        let name = fs::read_link(&program).ok().and_then(|path| path.into_os_string().into_string().ok());
        let detour = |(seen, link): (Option<&str>, _)| Some((seen?.into(), File::open(link).ok()?));
        let links = [(name.as_ref().map(|name| name.trim_end_matches(DELETED_SUFFIX)), program), (Some("/"), root)];
        Self { detours: links.into_iter().filter_map(detour).collect(), ..Self::new(true) }
    }

    fn open_by_detour(&self, module: &crate::Module) -> Option<Symbolizer> {
        self.detours.iter().find_map(|(seen, file)| {
            let rest = Path::new(module.path.trim_end_matches(DELETED_SUFFIX)).strip_prefix(seen).ok()?;
            let path = format!("/proc/self/fd/{}/{}", file.as_raw_fd(), rest.display());
            Symbolizer::open_through(module, path.trim_end_matches('/').into()).ok()
        })
    }

    /// The functions at `address`, innermost first, or why the module's names cannot be had.
    pub fn resolve(&mut self, module: &record::Module, address: u64) -> Result<Vec<Location>, String> {
        if !self.modules.contains_key(module) {
            let open = if self.dwarf { Symbolizer::open } else { Symbolizer::open_symbols_only };
            let file = crate::Module { path: module.path.clone(), build_id: module.build_id.clone() };
            let opened = open(&file).or_else(|error| self.open_by_detour(&file).ok_or(error));
            self.modules.insert(module.clone(), opened.map_err(|error| error.to_string()));
        }
        self.modules[module].as_ref().map(|symbolizer| symbolizer.resolve(address)).map_err(String::clone)
    }
}

/// The modules, texts and instructions that a part holds.
#[derive(Default)]
pub struct Catalogue {
    modules: Vec<record::Module>,
    module_numbers: HashMap<record::Module, u32>,
    texts: HashMap<String, u32>,
    seen: HashSet<Code>,
    unnamed: Vec<Code>,
}

impl Catalogue {
    pub(super) fn module(&mut self, module: &record::Module, store: &mut Store) -> Result<u32, Full> {
        if !self.module_numbers.contains_key(module) {
            store.append(&Record::Module(module.clone()))?;
            self.module_numbers.insert(module.clone(), self.modules.len() as u32);
            self.modules.push(module.clone());
        }
        Ok(self.module_numbers[module])
    }

    pub(super) fn want(&mut self, code: Code) {
        if self.seen.insert(code) {
            self.unnamed.push(code);
        }
    }

    pub(super) fn store_names(&mut self, resolver: &mut Resolver, store: &mut Store) -> Result<(), Full> {
        self.unnamed.sort_unstable();
        for code in std::mem::take(&mut self.unnamed) {
            // A reader tries again, and says why if it cannot name the instruction either.
            let module = code.module.map(|number| &self.modules[number as usize]);
            let Some(Ok(found)) = module.map(|module| resolver.resolve(module, code.address)) else { continue };
            let locations = found.into_iter().map(|Location { function, file, line }| {
                let file = file.map(|file| self.text(file, store)).transpose()?;
                Ok(record::Location { function: self.text(function, store)?, file, line })
            });
            let locations = locations.collect::<Result<_, _>>()?;
            store.append(&Record::Symbol(record::Symbol { code, locations }))?;
        }
        Ok(())
    }

    fn text(&mut self, text: String, store: &mut Store) -> Result<u32, Full> {
        if let Some(&number) = self.texts.get(&text) {
            return Ok(number);
        }
        store.append(&Record::Text(text.clone()))?;
        let number = self.texts.len() as u32;
        self.texts.insert(text, number);
        Ok(number)
    }
}
