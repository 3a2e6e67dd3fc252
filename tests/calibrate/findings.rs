//! What hodo says of events and presets.

use crate::support::{Sandbox, run, succeed, text};
use crate::{CLOCK, Case, FAULTS, cases, cat_collect, json};

pub const CASES: &[Case] = cases![
    names_the_architecture: None,
    page_faults_match_new_pages: Some(FAULTS),
    time_matches_nothing: Some(CLOCK),
    lists_every_preset_and_says_why_none_can_be_checked: None,
    hardware_counts_instructions: Some("perf::INSTRUCTIONS"),
    hardware_counts_branches: Some("perf::BRANCHES"),
];

fn names_the_architecture(sandbox: &Sandbox) {
    let start = if cfg!(target_arch = "x86_64") { "ARCH=X86 (has SSE2" } else { "ARCH=ARM (has NEON" };
    for arguments in ["-arch", "-verbose -out out UNKNOWN"] {
        assert!(text(&succeed(&mut cat_collect(sandbox, arguments)).stdout).starts_with(start));
    }
}

fn page_faults_match_new_pages(sandbox: &Sandbox) {
    let output = succeed(&mut sandbox.hodo(&["calibrate", FAULTS]));
    assert_eq!(text(&output.stdout), "perf::PAGE-FAULTS  matches first touches of a page: 1.00 per page\n");
}

fn time_matches_nothing(sandbox: &Sandbox) {
    let (code, report) = json(sandbox, &[CLOCK, "UNKNOWN"]);
    let [clock, unknown] = [0, 1].map(|index| &report["events"][index]);
    assert_eq!(code, Some(0));
    assert!(clock["matches"].is_null() && clock["text"].as_str().unwrap().starts_with("matches nothing"), "{clock}");
    assert!(unknown["reason"].as_str().unwrap().starts_with("there is no event"), "{unknown}");
    assert_eq!(json(sandbox, &["UNKNOWN"]).0, Some(1));
}

fn lists_every_preset_and_says_why_none_can_be_checked(sandbox: &Sandbox) {
    let (code, report) = json(sandbox, &["--conf", "/dev/null"]);
    let presets = report["presets"].as_array().unwrap();
    assert_eq!(presets.len(), 108);
    assert_eq!(code, Some(presets.iter().any(|preset| preset["status"] == "wrong").into()));
    if presets.iter().all(|preset| preset["status"] == "unavailable") {
        let stdout = text(&run(&mut sandbox.hodo(&["calibrate"])).stdout);
        let reason = stdout.lines().last().unwrap().strip_prefix("No preset can be checked: ").unwrap();
        assert!(reason.contains("; "), "a cause and a cure: {reason}");
    }
}

fn hardware_counts_instructions(sandbox: &Sandbox) {
    let event = &json(sandbox, &["perf::INSTRUCTIONS"]).1["events"][0];
    assert!(event["matches"] == "retired instructions" && event["factor"] == 1.0, "{event}");
}

fn hardware_counts_branches(sandbox: &Sandbox) {
    let event = &json(sandbox, &["perf::BRANCHES"]).1["events"][0];
    // On some Arm cores the kernel's event counts only those that are taken.
    assert!(event["text"].as_str().unwrap().contains("branches"), "{event}");
}
