//! `hodo top`, with tmux as its terminal.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::diff::HOSTILE;
use crate::service::{Service, eventually, signal};
use crate::support::{Mpi, Sandbox, prefix, run, succeed, text};

struct Terminal<'a>(&'a Sandbox);

impl<'a> Terminal<'a> {
    /// Runs `hodo top` on `job.hodo`, and then says how it ended and whether the terminal's modes are as before.
    fn with_top(sandbox: &'a Sandbox) -> Self {
        let script = r#"
            modes=$(stty -g)
            sh -c 'echo $$ >pid; exec "$0" top job.hodo --interval 0.1' "$1"
            echo "status $?, modes $(test "$modes" = "$(stty -g)" && echo kept)"
            read line"#;
        sandbox.write("top.sh", script);
        let (terminal, hodo) = (Self(sandbox), prefix().join("bin/hodo"));
        terminal.tmux(&["new-session", "-d", "-x", "100", "-y", "30", "sh", "top.sh", hodo.to_str().unwrap()]);
        terminal
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        text(&succeed(self.0.command("tmux").args(["-u", "-f", "/dev/null", "-S", "socket"]).args(arguments)).stdout)
    }

    #[track_caller]
    fn shows(&self, holds: impl Fn(&str) -> bool) -> String {
        eventually(|| self.tmux(&["capture-pane", "-p"]), holds)
    }

    fn press(&self, key: &str) {
        self.tmux(&["send-keys", key]);
    }

    #[track_caller]
    fn is_restored_with(&self, status: i32) -> String {
        let screen = self.shows(|screen| screen.contains("status "));
        assert!(screen.contains(&format!("status {status}, modes kept")), "{screen}");
        assert_eq!(self.tmux(&["display-message", "-p", "#{alternate_on} #{cursor_flag} #{wrap_flag}"]), "0 1 1\n");
        screen
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        _ = self.0.command("tmux").args(["-S", "socket", "kill-server"]).output();
    }
}

#[test]
fn it_follows_a_job_from_before_its_start_to_its_end() {
    let sandbox = Sandbox::new();
    Service::build(&sandbox);
    let terminal = Terminal::with_top(&sandbox);
    terminal.shows(|screen| screen.contains("Waiting for a run"));
    let mut service = Service::start(&mut sandbox.hodo(&["run", "-q", "-o", "job.hodo", "--", "./service", HOSTILE]));
    let expected = ["still running", "% CPU", "memory", "the last ", "serve/listen", "steady_work", r"\u{1b}]0;title"];
    terminal.shows(|screen| expected.iter().all(|text| screen.contains(text)));
    assert_ne!(terminal.tmux(&["display-message", "-p", "#{pane_title}"]), "title\n");

    // What is over shows only since the start.
    service.do_late_work();
    terminal.press("i");
    terminal.shows(|screen| screen.contains("since the start") && screen.contains("late_work"));
    terminal.press("i");
    terminal.shows(|screen| screen.contains("the last ") && screen.contains("steady_work") && !screen.contains("late"));

    ["v", "Tab", "s", "s"].into_iter().for_each(|key| terminal.press(key));
    let is_by_calls =
        |screen: &str| screen.find("<img src=x>|[a](b)\\u{1b}]0;title\\u{7}\\n# x\n") < screen.find("serve/listen");
    terminal.shows(|it| it.contains("sort: calls  v view: regions") && !it.contains("steady_work") && is_by_calls(it));
    terminal.tmux(&["resize-window", "-x", "70", "-y", "8"]);
    terminal.shows(|screen| {
        screen.starts_with("./service") && screen.lines().nth(7).is_some_and(|it| it.starts_with("q quit"))
    });
    terminal.tmux(&["resize-window", "-x", "100", "-y", "30"]);

    terminal.press("p");
    terminal.shows(|screen| screen.contains("PAUSED"));
    service.finish();
    std::thread::sleep(std::time::Duration::from_millis(300));
    assert!(terminal.shows(|screen| screen.contains("PAUSED")).contains("still running"));
    terminal.press("p");
    terminal.shows(|screen| screen.contains("exit code 7"));
    terminal.press("q");
    assert!(terminal.is_restored_with(0).contains("exit code 7"));
}

#[test]
fn every_way_out_restores_the_terminal() {
    for (way, status) in [("C-c", 0), ("TERM", 143), ("HUP", 129), ("error", 2)] {
        let sandbox = Sandbox::new();
        let terminal = Terminal::with_top(&sandbox);
        terminal.shows(|screen| screen.contains("Waiting for a run"));
        match way {
            "C-c" => terminal.press(way),
            "error" => _ = sandbox.write("job.hodo", "no recording"),
            _ => signal(way, sandbox.read("pid").trim()),
        }
        terminal.is_restored_with(status);
    }
}

#[test]
fn without_a_terminal_it_prints_frames_until_the_end() {
    let sandbox = Sandbox::new();
    Service::build(&sandbox);
    let missing = run(&mut sandbox.hodo(&["top", "job.hodo", "--wait", "0"]));
    assert!(missing.status.code() == Some(2) && text(&missing.stderr).contains("job.hodo"), "{missing:?}");

    let mut top = sandbox.hodo(&["top", "job.hodo", "-n", "0.1"]).stdout(Stdio::piped()).spawn().unwrap();
    // A program that samples itself is seen as promptly as one that hodo starts.
    let mut launch = sandbox.hodo(&["run", "-q", "--sampler", "timer", "-o", "job.hodo", "--", "./service", HOSTILE]);
    let service = Service::start(&mut launch);
    let mut lines = BufReader::new(top.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.by_ref().take(5000).any(|line| line.contains("steady_work")));
    let frame = text(&succeed(&mut sandbox.hodo(&["top", "--once"])).stdout);
    assert!(frame.matches("still running").count() == 1 && !frame.contains(['\x1b', '\x07']), "{frame}");
    drop(service);
    assert!(lines.filter(|line| line.starts_with("exit code 7")).count() == 1 && top.wait().unwrap().success());
}

#[test]
fn it_says_where_each_rank_is() {
    let sandbox = Sandbox::new();
    crate::diff::build(&sandbox);
    let mut launch = sandbox.mpirun(Mpi::Mpich, 2);
    launch.arg(prefix().join("bin/hodo")).args(["run", "-q", "--", "./paced"]).env("SWEEP_MS", "100000");
    let mut job = launch.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let frame = || text(&run(&mut sandbox.hodo(&["top", "paced.hodo", "--once", "--view", "threads"])).stdout);
    let frame = eventually(frame, |frame| frame.matches("main/solve/sweep").count() == 2);
    signal("TERM", job.id());
    job.wait().unwrap();
    let mut ranks =
        Vec::from_iter(frame.lines().filter(|it| it.contains("sweep")).filter_map(|it| it.split_whitespace().next()));
    ranks.sort_unstable();
    assert!(frame.contains("2 ranks on") && ranks == ["0", "1"], "{frame}");
}
