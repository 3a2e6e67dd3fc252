//! `tests/gpu/components.rs` reads the events, from a double of the library.

use super::*;
use crate::ErrorKind;

#[test]
fn numbers_choose_only_where_both_libraries_count_alike() {
    let gpu = |model: &str, id: &str| Gpu { index: 0, model: model.into(), id: id.into(), sensors: Vec::new() };
    let (alike, unlike) = ([gpu("A100", "GPU-a"), gpu("A100", "GPU-b")], [gpu("T4", "GPU-a"), gpu("A100", "GPU-b")]);
    let second = Some(vec!["GPU-b".to_owned()]);
    assert_eq!([shown("1", false, &alike), shown("1", true, &unlike)], [second.clone(), second.clone()]);
    assert_eq!([shown("GPU-b", false, &unlike), shown("", false, &unlike)], [second, Some(Vec::new())]);
    assert_eq!([shown("1", false, &unlike), shown("MIG-7", true, &alike)], [None, None]);
}

#[test]
fn an_unsupported_sensor_is_absent_and_a_lost_gpu_a_failure() {
    let kind = |status| library::check(c"f", status).err().map(|error| error.kind);
    assert_eq!(
        [0, 3, 4, 15].map(kind),
        [None, Some(ErrorKind::Absent), Some(ErrorKind::Forbidden), Some(ErrorKind::System)]
    );
}
