//! The ways into a program that may use an AMD GPU.

use std::env;
use std::path::Path;
use std::process::Command;

use hodo_counters::Sysroot;
use hodo_format::adapters::{Adapter, ROCM};
use hodo_vendor::rocm;

use crate::foresight::{find_program, libraries_of};
use crate::kit::Kit;

/// Whether it is wanted and this machine has the driver. Any program may then load ROCm, so the runtime must watch.
pub fn is_possible(adapters: &[&Adapter]) -> bool {
    adapters.contains(&&ROCM) && Sysroot::from_environment().join(rocm::DRIVER).exists()
}

/// Names hodo to the program's ROCm, which then finds it even if a library's constructor starts the GPU.
///
/// Without rocprofiler-sdk, ROCm would abort. So this is only for a program that links a ROCm which has it. Finding
/// that out starts a process, so it must come before children are sampled or counted.
pub fn offer(command: &mut Command, kit: &Kit, adapters: &[&Adapter]) {
    let is_beside_sdk = |library: &Path| {
        library.is_absolute()
            && library.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(rocm::REGISTER.as_bytes()))
            && library.with_file_name(rocm::SDK_FILE).exists()
    };
    if is_possible(adapters)
        && env::var_os(rocm::TOOLS).is_none_or(|tools| tools.is_empty())
        && let Ok(tool) = kit.runtime().map(|runtime| runtime.with_file_name(rocm::TOOL_FILE))
        && !tool.as_os_str().as_encoded_bytes().contains(&b':')
        && tool.exists()
        && let Some(program) = find_program(command.get_program())
        && libraries_of(&program).split_whitespace().map(Path::new).any(is_beside_sdk)
    {
        command.env(rocm::TOOLS, tool);
    }
}
