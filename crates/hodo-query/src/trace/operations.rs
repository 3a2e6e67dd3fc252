//! The work of GPUs.

use std::io;

use foldhash::HashMap;
use hodo_format::gpu::{Key, Kind, Logged};
use hodo_format::record::Place;

use super::stream::{Current, Stream};
use super::{Actor, Launch, Operation, Visitor};
use crate::profile::ROOT;
use crate::profile::gpu::{Gpu, operation_name};
use crate::{Error, Result};

/// Finds recorded names among the profile's. Demangling is slow, and ranks have the same kernels.
pub(super) struct Names<'a> {
    numbers: HashMap<&'a str, usize>,
    known: HashMap<(Kind, Vec<u8>), Option<usize>>,
}

impl<'a> Names<'a> {
    pub fn new(gpu: &'a Gpu) -> Self {
        Self { numbers: gpu.names.iter().map(String::as_str).zip(0..).collect(), known: HashMap::default() }
    }

    fn find(&mut self, kind: Kind, recorded: &[u8]) -> Option<usize> {
        let number = || self.numbers.get(&*operation_name(kind, recorded)).copied();
        *self.known.entry((kind, recorded.into())).or_insert_with(number)
    }
}

/// What the operations of one cell share, as indices in the profile.
#[derive(Clone, Copy)]
struct Alike {
    stream: usize,
    name: usize,
    /// The thread and the path.
    site: Option<(usize, usize)>,
}

impl<V: Visitor> Stream<'_, V> {
    pub(super) fn operations(&mut self, current: Current<'_>) -> Result<()> {
        let cells: Vec<_> = current.part.gpu.cells.iter().map(|(key, _)| self.alike(current, key)).collect();
        if cells.iter().all(Option::is_none) {
            return Ok(());
        }
        current.part.read_gpu_log(|key, logged| match cells[logged.cell as usize] {
            Some(alike) => self.operation(current, alike, key.kind, logged).map_err(Error::Write),
            None => Ok(()),
        })
    }

    /// Nothing if the cell is not chosen, or newer than the profile.
    fn alike(&mut self, Current { source, part, .. }: Current<'_>, key: &Key) -> Option<Alike> {
        let site = match key.site {
            Some(site) => {
                let thread = self.thread(source, source.process.1, part.threads[site.thread as usize].thread.tid)?;
                let place = Place::Inside { serial: source.name.serial, node: site.node };
                Some((thread, self.profile.sources.path(source.process, place)?))
            }
            None => {
                // Any thread may have launched it.
                part.threads
                    .iter()
                    .try_for_each(|it| self.thread(source, source.process.1, it.thread.tid).map(drop))?;
                None
            }
        };
        (self.scope.path)(site.map_or(ROOT, |(_, path)| path)).then_some(())?;
        let (writer, stream) = (&part.writer, part.gpu.streams[key.stream as usize]);
        let stream = self.profile.gpu.find_stream(&writer.host, writer.pid, stream)?;
        Some(Alike { stream, name: self.operation_names.find(key.kind, &part.gpu.names[key.name as usize])?, site })
    }

    fn operation(&mut self, current: Current<'_>, alike: Alike, kind: Kind, logged: Logged) -> io::Result<()> {
        let (Current { source, part, clock }, window) = (current, &self.scope.window);
        // The length is the vendor's, whatever the host's clock drifts by.
        let start_ns = clock.of_monotonic(logged.start_ns);
        let whole_ns = [start_ns, start_ns.saturating_add(logged.end_ns - logged.start_ns)];
        let (begin_ns, end_ns) = (whole_ns[0].max(*window.start()), whole_ns[1].min(*window.end()));
        if begin_ns > end_ns || (source.live && logged.start_ns > source.end_ns) {
            return Ok(());
        }
        let process = self.process(source, source.process.1, source.rank, part.writer.start_ns)?;
        let mut launch = None;
        if let Some((thread, path)) = alike.site {
            let (track, ns) =
                (self.track(process, Actor::Thread(thread))?, logged.launched.map(|it| clock.of_ticks(it)));
            launch = Some(Launch { track, path, ns });
        }
        let (track, is_clipped) = (self.track(process, Actor::Stream(alike.stream))?, [begin_ns, end_ns] != whole_ns);
        let (name, bytes) = (alike.name, Some(logged.bytes).filter(|&bytes| bytes > 0));
        self.visitor.operation(&Operation { track, kind, name, begin_ns, end_ns, is_clipped, bytes, launch })
    }
}
