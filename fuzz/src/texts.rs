//! The readers of text.

use std::io::sink;
use std::sync::LazyLock;

use hodo_config::{Catalog, Parser, Setup};
use hodo_counters::{Sysroot, split_names};
use hodo_query::{Inputs, QuerySpec, Report};

use crate::{Target, contents};

pub const CALI: Target = Target {
    name: "cali",
    read: |cali| {
        let queries =
            ["format cali", "format json", "select path, count(), inclusive_sum(count) group by path format tree"];
        queries.map(|calql| query(calql, cali)) == [true; 3]
    },
    seeds: || contents("tests/data/caliper", "cali"),
};

pub const CALQL: Target = Target {
    name: "calql",
    read: |calql| query(&String::from_utf8_lossy(calql), include_bytes!("../../tests/data/caliper/mpi_profile.cali")),
    seeds: || contents("tests/data/caliper/expected", "calql"),
};

pub const CONFIG: Target = Target {
    name: "config",
    read: |text| {
        let (text, mut parser) = (String::from_utf8_lossy(text), Parser::default());
        // It could name a file that never ends.
        if text.contains('/') {
            return false;
        }
        let is_spec = [parser.catalog.add_recipes(&text), parser.catalog.add_options(&text)].contains(&Ok(()));
        let config = if is_spec { parser.catalog.names().join(",") } else { text.into() };
        let set_up = |plan| _ = Setup::new(plan, &mut Vec::new(), &mut Vec::new());
        parser.parse(&config).map(|parsed| parsed.plans.into_iter().for_each(set_up)).is_ok()
    },
    seeds: || {
        let typed = [
            r#"runtime-report(output="a, b",include_regions="regex(a.*),startswith(b)",calc.inclusive),level=phase"#,
            "spot(timeseries,timeseries.iteration_interval=4,metadata(a=b)),profile.mpi,mem.highwatermark",
            r#"{"name": "mine", "services": ["event"], "categories": ["metric"], "config": {"CALI_A": "b"}}"#,
            r#"{"name": "more", "category": "metric", "query": {"local": "select sum(a) as b unit c"}}"#,
        ];
        Catalog::default().names().into_iter().chain(typed).map(Into::into).collect()
    },
};

pub const EVENT: Target = Target {
    name: "event",
    read: |list| {
        static CATALOG: LazyLock<hodo_counters::Catalog> =
            LazyLock::new(|| hodo_counters::Catalog::new(&Sysroot::from_environment()));
        // Finding a suggestion for each of many unknown names would only slow the search.
        split_names(&String::from_utf8_lossy(list))
            .into_iter()
            .take(2)
            .filter(|name| CATALOG.find(name).is_ok())
            .count()
            > 0
    },
    seeds: || {
        let others = "cycles:uk PAPI_TOT_INS:u=1 r01c2 cpu/event=0x3c,umask=1/u software/config=2/ perf::TASK-CLOCK \
                      L1-dcache-load-misses net:::lo:rx:bytes RETIRED_INSTRUCTIONS:c=1:i \
                      cuda:::dram__bytes:stat=sum:device=0 rocm:::SQ_WAVES:device=0:instance=1";
        others.split_whitespace().map(|name| format!("page-faults,{name}").into()).collect()
    },
};

pub const BUILD_LOG: Target = Target {
    name: "build-log",
    read: |log| hodo_build::explain(log).map(|cause| (cause.to_string(), serde_json::to_vec(&cause).unwrap())).is_ok(),
    seeds: || contents("crates/hodo-build/tests/logs", "log"),
};

fn query(calql: &str, mut cali: &[u8]) -> bool {
    let Ok(spec) = QuerySpec::parse(calql) else { return false };
    let mut report = Report::new(&spec, sink());
    Inputs::default().read_cali("input", &mut cali, report.query()).and_then(|()| report.finish()).is_ok()
}
