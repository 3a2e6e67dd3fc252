//! What to do about each class of failure.

use hodo_text::shell_word;

use super::cause::{Cause, Class};
use super::place::base_name;
use super::{cmake, linker, toolchain};

/// Headers, modules, symbols and libraries that HPC builds often lack: how they start, and what CMake calls them.
const PROVIDERS: [(&str, &str, &str); 10] = [
    ("mpi.h mpif.h mpi.mod mpi_f08.mod MPI_ mpi_ ompi_ -lmpi", "MPI", "MPI::MPI_C, _CXX or _Fortran"),
    ("omp.h omp_lib omp_ GOMP_ __kmpc_ -lomp -lgomp", "OpenMP", "OpenMP::OpenMP_C, _CXX or _Fortran"),
    ("pthread_", "Threads", "Threads::Threads"),
    ("hdf5. H5 -lhdf5", "HDF5", "HDF5::HDF5"),
    ("cblas dgemm_ sgemm_ daxpy_ ddot_ dgemv_ -lblas -lopenblas", "BLAS", "BLAS::BLAS"),
    ("lapack LAPACKE_ dgesv_ dgetrf_ dsyev_ -llapack", "LAPACK", "LAPACK::LAPACK"),
    ("cuda -lcuda", "CUDAToolkit", "CUDA::cudart"),
    ("hip/ hipMalloc -lamdhip", "hip", "hip::host"),
    ("boost/ boost:: -lboost", "Boost", "its Boost:: targets"),
    ("zlib.h", "ZLIB", "ZLIB::ZLIB"),
];
const MATHS: [&str; 10] = ["sqrt", "pow", "exp", "log", "sin", "cos", "tan", "floor", "ceil", "fmod"];

pub fn fix(cause: &Cause) -> String {
    let subject = cause.subject.as_deref();
    let target = cause.target.as_deref().unwrap_or("TARGET");
    let place = cause.place.as_ref().map_or("the place shown".into(), ToString::to_string);
    let named = |otherwise: &str| subject.map_or(otherwise.into(), |subject| format!("`{subject}`"));
    if let Some(fix) = toolchain::fix(cause, &place, target) {
        return fix;
    }
    match cause.class {
        Class::None => "The log holds no failure. If the build did stop, the log is cut short or lacks stderr.".into(),
        Class::Unknown => {
            "hodo does not know this failure. Read the lines shown, and rebuild with `--jobs 1 --verbose` \
                           to see the failing command alone."
                .into()
        }
        Class::Oom => "Build with fewer jobs (`hodo build` lowers them by itself), or ask for more memory. If one job \
                       is too much, raise `ulimit -v` or the job's memory limit, or compile that file with -O1 and \
                       without -g."
            .into(),
        Class::DiskFull => {
            "Free space or quota where the build directory and TMPDIR are (`df -h`, `quota`), or move them \
                            to a larger file system. Then build again."
                .into()
        }
        Class::MissingHeader => missing_header(subject.unwrap_or("the header"), target),
        Class::MissingLibrary => missing_library(cause, target),
        Class::UndefinedReference => undefined(subject.unwrap_or("the symbol"), target),
        Class::MissingFile if cause.message.contains("does not contain a CMakeLists.txt") => format!(
            "If {} is a submodule, run `git submodule update --init --recursive`. Otherwise correct {place}.",
            named("the directory")
        ),
        Class::MissingFile => format!(
            "Restore {} (`git status`; `git submodule update --init`), or correct its name in CMakeLists.txt.",
            named("the file")
        ),
        Class::MissingTool => format!(
            "Install {} or load its module, so that it is on PATH. Name a compiler with -DCMAKE_<LANG>_COMPILER=PATH.",
            named("the compiler or build program")
        ),
        Class::TemplateError => format!(
            "The types used at {place} do not meet the template's needs. Give them the operator, member or conversion \
             that the message names, or pass other types."
        ),
        Class::CxxStandard => cxx_standard(cause, target),
        Class::CompileError => compile_error(cause, &place),
        Class::CompilerCrash => "This is a fault in the compiler, or it ran out of memory or stack (`ulimit -v -s`). \
                                 Try another version, or a lower optimisation level for that file."
            .into(),
        Class::LinkError => link_error(cause),
        Class::ExternalDependency => "Check that the dependency's sources are complete and can be fetched (network, \
                                      proxy, `git submodule update --init --recursive`), or use an installed copy."
            .into(),
        Class::ConfigureError if cause.place.is_some() => {
            format!("Correct {place}, or pass the -D option that the message asks for. Then configure again.")
        }
        Class::ConfigureError => "Do what CMake's message asks, then configure again.".into(),
        Class::NotConfigured => {
            "Configure first: run `hodo build` in the project's directory, or `cmake -S . -B build`.".into()
        }
        Class::MissingBuildFile => format!(
            "Configuring did not finish, or {} was removed. Run `hodo build` or `cmake -S . -B build` again.",
            named("the build file")
        ),
        Class::UnknownTarget => match subject {
            Some(meant) => format!("Did you mean `{meant}`? `hodo build --list-targets` shows them all."),
            None => "Choose one of those that `hodo build --list-targets` shows.".into(),
        },
        Class::InstallPermission if subject.is_some_and(|path| base_name(path).starts_with("install_manifest")) => {
            let manifest = shell_word(subject.unwrap_or_default());
            format!("Another user's installation, as with sudo, left this list behind. Remove it: `rm -f {manifest}`.")
        }
        Class::InstallPermission => format!(
            "You may not write {}. Install somewhere of your own, as with `--prefix ~/.local`, or have the owner run \
             `cmake --install` on the build directory.",
            named("there")
        ),
        Class::InstallError => "Build everything before installing, and check the project's install() rules.".into(),
        Class::TestFailure => {
            let pattern = format!("^{}$", crate::text::regex_literal(subject.unwrap_or_default()));
            format!("Run the first alone: `hodo build --tests {} --verbose`.", shell_word(&pattern))
        }
        Class::Interrupted => "Build again: it goes on where it stopped.".into(),
    }
}

/// The advice for a name that a well-known package provides.
fn provider(name: &str, target: &str) -> Option<String> {
    let (_, package, imported) =
        PROVIDERS.iter().find(|(starts, ..)| starts.split(' ').any(|start| name.starts_with(start)))?;
    Some(format!(
        "`{name}` comes with {package}. Install it or load its module, call find_package({package} REQUIRED), and link \
         {target} to {imported}."
    ))
}

fn missing_header(name: &str, target: &str) -> String {
    if let Some(year) = super::standard::of_library_name(name).filter(|_| !name.contains(['.', '/'])) {
        return format!("<{name}> came with C++{year}, and this compiler's library lacks it. Use a newer compiler.");
    }
    provider(name, target).unwrap_or_else(|| match name.strip_suffix(".mod") {
        Some(module) => format!(
            "Link {target} to the target that defines module `{module}`, or add the directory that holds `{name}` with \
             target_include_directories({target} PRIVATE DIR). It must come from the same compiler."
        ),
        None => format!(
            "Install the development package that has `{name}` or load its module. If it is there, add its directory \
             with target_include_directories({target} PRIVATE DIR) or -DCMAKE_PREFIX_PATH=PREFIX."
        ),
    })
}

fn missing_library(cause: &Cause, target: &str) -> String {
    let name = cause.subject.as_deref().unwrap_or("the library");
    if cmake::is_from_pkg_config(&cause.message) {
        return format!(
            "pkg-config does not find `{name}`. Install it with its development files or load its module. If it is \
             there, add the directory of its .pc file to PKG_CONFIG_PATH."
        );
    }
    if cause.voice == super::cause::Voice::CMake {
        return format!(
            "Install `{name}` with its development files or load its module. If it is there, configure with \
             -DCMAKE_PREFIX_PATH=PREFIX, and check that find_package() asks for it."
        );
    }
    provider(name, target).unwrap_or_else(|| match name.strip_prefix("-l") {
        Some(short) => format!(
            "Install the development package that has lib{short}.so or load its module. If it is there, add its \
             directory with target_link_directories({target} PRIVATE DIR) or LIBRARY_PATH."
        ),
        None if name.contains('/') => format!(
            "`{name}` is not there. Install it; if it has moved, configure again so that CMake finds {} anew.",
            base_name(name)
        ),
        None => format!("Install `{name}` or load its module, or add its directory to LD_LIBRARY_PATH."),
    })
}

fn undefined(symbol: &str, target: &str) -> String {
    if let Some(class) = symbol.strip_prefix("vtable for ") {
        format!("Define every virtual function that `{class}` declares, and add their source to {target}.")
    } else if symbol == "main" {
        format!("Add the source with the main program to {target}, or make it a library.")
    } else if MATHS.contains(&symbol.trim_end_matches('f')) {
        format!("`{symbol}` is in the maths library: target_link_libraries({target} PRIVATE m).")
    } else {
        let languages = match symbol {
            _ if symbol.contains("[abi:cxx11]") || symbol.contains("__cxx11") => {
                " Both sides must agree on _GLIBCXX_USE_CXX11_ABI."
            }
            _ if symbol.ends_with('_') => " A C function that Fortran calls needs an interface with bind(C).",
            _ if symbol.contains('(') && !symbol.contains("::") => " If it is written in C, declare it extern \"C\".",
            _ => "",
        };
        provider(symbol, target).unwrap_or_else(|| {
            format!(
                "Add the source that defines `{symbol}` to {target}, or link its library with \
                 target_link_libraries({target} PRIVATE LIBRARY).{languages}"
            )
        })
    }
}

fn cxx_standard(cause: &Cause, target: &str) -> String {
    let refused =
        ["unrecognized", "invalid value", "language dialect"].iter().any(|words| cause.message.contains(words));
    match cause.subject.as_deref() {
        Some(year) if refused => {
            format!("This compiler does not know C++{year}. Use a newer one, or an older standard.")
        }
        Some(year) => {
            let include =
                if cause.message.starts_with("no ") { " If that is set, include the name's header." } else { "" };
            format!(
                "The code needs C++{year}: add target_compile_features({target} PRIVATE cxx_std_{year}), or configure \
                 with -DCMAKE_CXX_STANDARD={year}.{include}"
            )
        }
        None => {
            "The code and the chosen standard do not agree. Set -DCMAKE_CXX_STANDARD to the one it was written for \
                 (14 for code that C++17 forbids)."
                .into()
        }
    }
}

fn compile_error(cause: &Cause, place: &str) -> String {
    let option = cause.message.rsplit_once("[-Werror").map(|(_, rest)| rest.trim_end_matches(']'));
    let warning = option.and_then(|option| option.strip_prefix('=').or(option.strip_prefix(",-W")));
    match (warning, &cause.subject) {
        (Some(warning), _) => {
            format!(
                "-Werror made a warning fatal. Correct {place}, or add -Wno-error={warning} to the compiler's flags."
            )
        }
        (_, Some(header)) => format!("Add `#include <{header}>` above {place}."),
        _ => format!("Correct {place}. Later errors often follow from this one."),
    }
}

fn link_error(cause: &Cause) -> String {
    match &cause.subject {
        Some(symbol) => format!(
            "Define `{symbol}` once. In a header, declare it `extern` or `inline`; old C code may need -fcommon."
        ),
        None if cause.message.contains("-fPI") => {
            "Compile what goes into a shared library with -DCMAKE_POSITION_INDEPENDENT_CODE=ON.".into()
        }
        None if linker::is_out_of_reach(&cause.message) => {
            "Static data exceeds 2 GB. Allocate it at run time, or compile with -mcmodel=medium.".into()
        }
        None if linker::is_foreign(&cause.message) => {
            "That file was built for another architecture. Use a build of it for this one, or give everything the same \
             compiler and -m32 or -m64, and rebuild with --clean."
                .into()
        }
        None => "Read the linker's lines shown; `--verbose` gives its command.".into(),
    }
}
