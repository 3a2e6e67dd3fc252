//! Watches the GPUs' sensors, on a thread of its own: starting a vendor's library can take seconds.

use std::env;
use std::fs;
use std::os::unix::net::UnixDatagram;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use hodo_counters::Sysroot;
use hodo_counters::gpus::watch::{Gpus, VISIBILITY, Wanted};
use hodo_format::record::Record;
use hodo_record::clock::thread_cpu_ns;
use rustix::fs::{Access, access};

use crate::meeting::claim_on_host;
use crate::usage::interval_ns;

/// A program that ends sooner is not kept waiting for a library's start, unless the user has asked for GPUs.
const GRACE: Duration = Duration::from_millis(20);
const LONGEST_WAIT: Duration = Duration::from_secs(5);

enum Order {
    /// The program has started. Carries the id of its run, and how many counters its part has.
    Begin(String, u32),
    End,
}

pub struct Sensors {
    orders: Sender<Order>,
    /// Each batch of records, with the CPU time that the thread has taken so far.
    batches: Receiver<(Vec<Record>, u64)>,
    pub cpu_ns: u64,
}

impl Sensors {
    /// Nothing on a machine without GPUs. The thread must be made before the events that it would inherit.
    pub fn prepare(wanted: &Wanted) -> Option<Self> {
        let (root, wanted) = (Sysroot::from_environment(), wanted.clone());
        if !wanted.is_promising(&root) {
            return None;
        }
        let ((orders, their_orders), (their_batches, batches)) = (channel(), channel());
        let work =
            move || watch(&root, &wanted, &their_orders, |records| _ = their_batches.send((records, thread_cpu_ns())));
        std::thread::Builder::new().name("hodo-sensors".into()).spawn(work).ok()?;
        Some(Self { orders, batches, cpu_ns: 0 })
    }

    /// Only now may a library open descriptors, which the program would have inherited.
    pub fn begin(&self, run: &str, earlier: &[Record]) {
        let counters = earlier.iter().filter(|record| matches!(record, Record::Counter(_))).count();
        _ = self.orders.send(Order::Begin(run.into(), counters as u32));
    }

    /// What has been read since the previous call.
    pub fn take(&mut self) -> Vec<Record> {
        self.batches.try_iter().inspect(|&(_, cpu_ns)| self.cpu_ns = cpu_ns).flat_map(|(records, _)| records).collect()
    }

    /// The rest, with a last reading.
    pub fn finish(&mut self) -> Vec<Record> {
        _ = self.orders.send(Order::End);
        let mut all = Vec::new();
        loop {
            match self.batches.recv_timeout(LONGEST_WAIT) {
                Ok((records, cpu_ns)) => {
                    all.extend(records);
                    self.cpu_ns = cpu_ns;
                }
                Err(RecvTimeoutError::Disconnected) => return all,
                Err(RecvTimeoutError::Timeout) => break,
            }
        }
        all.push(Record::Warning("the GPUs' timelines end early: the driver did not answer".into()));
        all
    }
}

fn watch(root: &Sysroot, wanted: &Wanted, orders: &Receiver<Order>, send: impl Fn(Vec<Record>)) {
    let Ok(Order::Begin(run, first_counter)) = orders.recv() else { return };
    let goes_on_after = |pause| matches!(orders.recv_timeout(pause), Err(RecvTimeoutError::Timeout));
    if wanted.gpus == Gpus::Visible && !goes_on_after(GRACE) {
        return;
    }
    // Of a host's ranks, one watches each GPU; and of those that see the same GPUs, only one starts the libraries.
    let mut claims: Vec<UnixDatagram> = Vec::new();
    let mut claim = |what: &str| claim_on_host(&run, what).map(|claim| claims.extend(claim)).is_some();
    if !claim(&view(root, wanted)) {
        return;
    }
    let (mut watch, records) = wanted.start(root, first_counter, &mut claim);
    send(records);
    let (start, mut cost_ns, mut goes_on) = (Instant::now(), 0, !watch.is_empty());
    while goes_on {
        goes_on = goes_on_after(Duration::from_nanos(interval_ns(start.elapsed().as_nanos() as u64, cost_ns)));
        let before_ns = thread_cpu_ns();
        send(watch.read());
        cost_ns = thread_cpu_ns() - before_ns;
    }
}

/// All that decides which GPUs this process would watch. A job's cgroup shows in which devices it may open.
fn view(root: &Sysroot, wanted: &Wanted) -> String {
    let entries = ["dev", "dev/dri"].into_iter().flat_map(|directory| fs::read_dir(root.join(directory))).flatten();
    let is_gpu = |name: &[u8]| name.starts_with(b"nvidia") || name.starts_with(b"renderD");
    let files =
        entries.flatten().filter(|entry| is_gpu(entry.file_name().as_encoded_bytes())).map(|entry| entry.path());
    let open: Vec<_> = files.filter(|file| access(file, Access::READ_OK).is_ok()).collect();
    format!("{wanted:?} {:?} {open:?}", VISIBILITY.map(env::var_os))
}
