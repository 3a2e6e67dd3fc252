//! Panics through hooked functions.

use std::hint::black_box;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

static DROPPED: AtomicU32 = AtomicU32::new(0);

struct Guard;

impl Drop for Guard {
    fn drop(&mut self) {
        DROPPED.fetch_add(1, Relaxed);
    }
}

#[inline(never)]
fn t_inner(number: u64) -> (u64, f64) {
    if number % 2 == 1 {
        std::panic::resume_unwind(Box::new(number));
    }
    (number + 1, number as f64)
}

#[inline(never)]
fn t_outer(number: u64) -> (u64, f64) {
    let _guard = Guard;
    black_box(t_inner(number))
}

fn main() {
    for number in 0..10 {
        let result = std::panic::catch_unwind(|| t_outer(black_box(number)));
        assert_eq!(result.ok(), (number % 2 == 0).then_some((number + 1, number as f64)));
    }
    assert_eq!(DROPPED.load(Relaxed), 10);
}
