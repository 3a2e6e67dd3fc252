//! The dialogue and the bar, on a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::building::{endless, is_running};
use crate::support::{GENERATORS, Project, assert_has, text, wait_until};
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    asks_and_does_what_was_answered,
    asks_again_after_a_typo,
    quitting_leaves_the_project_alone,
    any_option_stops_the_questions,
    control_c_stops_the_build,
];

struct Terminal {
    line: File,
    child: Child,
    unread: String,
}

impl Terminal {
    fn start(project: &Project, arguments: &[&str]) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let line = openpt(flags).unwrap();
        unlockpt(&line).unwrap();
        tcsetwinsize(&line, Winsize { ws_row: 24, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
        let side = || ioctl_tiocgptpeer(&line, flags).unwrap();
        let mut hodo = project.wrapped(&["env", "--default-signal=INT", "setsid", "--ctty"], arguments);
        let child = hodo.env("TERM", "xterm").stdin(side()).stdout(side()).stderr(side()).spawn().unwrap();
        Self { line: line.into(), child, unread: String::new() }
    }

    /// What has appeared, up to and including `awaited`.
    #[track_caller]
    fn until(&mut self, awaited: &str) -> String {
        while !self.unread.contains(awaited) {
            let ready =
                poll(&mut [PollFd::new(&self.line, PollFlags::IN)], Some(&Timespec { tv_sec: 120, tv_nsec: 0 }));
            let mut piece = [0; 4096];
            let length = if ready == Ok(1) { self.line.read(&mut piece).unwrap_or(0) } else { 0 };
            assert!(length > 0, "no {awaited:?} in:\n{}", self.unread);
            self.unread += &text(&piece[..length]);
        }
        self.unread.drain(..self.unread.find(awaited).unwrap() + awaited.len()).collect()
    }

    #[track_caller]
    fn answer(&mut self, answers: &[(&str, &str)]) {
        for (question, answer) in answers {
            self.until(question);
            writeln!(self.line, "{answer}").unwrap();
        }
    }

    fn status(&mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn project() -> Project {
    Project::new(
        "NONE",
        "add_custom_target(solver ALL COMMAND touch solved)
        add_custom_target(manual COMMAND touch written)
        enable_testing()
        add_test(NAME good COMMAND true)
        add_test(NAME bad COMMAND false)
        install(FILES CMakeLists.txt DESTINATION share)",
    )
}

fn asks_and_does_what_was_answered() {
    let project = project();
    let mut terminal = Terminal::start(&project, &[]);
    terminal.answer(&[
        ("Configure it in build? [Y/n]: ", ""),
        ("Choice [1]: ", "4"),
        ("Which tests", "good"),
        ("Install into", "CMakeLists.txt"),
        ("it is not a directory", "my prefix"),
        ("Jobs (", "3"),
        ("Clean first?", "y"),
        ("Show every command?", ""),
    ]);
    let rest = terminal.until("Log");
    ["Jobs       3", "Built, tested and installed", "1 of 1 passed", "1 file in"]
        .iter()
        .for_each(|part| assert_has(&rest, part));
    assert_eq!(terminal.status(), Some(0));
    assert!(project.path("my prefix/share/CMakeLists.txt").exists());
    assert_has(project.read("build/CMakeCache.txt"), &project.text("my prefix"));
    assert_has(project.read("build/.hodo-build/build.log"), "--target clean");
}

fn asks_again_after_a_typo() {
    let project = project();
    ["build/debug", "build/release"].iter().for_each(|folder| assert!(project.cmake(&["-B", folder]).1));
    let mut terminal = Terminal::start(&project, &["."]);
    terminal.answer(&[
        ("Which build directory?", "2"),
        ("What shall be done?", "9"),
        ("give a number from 1 to 4", "2"),
        ("Target (", "manaul"),
        ("did you mean `manual`?", "manual"),
        ("Jobs (", "c"),
        ("Clean first?", ""),
        ("Show every command?", "n"),
    ]);
    assert_eq!(terminal.status(), Some(0));
    assert!(project.path("build/release/written").exists() && !project.path("build/release/solved").exists());
}

fn quitting_leaves_the_project_alone() {
    for answer in ["n", "q", "\x04"] {
        let project = project();
        let mut terminal = Terminal::start(&project, &[]);
        terminal.answer(&[("Configure it", answer)]);
        assert_eq!(terminal.status(), Some(0));
        assert!(!project.path("build").exists());
    }
}

fn any_option_stops_the_questions() {
    for option in ["--yes", "--jobs=auto", "--format=text"] {
        let project = project();
        let mut terminal = Terminal::start(&project, &[option]);
        assert!(!terminal.until("Built in").contains("]: "));
        assert_eq!(terminal.status(), Some(0));
    }
}

fn control_c_stops_the_build() {
    for generator in GENERATORS {
        let project = endless("");
        project.append(
            "CMakeLists.txt",
            "add_custom_target(first COMMAND true COMMENT Meshing)\nadd_dependencies(wait first)",
        );
        let mut terminal = Terminal::start(&project, &["-G", generator]);
        terminal.until("Building [====");
        wait_until(|| project.path("build/pid").exists() && is_running(&project));
        terminal.line.write_all(b"\x03").unwrap();
        terminal.until("Interrupted after");
        assert_eq!(terminal.status(), Some(130));
        assert!(!is_running(&project));
    }
}
