//! Answers that Caliper's own cali-query gave for files that Caliper wrote.

use std::fs;

use crate::support::{data_path, on_cali};

/// Rounds numbers to the six decimals that Caliper prints.
fn rounded(text: &str) -> String {
    let round = |piece: &str| {
        let (body, end) = piece.split_at(piece.trim_end_matches([',', '=', '\n']).len());
        let number = body.parse::<f64>().ok().filter(|_| body.contains(['.', 'e']));
        number.map_or(piece.to_string(), |number| format!("{number:.6}{end}"))
    };
    text.split_inclusive([',', '=', '\n']).map(round).collect()
}

#[test]
fn every_recorded_query_agrees() {
    let entries = fs::read_dir(data_path("expected")).unwrap().map(|entry| entry.unwrap().path());
    let queries: Vec<_> = entries.filter(|path| path.extension().unwrap() == "calql").collect();
    assert!(!queries.is_empty());
    for path in queries {
        let name = path.file_name().unwrap().to_str().unwrap();
        let input = fs::read(data_path(name.split('.').next().unwrap()).with_extension("cali")).unwrap();
        let mut ours = on_cali(&fs::read_to_string(&path).unwrap(), input, 1).unwrap();
        if name == "region_profile.q3.calql" {
            // Caliper forgets the selected path.
            for path in ["main/steps", "main/steps/stencil", "main/steps/halo"] {
                let member = format!("\"path\":\"{path}\",");
                assert!(ours.contains(&member), "{ours}");
                ours = ours.replace(&member, "");
            }
        }
        assert_eq!(rounded(&ours), fs::read_to_string(path.with_extension("out")).unwrap(), "{name}");
    }
}
