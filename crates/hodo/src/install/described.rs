//! Man pages and shell completions, made from the definitions that parse the command line.

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use hodo_query::cli::{CaliQueryArgs, MpiCaliQueryArgs};

/// Each file's path in a prefix, and its text.
type Files = Vec<(String, String)>;

pub fn files() -> anyhow::Result<Files> {
    let mut files = Files::new();
    let parallel = cfg!(feature = "mpi").then(MpiCaliQueryArgs::command);
    for command in [crate::cli::definition(), CaliQueryArgs::command()].into_iter().chain(parallel) {
        add_completions(&command, &mut files)?;
        let mut command = command.disable_help_subcommand(true);
        command.build();
        add_pages(&command, &mut files)?;
    }
    Ok(files)
}

fn add_completions(command: &Command, files: &mut Files) -> anyhow::Result<()> {
    let name = command.get_name();
    for (shell, path) in [
        (Shell::Bash, format!("share/bash-completion/completions/{name}")),
        (Shell::Fish, format!("share/fish/vendor_completions.d/{name}.fish")),
        (Shell::Zsh, format!("share/zsh/site-functions/_{name}")),
    ] {
        let mut text = Vec::new();
        clap_complete::generate(shell, &mut command.clone(), name, &mut text);
        files.push((path, String::from_utf8(text)?));
    }
    Ok(())
}

fn add_pages(command: &Command, files: &mut Files) -> anyhow::Result<()> {
    let page = Man::new(command.clone()).source(concat!("hodo ", env!("CARGO_PKG_VERSION")));
    let mut text = Vec::new();
    page.render(&mut text)?;
    let mut section = Roff::new();
    for (number, (purpose, line)) in crate::examples::of(command.get_name()).iter().enumerate() {
        if number == 0 {
            section.control("SH", ["EXAMPLES"]);
        }
        section.control("TP", []).text([roman(*purpose)]).text([bold(*line)]);
    }
    section.to_writer(&mut text)?;
    files.push((format!("share/man/man1/{}", page.get_filename()), String::from_utf8(text)?));
    command.get_subcommands().filter(|inner| !inner.is_hide_set()).try_for_each(|inner| add_pages(inner, files))
}
