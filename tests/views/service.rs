//! A program that runs until the test lets it go.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::support::{Sandbox, repository, succeed};

pub struct Service {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Service {
    pub fn build(sandbox: &Sandbox) -> PathBuf {
        sandbox.compile(&repository("tests/views/programs/service.c"), &["-lhodo"])
    }

    /// Returns once it works.
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut service = Self { output: BufReader::new(child.stdout.take().unwrap()), child };
        assert_eq!(service.line(), "ready\n");
        service
    }

    pub fn pid(&self) -> String {
        self.child.id().to_string()
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        line
    }

    /// Returns once a new thread has done its work.
    pub fn do_late_work(&mut self) {
        self.child.stdin.as_ref().unwrap().write_all(b"\n").unwrap();
        assert_eq!(self.line(), "ready\n");
    }

    /// Lets it end, which it must do as if nobody had looked.
    pub fn finish(mut self) {
        drop(self.child.stdin.take());
        assert_eq!((self.line(), self.child.wait().unwrap().code()), ("0 signals\n".into(), Some(7)));
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        // Waiting closes its input.
        _ = self.child.wait();
    }
}

pub fn signal(name: &str, pid: impl ToString) {
    succeed(Command::new("sh").args(["-c", r#"kill -s "$0" "$1""#, name, &pid.to_string()]));
}

/// The first text from `look` of which `holds` is true.
#[track_caller]
pub fn eventually(look: impl Fn() -> String, holds: impl Fn(&str) -> bool) -> String {
    let start = Instant::now();
    loop {
        let text = look();
        if holds(&text) {
            return text;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "still:\n{text}");
        sleep(Duration::from_millis(40));
    }
}
