//! caliper-reader, Hatchet and Thicket open what hodo writes.

use std::fs::File;

use hodo_format::directory::Choice;
use hodo_query::recording::export_json_split;

use crate::Program;
use crate::recordings::{export, record};
use crate::support::{repository, succeed, text};

#[test]
fn the_python_readers_open_every_kind_of_file() {
    let (nested, busy) = (Program::new("nested.c"), Program::new("busy.c"));
    nested.run("runtime-profile,runtime-profile(output.format=json-split),event-trace(output=t.cali)");
    for run in ["1", "2"] {
        succeed(nested.command(&format!("spot(output=s{run}.cali,timeseries,metadata(run={run}))")).arg(run));
    }
    busy.run("sample-profile");
    record(&nested, &["--no-sample"], "", "4");
    export(&nested);
    let split = File::create(nested.sandbox.path("r.json")).unwrap();
    export_json_split(&nested.sandbox.path("r.hodo"), Choice::Newest, split).unwrap();

    let mut python = nested.sandbox.command(crate::support::python());
    python.arg(repository("tests/caliper_config/programs/open_files.py"));
    python.args(["region_profile.cali", "region_profile.json", "t.cali"]).arg(busy.sandbox.path("sample_profile.cali"));
    let expected = "\
25 3 ['main', 'setup', 'init']
init main setup steps work
init main setup steps work
True
init main setup steps work init=1 main=1 setup=1 steps=1 work=4
init main setup steps work init=1 main=1 setup=1 steps=1 work=4
init=2 main=2 setup=2 steps=5 work=3 [1, 2]
";
    let printed = text(&succeed(python.args(["r.cali", "r.json", "s1.cali", "s2.cali"])).stdout);
    // Thicket may print advice as it loads.
    assert_eq!(printed.split_once("found ").unwrap().1, expected);
}
