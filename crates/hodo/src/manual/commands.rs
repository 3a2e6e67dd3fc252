//! The command lines that the pages and `--help` show.

use clap::Arg;
use clap::error::ErrorKind;
use hodo_query::QuerySpec;
use pulldown_cmark::Event;

use super::pages;
use crate::{cli, examples};

fn names_hodo(line: &str) -> bool {
    line.split(' ').any(|word| word == "hodo")
}

/// The words of each `hodo` command in a line of shell, also behind variables or a launcher.
fn invocations(line: &str) -> Vec<Vec<String>> {
    let words = shlex::split(line).unwrap_or_else(|| panic!("a quote is left open in: {line}"));
    let invocation = |command: &[String]| {
        let mut words = command.iter().skip_while(|word| *word == "$" || word.contains('=')).peekable();
        if words.next_if(|word| ["mpirun", "srun"].contains(&word.as_str())).is_some() {
            while words.next_if(|word| *word != "hodo").is_some() {}
        }
        // A shell variable stands for a number.
        let words = words.take_while(|word| !word.starts_with('>'));
        let words = Vec::from_iter(words.map(|word| if word.starts_with('$') { "1".into() } else { word.clone() }));
        (words.first()? == "hodo").then_some(words)
    };
    words.split(|word| ["&&", "||", "|"].contains(&word.as_str())).filter_map(invocation).collect()
}

fn parses(words: &[String]) -> Result<(), String> {
    cli::parse(words.iter().map(Into::into).collect()).map_err(|error| error.to_string())?;
    let query = words.windows(2).find(|pair| words[1] == "query" && pair[0] == "-q");
    query.map_or(Ok(()), |pair| QuerySpec::parse(&pair[1]).map(drop).map_err(|error| error.to_string()))
}

/// All that can be asked of a synopsis, or of a command that a sentence names.
fn has_its_options(words: &[String]) -> Result<(), String> {
    let (hodo, Some(name)) = (cli::definition(), words.get(1).filter(|word| word.starts_with(char::is_lowercase)))
    else {
        return Ok(());
    };
    let subcommand = hodo.find_subcommand(name).ok_or(format!("there is no subcommand {name}"))?;
    let spellings = |option: &Arg| {
        [option.get_short().map(|short| format!("-{short}")), option.get_long().map(|long| format!("--{long}"))]
    };
    let known = Vec::from_iter(subcommand.get_arguments().flat_map(spellings).flatten());
    let pieces = words.iter().take_while(|word| *word != "--").flat_map(|word| word.split(['[', ']', '=']));
    let mut options = pieces.filter(|piece| piece.starts_with('-') && !["-", "--help"].contains(piece));
    options.find(|option| known.iter().all(|it| it != option)).map_or(Ok(()), |it| Err(format!("there is no {it}")))
}

#[test]
fn every_command_in_the_pages_parses() {
    let (mut checked, mut faults) = (0, Vec::new());
    for page in pages() {
        let mut check = |line: &str, is_whole: bool| {
            for words in invocations(line) {
                let outcome = if is_whole { parses(&words) } else { has_its_options(&words) };
                faults.extend(outcome.err().map(|fault| format!("{}: {line}: {fault}", page.path.display())));
                checked += 1;
            }
        };
        for block in page.blocks().iter().filter(|block| ["", "sh", "console"].contains(&block.language.as_str())) {
            let mut lines = block.text.lines();
            while let Some(mut line) = lines.find(|line| names_hodo(line)).map(String::from) {
                while let Some(rest) = shlex::split(&line).is_none().then(|| lines.next()).flatten() {
                    line += rest;
                }
                check(&line, !line.contains(" ["));
            }
        }
        for event in page.events() {
            match event {
                Event::Code(span) if names_hodo(&span) => check(&span, false),
                _ => {}
            }
        }
    }
    assert!(faults.is_empty() && checked > 200, "of {checked}: {faults:#?}");
}

#[test]
fn a_wrong_command_is_noticed() {
    let only = |line| invocations(line).pop().unwrap();
    assert!(parses(&only("A=1 mpirun -n 2 hodo run --tarce -- ./app > log")).is_err());
    assert!(parses(&only("true && hodo query -q 'selcet a' app.hodo  # mistyped")).is_err());
    assert_eq!(has_its_options(&only("hodo report [REC] [--veiw VIEW]")), Err("there is no --veiw".into()));
}

#[test]
fn every_help_has_examples_that_parse() {
    let hodo = cli::definition();
    for name in hodo.get_subcommands().map(|it| it.get_name()).chain(["hodo"]) {
        assert!(!examples::of(name).is_empty(), "{name} has no examples");
        for flag in ["-h", "--help"] {
            let words = if name == "hodo" { vec!["hodo", flag] } else { vec!["hodo", name, flag] };
            let help = cli::parse(words.into_iter().map(Into::into).collect()).err().unwrap();
            let unwrapped = help.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
            assert_eq!(help.kind(), ErrorKind::DisplayHelp);
            assert!(examples::of(name).iter().all(|(_, line)| unwrapped.contains(line)), "{help}");
        }
        for (_, line) in examples::of(name) {
            let [words] = &invocations(line)[..] else { panic!("{line} is not one hodo command") };
            assert!(name == "hodo" || words[1] == name, "{line}");
            assert_eq!(parses(words), Ok(()), "{line}");
        }
    }
}
