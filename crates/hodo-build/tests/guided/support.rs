use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

pub const AS_COMMAND: &str = "HODO_TEST_AS_BUILD_COMMAND";
pub const GENERATORS: [&str; 2] = ["Ninja", "Unix Makefiles"];
pub const MAIN: &str = "int main(void) { return 0; }\n";

/// A project in a folder with a blank in its name.
pub struct Project {
    pub root: PathBuf,
    _scratch: tempfile::TempDir,
}

impl Project {
    pub fn new(languages: &str, lists: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let project = Self { root: scratch.path().canonicalize().unwrap().join("my project"), _scratch: scratch };
        // CMake's own test of each compiler takes most of a second.
        let trusted: String =
            ["C", "CXX", "Fortran"].map(|name| format!("set(CMAKE_{name}_COMPILER_FORCED ON)\n")).concat();
        project.write(
            "CMakeLists.txt",
            &format!("cmake_minimum_required(VERSION 3.20)\n{trusted}project(demo {languages})\n{lists}\n"),
        );
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn text(&self, name: &str) -> String {
        self.path(name).to_str().unwrap().into()
    }

    pub fn write(&self, name: &str, content: &str) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn append(&self, name: &str, content: &str) -> &Self {
        self.write(name, &(self.read(name) + content))
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn set_mode(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }

    /// Runs `words`, with nothing from the environment that would change a build.
    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(&self.root).env_clear().stdin(Stdio::null());
        let kept = ["PATH", "HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "CARGO_HOME"];
        command.envs(std::env::vars_os().filter(|(name, _)| kept.iter().any(|kept| name == kept)));
        command.env("LANG", "C.UTF-8").env(AS_COMMAND, "1");
        command
    }

    /// `hodo build`, started through the words of `wrapper`.
    pub fn wrapped(&self, wrapper: &[&str], arguments: &[&str]) -> Command {
        self.command(&[wrapper, &[std::env::current_exe().unwrap().to_str().unwrap(), "build"], arguments].concat())
    }

    pub fn hodo(&self, arguments: &[&str]) -> Command {
        self.wrapped(&[], arguments)
    }

    #[track_caller]
    pub fn report(&self, status: i32, arguments: &[&str]) -> Value {
        report_of(status, &mut self.hodo(arguments))
    }

    /// The message of a request that must be refused.
    #[track_caller]
    pub fn refusal(&self, arguments: &[&str]) -> String {
        text(&expect(2, &mut self.hodo(arguments)).stderr)
    }

    /// What plain CMake prints, and whether it succeeded.
    pub fn cmake(&self, arguments: &[&str]) -> (String, bool) {
        let output =
            self.command(&[&["sh", "-c", "exec cmake \"$@\" 2>&1", "sh"], arguments].concat()).output().unwrap();
        (text(&output.stdout), output.status.success())
    }
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

#[track_caller]
pub fn expect(status: i32, command: &mut Command) -> Output {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(status), "{}{}", text(&output.stderr), text(&output.stdout));
    output
}

#[track_caller]
pub fn report_of(status: i32, command: &mut Command) -> Value {
    serde_json::from_slice(&expect(status, command.args(["--format", "json"])).stdout).unwrap()
}

/// `hodo build --explain -`, with pipes.
pub fn explainer(format: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["build", "--explain", "-", "--format", format]).env(AS_COMMAND, "1");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn explain_as(format: &str, log: impl AsRef<[u8]>) -> Output {
    let mut child = explainer(format).spawn().unwrap();
    child.stdin.take().unwrap().write_all(log.as_ref()).unwrap();
    child.wait_with_output().unwrap()
}

pub fn explain(log: impl AsRef<[u8]>) -> Value {
    let output = explain_as("json", log);
    assert!(output.status.success(), "{}", text(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// `CLASS FILE:LINE TARGET`, with the file from `root` and `-` for what is absent.
pub fn gist(diagnosis: &Value, root: &str) -> String {
    let field = |name: &str| diagnosis[name].as_str().unwrap_or("-");
    let line = diagnosis["line"].as_u64().map(|line| format!(":{line}")).unwrap_or_default();
    let file = field("file").strip_prefix(&format!("{}/", root.trim_end_matches('/'))).unwrap_or(field("file"));
    format!("{} {file}{line} {}", field("class"), field("target"))
}

#[track_caller]
pub fn assert_has(text: impl ToString, part: &str) {
    assert!(text.to_string().contains(part), "no {part:?} in:\n{}", text.to_string());
}

#[track_caller]
pub fn wait_until(mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}
