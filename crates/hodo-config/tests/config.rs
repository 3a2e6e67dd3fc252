//! Config strings, specs and variables, short of running anything.

use hodo_config::{Catalog, Parser, Plan, Settings, Setup, Variables, explain};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

fn plans(parser: &mut Parser, config: &str) -> Result<Vec<Plan>, String> {
    parser.parse(config).and_then(|parsed| parsed.complaint.map_or(Ok(parsed.plans), Err))
}

fn notices(plan: Plan) -> Vec<String> {
    let mut notices = Vec::new();
    Setup::new(plan, &mut notices, &mut Vec::new());
    notices
}

#[test]
fn errors_name_the_place_and_the_nearest_word() {
    for (config, message) in [
        ("spot,regoin.count", "Unknown config or parameter: regoin.count (column 6); did you mean `region.count`?"),
        ("spot(\n  outptu=a)", "Unknown option: outptu (line 2, column 3); did you mean `output`?"),
        ("event-trace(region.count)", "Unknown option: region.count (column 13); it does not apply to event-trace"),
        ("spot(output=)", "Expected value after \"output=\" (column 13)"),
        ("spot(output=a", "Expected ')' (column 14)"),
        ("spot(output=\"a)", "Missing closing '\"' (column 13)"),
        ("spot spot", "Unexpected 's' (column 6)"),
        ("spot(timeseries=yes)", "Invalid value \"yes\" for timeseries: it takes true or false"),
        ("sample-report(sample.frequency=a)", "Invalid value \"a\" for sample.frequency: it takes a number"),
        ("runtime-profile(output.format=jsn)", "runtime-profile: Invalid output format \"jsn\"; did you mean `json`?"),
        ("spot(timeseries.maxrows=2)", "timeseries.maxrows is set but the timeseries option is not enabled"),
        ("load()", "Expected filename for \"load\" (column 5)"),
        ("spot,metadata(a)", "Expected name=value in metadata(a)"),
    ] {
        assert_eq!(plans(&mut Parser::default(), config).unwrap_err(), message);
    }
}

#[test]
fn the_nearer_an_option_is_to_its_recipe_the_more_it_counts() {
    let mut parser = Parser::default();
    parser.set_default(Some("runtime-report"), "output", "own default");
    let config = r#"runtime-report(output="a, b"\,c),runtime-report,output=bare,sample-report"#;
    let made = [plans(&mut parser, config).unwrap(), plans(&mut Parser::default(), "sample-report").unwrap()].concat();
    let files: Vec<_> = made.iter().map(|plan| plan.settings.get("CALI_REPORT_FILENAME").unwrap()).collect();
    assert_eq!(files, ["a, b,c", "own default", "bare", "stderr"]);
}

#[test]
fn every_option_of_every_recipe_runs_or_says_what_it_needs() {
    let catalog = Catalog::default();
    for recipe in catalog.names() {
        let documentation = catalog.documentation(recipe).unwrap();
        for option in documentation.lines().skip(3).filter_map(|line| line.split_whitespace().next()) {
            let value = match option {
                "local_query" | "cross_query" => "\"select a\"",
                "output.format" => "json",
                "timeseries.metrics" => "region.count",
                _ => "1",
            };
            let series = if option.starts_with("timeseries.") { ",timeseries" } else { "" };
            let config = format!("{recipe}({option}={value}{series})");
            let told = notices(plans(&mut Parser::default(), &config).unwrap().remove(0));
            assert!(told.iter().all(|notice| notice.contains("not available yet: it needs")), "{config}: {told:?}");
        }
    }
}

#[test]
fn a_wrong_spec_is_explained() {
    for (spec, message) in [
        ("{\"name\": \"a\"\n \"services\": []}", "spec parse error: expected ',' or '}' (line 2, column 2)"),
        (r#"{"services": [], "options": []}"#, "'name' missing in spec: {services:[],options:[]}"),
        (r#"{"name": "spot"}"#, "spot already exists"),
        (r#"{"name": "a", "servcies": []}"#, "spec parse error: a: unknown key \"servcies\"; did you mean `services`?"),
    ] {
        assert_eq!(Catalog::default().add_recipes(spec).unwrap_err(), message);
    }
    let mut parser = Parser::default();
    parser.catalog.add_recipes(r#"{ name: a, services: [evnt] }"#).unwrap();
    assert_eq!(
        plans(&mut parser, "a").unwrap_err(),
        "evnt service required for a is not available; did you mean `event`?"
    );
}

fn read_config_file(text: &str) -> (Vec<(String, String)>, Vec<String>) {
    let file = tempfile::NamedTempFile::with_prefix("my run").unwrap();
    std::fs::write(&file, text).unwrap();
    let (mut own, mut notices) = (Settings::default(), Vec::new());
    own.set("CALI_CONFIG_FILE", file.path().to_str().unwrap());
    let settings = Variables::fixed(own, false).resolve(&mut notices);
    let names = settings.iter().map(|(name, _)| name).filter(|name| *name != "CALI_CONFIG_FILE");
    (names.map(|name| (name.into(), settings.get(name).unwrap().into())).collect(), notices)
}

#[test]
fn a_config_file_reads_the_same_however_it_was_typed() {
    let clean = "CALI_CONFIG_PROFILE=p\n# [p]\nCALI_A=\"select a as \\\"b c\\\"\"\n";
    let expected = [("CALI_A", "select a as \"b c\""), ("CALI_CONFIG_PROFILE", "p")];
    for text in [
        clean.into(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace('\n', " \r\r"),
        "  export CALI_CONFIG_PROFILE = p # the one [below]\n[p]\nCALI_A='select a as \"b c\"'".into(),
        "CALI_CONFIG_PROFILE=p\n#[ p ]\nCALI_A=select a as \"b c\"".into(),
    ] {
        let expected = expected.map(|(name, value)| (name.into(), value.into())).to_vec();
        assert_eq!(read_config_file(&text), (expected, Vec::new()), "{text:?}");
    }
    assert!(read_config_file("\nCALI_A\n").1[0].ends_with(":2: expected NAME=VALUE; the line was ignored"));
}

#[test]
fn help_lists_recipes_and_services() {
    assert!(explain("configs").unwrap().contains("\n hatchet-region-profile The time in each region"));
    assert!(explain("services").unwrap().contains("(not available yet: it needs MPI's tool information interface)"));
    assert!(explain("spot").unwrap().contains("\n   timeseries.maxrows "));
    assert!(explain("recorder").unwrap().contains("CALI_RECORDER_FILENAME"));
    assert_eq!(explain("nothing"), None);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_quoted_value_arrives_whole(value in "[ -~é\n]{1,20}") {
        let escaped = value.replace('\\', "\\\\").replace('"', "\\\"");
        let plan = plans(&mut Parser::default(), &format!("spot(metadata(a=\"{escaped}\"))")).unwrap().remove(0);
        prop_assert_eq!(&plan.metadata[0], &("a".into(), value));
    }

    #[test]
    fn any_text_gives_plans_or_a_message(text in "(spot|level|metadata|include_regions|regex|[(),=\"\\\\ é{}\\[\\]:]){0,12}") {
        match plans(&mut Parser::default(), &text) {
            Ok(made) => prop_assert!(made.into_iter().flat_map(notices).all(|notice| notice.starts_with("spot: "))),
            Err(message) => prop_assert!(!message.is_empty()),
        }
        prop_assert!(Catalog::default().add_recipes(&text).err().is_none_or(|message| !message.is_empty()));
    }
}
