//! Merging over ranks, with threads for ranks.

use std::collections::BTreeMap;
use std::io;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use hodo_query::{Error, Post, Query, Ranks, Report, Result};

use crate::support::{VISITS, push_visits, report, spec};

/// As in MPI, a sender may have to wait for its receiver.
#[derive(Default)]
struct Wires {
    to: BTreeMap<u32, SyncSender<Vec<u8>>>,
    from: BTreeMap<u32, Receiver<Vec<u8>>>,
}

impl Post for Wires {
    fn send(&self, to: u32, message: &[u8]) -> io::Result<()> {
        self.to[&to].send(message.into()).map_err(io::Error::other)
    }

    fn receive(&self, from: u32) -> io::Result<Vec<u8>> {
        self.from[&from].recv().map_err(io::Error::other)
    }
}

fn on_ranks<R: Send>(size: u32, work: impl Fn(&Ranks) -> R + Sync) -> Vec<R> {
    let mut all: Vec<Wires> = (0..size).map(|_| Wires::default()).collect();
    for (from, to) in (0..size).flat_map(|from| (0..size).map(move |to| (from, to))) {
        let (sender, receiver) = sync_channel(0);
        all[from as usize].to.insert(to, sender);
        all[to as usize].from.insert(from, receiver);
    }
    std::thread::scope(|scope| {
        let work = &work;
        let start = |(rank, wires)| scope.spawn(move || work(&Ranks::new(rank, size, wires)));
        let threads: Vec<_> = (0..).zip(all).map(start).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

fn gathered(ranks: &Ranks, query: &str, feed: impl FnOnce(&mut Query<'_>) -> Result<()>) -> Result<String> {
    let mut text = Vec::new();
    let mut report = Report::among(ranks, &spec(query), &mut text);
    let fed = feed(report.query());
    report.query().gather(ranks, fed)?;
    report.finish()?;
    Ok(String::from_utf8(text).unwrap())
}

/// Rank 1 has no rows, and the others have different ones.
fn feed(query: &mut Query<'_>, rank: u32) -> Result<()> {
    if rank == 1 { Ok(()) } else { push_visits(query, &VISITS[rank as usize % 4..]) }
}

#[test]
fn any_number_of_ranks_gives_what_one_process_does() {
    for query in [
        "select path, count(), avg(time), inclusive_sum(calls), any(rank), percent_total(time) group by path format json",
        "select * where time>1 format expand",
        "select path, time, rank order by rank desc format table",
    ] {
        for size in [1, 2, 3, 7, 8, 13] {
            let texts = on_ranks(size, |ranks| gathered(ranks, query, |query| feed(query, ranks.rank())).unwrap());
            assert_eq!(texts[0], report(query, |query| (0..size).try_for_each(|rank| feed(query, rank))).unwrap());
        }
    }
}

#[test]
fn a_failure_reaches_the_root_and_holds_nobody_up() {
    // Enough rows for several pieces, which must be drained too.
    let path = "x".repeat(1 << 10);
    let rows: Vec<_> = (0..1100).map(|number| format!("{path}{number}")).collect();
    let rows: Vec<_> = rows.iter().map(|path| (path.as_str(), 0, 1.0, 1)).collect();
    for failing in [&[][..], &[0], &[2], &[3, 4]] {
        let outcomes = on_ranks(5, |ranks| {
            gathered(ranks, "select calls format expand", |query| match ranks.rank() {
                rank if failing.contains(&rank) => Err(Error::Usage(rank.to_string())),
                rank => push_visits(query, if rank == 3 { &rows } else { &[] }),
            })
        });
        let root = outcomes[0].as_ref().map(|text| text.lines().count()).map_err(Error::to_string);
        assert_eq!(root, failing.first().map_or(Ok(rows.len()), |rank| Err(rank.to_string())));
        assert!(outcomes[1..].iter().all(Result::is_ok));
    }
}

#[test]
fn bytes_go_up_in_order_and_down_to_all() {
    let work =
        |ranks: &Ranks| ranks.broadcast(ranks.combine(vec![ranks.rank() as u8], |ours, more| ours.extend(more))?);
    assert!(on_ranks(11, work).into_iter().all(|bytes| bytes.unwrap() == Vec::from_iter(0..11)));
}
