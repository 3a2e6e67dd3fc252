//! The flags of `cali-query` and `hodo query`.

use std::fs;

use clap::Parser;
use hodo_query::Result;
use hodo_query::cli::{CaliQueryArgs, QueryArgs};

use crate::support::data_path;

/// What `run` writes, given a command line with the flags, an output file and the input.
fn output_of(flags: &[&str], input: &str, run: impl FnOnce(Vec<&str>) -> Result<()>) -> Result<String> {
    let directory = tempfile::tempdir().unwrap();
    let (output, input) = (directory.path().join("new/out"), data_path(input));
    run([&["command", "-o", output.to_str().unwrap(), input.to_str().unwrap()], flags].concat())?;
    Ok(fs::read_to_string(output).unwrap())
}

fn cali_query(flags: &[&str], input: &str) -> Result<String> {
    output_of(flags, input, |line| CaliQueryArgs::try_parse_from(line).unwrap().run(|_| None))
}

#[test]
fn flags_mean_what_clauses_do() {
    for (flags, query) in [
        ("", "format cali"),
        ("-e -s -loop:region=main", "where not loop, region=main format expand"),
        ("-j -s time.duration.ns>9000,phase", "where time.duration.ns>9000, phase format json"),
        ("-t --print-attributes region:loop -S loop:region", "select region, loop order by loop, region format table"),
        ("-T --path-attributes loop", "format tree(path-attributes=loop)"),
        ("-f %[9]loop%. --title T", "format format(%[9]loop%., T)"),
        (
            "--aggregate count:sum(region.count) --aggregate-key prop:nested",
            "aggregate count, sum(region.count) group by path",
        ),
        ("-e --aggregate count --aggregate-key none", "aggregate count group by \"\" format expand"),
    ] {
        let by_flags = cali_query(&Vec::from_iter(flags.split_whitespace()), "event_trace.cali").unwrap();
        assert!(!by_flags.is_empty());
        assert_eq!(by_flags, cali_query(&["-q", query], "event_trace.cali").unwrap(), "{flags}");
    }
}

#[test]
fn globals_and_attributes_are_listed() {
    for name in ["spot_small", "spot_mpi4"] {
        let expected = fs::read_to_string(data_path(&format!("expected/{name}.globals.json"))).unwrap();
        assert_eq!(cali_query(&["-G", "-j"], &format!("{name}.cali")).unwrap(), expected);
    }
    let query = "select cali.attribute.name, cali.attribute.type where attribute.alias=Calls format expand";
    let listed = cali_query(&["--list-attributes", "-q", query], "region_profile.cali").unwrap();
    assert_eq!(listed, "cali.attribute.name=sum#rc.count,cali.attribute.type=uint\n");
}

#[test]
fn hodo_query_prints_a_table() {
    #[derive(Parser)]
    struct Command {
        #[command(flatten)]
        arguments: QueryArgs,
    }
    let text = output_of(&["-q", "select loop, count() where loop group by loop"], "region_profile.cali", |line| {
        Command::try_parse_from(line).unwrap().arguments.run()
    });
    assert_eq!(text.unwrap(), "loop  count \nsteps     3 \n");
}

#[test]
fn failures_say_why() {
    let not_a_query = data_path("spot_small.cali");
    for (flags, input, message) in [
        (&[][..], "missing.cali", "missing.cali: No such file"),
        (&["-o", "/dev/full"], "spot_small.cali", "/dev/full: No space left"),
        (&["-Q", not_a_query.to_str().unwrap()], "spot_small.cali", "spot_small.cali: line 1, column 1"),
        (&["-P", "runtime-report"], "spot_small.cali", "not supported"),
        (&["--print-attributes", "-region"], "spot_small.cali", "not supported"),
        (&["--help=calq"], "spot_small.cali", "did you mean `calql`?"),
    ] {
        let error = cali_query(flags, input).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn an_input_is_never_overwritten() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "__rec=globals\n").unwrap();
    let path = file.path().to_str().unwrap();
    assert!(cali_query(&["-o", path], path).unwrap_err().to_string().contains("would overwrite"));
    assert_eq!(fs::read_to_string(&file).unwrap(), "__rec=globals\n");
}
