//! Another user shares the machine, and has been in the shared directories first.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::Skip;
use crate::support::{Sandbox, run, succeed, text};

const USER: u32 = 60_001;
const NEIGHBOUR: u32 = 60_002;

/// A machine with a `tmp` for all, and a `hodo` that has no libraries beside it.
fn machine() -> Result<Sandbox, String> {
    let sandbox = Sandbox::new();
    fs::set_permissions(sandbox.path(""), Permissions::from_mode(0o1777)).unwrap();
    let switched = run(&mut shell(&sandbox, USER, "true"));
    if !switched.status.success() {
        return Err(format!("it takes root to act as two users: {}", text(&switched.stderr).trim()));
    }
    fs::copy(env!("CARGO_BIN_EXE_hodo"), sandbox.path("hodo")).unwrap();
    succeed(sandbox.command("mkdir").args(["-m", "1777", "tmp"]));
    Ok(sandbox)
}

/// With the most careless umask.
fn shell(sandbox: &Sandbox, user: u32, script: &str) -> Command {
    let mut command = sandbox.command("setpriv");
    command.args([format!("--reuid={user}"), format!("--regid={user}")]).arg("--clear-groups");
    command.args(["sh", "-ec", &format!("umask 0; {script}")]).env_remove("XDG_CACHE_HOME");
    command.env("HOME", "/nonexistent").env("TMPDIR", sandbox.path("tmp"));
    command
}

pub fn nobody_else_can_plant_a_library_in_the_cache() -> Skip {
    let sandbox = machine()?;
    let library = |cache: &str| {
        let mut command = shell(&sandbox, USER, "./hodo run --no-sample -o mine.hodo -- sh -c 'echo $HODO_LIBRARY'");
        let output = succeed(command.env("XDG_CACHE_HOME", sandbox.path(cache)));
        (text(&output.stdout).trim().to_owned(), text(&output.stderr))
    };
    let (own, _) = library("own");
    let inside = Path::new(&own).strip_prefix(sandbox.path("own/hodo").canonicalize().unwrap()).unwrap().display();
    for attempt in [format!("echo planted >'{own}'"), format!("rm '{own}'"), "mv own/hodo own/gone".into()] {
        assert!(!run(&mut shell(&sandbox, NEIGHBOUR, &attempt)).status.success(), "{attempt}");
    }

    let plant = |cache: &str| format!("mkdir -p $(dirname {cache}/{inside}); echo planted >{cache}/{inside}");
    succeed(&mut shell(&sandbox, USER, "mkdir -m 1777 sticky linked; mkdir open readable; mkdir -m 755 readable/hodo"));
    succeed(&mut shell(
        &sandbox,
        NEIGHBOUR,
        &format!("{}; ln -s ../sticky/hodo linked; mkdir theirs", plant("sticky/hodo")),
    ));
    succeed(&mut shell(&sandbox, NEIGHBOUR, "chmod 1777 theirs"));
    for cache in ["sticky", "linked", "open", "readable", "theirs"] {
        let (chosen, _) = library(cache);
        assert!(chosen.ends_with(&format!("/tmp/hodo-{USER}/{inside}")), "{cache}: {chosen}");
    }

    fs::remove_dir_all(sandbox.path(&format!("tmp/hodo-{USER}"))).unwrap();
    succeed(&mut shell(&sandbox, NEIGHBOUR, &plant(&format!("tmp/hodo-{USER}"))));
    let (chosen, said) = library("open");
    assert!(chosen.is_empty() && said.contains("other users"), "{chosen}: {said}");
    Ok(())
}

pub fn nobody_else_can_read_a_stage() -> Skip {
    let sandbox = machine()?;
    let staged = |stage: &str| {
        // The program waits, so that the stage stays in use.
        let script = "./hodo run --quiet -o mine.hodo -- sh -c 'echo $HODO_STAGED; read done'";
        let mut command = shell(&sandbox, USER, script);
        command.env("HODO_STAGE", sandbox.path(stage));
        command
    };
    let mut program = staged("tmp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut stage = String::new();
    BufReader::new(program.stdout.take().unwrap()).read_line(&mut stage).unwrap();
    let parts: Vec<_> = fs::read_dir(stage.trim()).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(parts.iter().any(|part| part.extension().is_some_and(|role| role == "launch")), "{parts:?}");
    for part in parts {
        let script = format!("cat '{}'", part.display());
        succeed(&mut shell(&sandbox, USER, &script));
        assert!(text(&run(&mut shell(&sandbox, NEIGHBOUR, &script)).stderr).contains("Permission denied"));
    }
    program.wait().unwrap();

    succeed(&mut shell(&sandbox, USER, "mkdir open; mkdir -m 1777 taken"));
    succeed(&mut shell(&sandbox, NEIGHBOUR, &format!("mkdir taken/hodo-stage-{USER}; mkdir -m 1777 theirs")));
    for stage in ["open", "taken", "theirs"] {
        let output = run(&mut staged(stage));
        assert!(output.stdout.is_empty() && text(&output.stderr).contains("other users"), "{stage}: {output:?}");
    }
    Ok(())
}
