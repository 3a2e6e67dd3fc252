//! `tests/gpu/components.rs` counts, with the real PerfWorks and a double of the rest.

use super::*;

fn spellings(text: &str) -> Result<Vec<(String, String)>> {
    Ok(Name::parse(text)?.spellings().collect())
}

#[test]
fn both_spellings_mean_the_same() {
    let expected =
        vec![("dram__bytes.sum.per_second".to_owned(), "dram__bytes.per_second:stat=sum:device=2".to_owned())];
    for text in ["dram__bytes.sum.per_second:device=2", "DRAM__bytes.per_second:DEVICE=2:stat=Sum"] {
        assert_eq!(spellings(text), Ok(expected.clone()));
    }
    assert_eq!(spellings("a__b").unwrap()[0], ("a__b.avg".into(), "a__b:stat=avg:device=0".into()));
}

#[test]
fn a_bad_or_repeated_qualifier_is_named() {
    for part in ["device=x", "device=-1", "device=", "stat=mean", "stat=avg", "cpu=0", ""] {
        let error = spellings(&format!("a__b.sum:{part}")).unwrap_err();
        assert!(error.kind == ErrorKind::Unknown && error.cause.ends_with(&format!("`:{part}`")), "{error}");
    }
}

#[test]
fn names_of_other_components_do_not_start_cuda() {
    let names = ["dram__bytes", "papi_cuda_fp_fma", "PAPI_TOT_INS", "perf::A__B", "cycles"];
    assert_eq!(names.map(|name| Cuda.may_have(name)), [true, true, false, false, false]);
}
