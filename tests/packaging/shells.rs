//! A moved installation, as shells, module systems and `man` see it.

use crate::*;

const PREFIX: &str = "it's moved";
/// Prints the command and the headers that the environment leads to.
const SHOW: &str = r#"sh -c 'command -v hodo; echo "${CPATH%%:*}"'"#;

fn moved() -> Sandbox {
    let sandbox = Sandbox::new();
    succeed(&mut sandbox.hodo(&["install", "--prefix", "first"]));
    fs::rename(sandbox.path("first"), sandbox.path(PREFIX)).unwrap();
    sandbox
}

/// Runs a script, which knows the prefix as `$P`.
fn shell(sandbox: &Sandbox, words: &str, script: &str) -> String {
    let mut command = sandbox.command("env");
    command.args(words.split(' ')).args(["-c", script]).env("P", sandbox.path(PREFIX)).env("HOME", sandbox.path(""));
    text(&succeed(&mut command).stdout)
}

fn shown(sandbox: &Sandbox) -> String {
    format!("{0}/bin/hodo\n{0}/include\n", sandbox.path(PREFIX).canonicalize().unwrap().display())
}

#[test]
fn the_setup_script_and_the_module_find_their_own_prefix() {
    let sandbox = moved();
    let link = |path: &str, name| std::os::unix::fs::symlink(sandbox.path(PREFIX).join(path), sandbox.path(name));
    link("share/hodo/setup-env.sh", "linked.sh").unwrap();
    for name in ["dash -eu", "bash -eu", "bash --posix -eu", "zsh -feu"] {
        for source in [r#". "$P/share/hodo/setup-env.sh""#, ". ./linked.sh", r#"cd "$P/share/hodo"; . ./setup-env.sh"#]
        {
            assert_eq!(
                shell(&sandbox, name, &format!("({source}; cd /; {SHOW})")),
                shown(&sandbox),
                "{name}: {source}"
            );
        }
    }

    fs::create_dir_all(sandbox.path("site/hodo")).unwrap();
    link(concat!("share/modulefiles/hodo/", env!("CARGO_PKG_VERSION")), "site/hodo/1").unwrap();
    for modules in ["$P/share/modulefiles", "$PWD/site"] {
        let script = format!(
            r#"module() {{ eval "$(modulecmd bash "$@")"; }}; before=$PATH; export MODULEPATH="{modules}"
            module load hodo; {SHOW}; module unload hodo; [ "$PATH" = "$before" ]"#
        );
        assert_eq!(shell(&sandbox, "bash -e", &script), shown(&sandbox));
    }
}

#[test]
fn completions_and_man_pages_know_the_commands() {
    let sandbox = moved();
    let bash = r#"PS1=x; . "$P/share/hodo/setup-env.sh"; COMP_WORDS=(hodo run --no-sa) COMP_CWORD=2
        _hodo hodo --no-sa run; echo "${COMPREPLY[@]}""#;
    assert_eq!(shell(&sandbox, "bash", bash), "--no-sample\n");
    let zsh =
        r#". "$P/share/hodo/setup-env.sh"; autoload compinit; compinit -uD; autoload +X _hodo; echo $_comps[hodo]"#;
    assert_eq!(shell(&sandbox, "zsh -f", zsh), "_hodo\n");

    let page = shell(&sandbox, "sh -e", r#". "$P/share/hodo/setup-env.sh"; man hodo-install; man cali-query"#);
    assert!(page.contains("--component") && page.contains("--query-file"), "{page}");
    assert_eq!(
        sandbox.read(&format!("{PREFIX}/share/doc/hodo/docs/install.md")),
        include_str!("../../docs/install.md")
    );
}
