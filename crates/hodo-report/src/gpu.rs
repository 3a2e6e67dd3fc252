//! The selected work of GPUs, summed in the ways that views and findings need.

use std::collections::{BTreeMap, BTreeSet};

use hodo_format::adapters::{CUDA, ROCM};
use hodo_query::profile::gpu::{Device, Kind, Totals, Work};
use hodo_query::profile::{Path, Profile, ROOT};

use crate::Selection;
use crate::spread::{Spread, Spreading};
use crate::totals::heaviest;

/// The operations of one kind and name.
#[derive(Debug)]
pub struct Activity<'a> {
    pub kind: Kind,
    pub name: &'a str,
    pub totals: Totals,
    /// How their time differs between ranks.
    pub ranks: Option<Spread>,
    /// By the region that launched them; nothing stands for an unknown launch.
    pub regions: BTreeMap<Option<usize>, Totals>,
}

impl Activity<'_> {
    /// The region that launched most of it, by time.
    pub fn main_region(&self) -> Option<usize> {
        heaviest(&self.regions.iter().map(|(&region, totals)| (region, totals.seconds())).collect())?
    }
}

/// Whether it is a call of a vendor's runtime.
pub fn is_gpu_call(path: &Path) -> bool {
    path.is_from(&CUDA) || path.is_from(&ROCM)
}

/// The path, without the vendor's calls at its end.
pub fn launching_region(profile: &Profile, path: usize) -> usize {
    let mut outwards = hodo_query::profile::ancestry(path, |path| profile.paths[path].parent);
    outwards.find(|&path| !is_gpu_call(&profile.paths[path])).unwrap_or(ROOT)
}

pub fn sum<'a>(work: impl IntoIterator<Item = &'a Work>) -> Totals {
    work.into_iter().fold(Totals::default(), |mut sum, work| {
        sum.add(&work.totals);
        sum
    })
}

impl<'a> Selection<'a> {
    /// Each kind and name, the longest first.
    pub(crate) fn gpu_activities(&self) -> Vec<Activity<'a>> {
        let (profile, gpu) = (self.profile, &self.profile.gpu);
        let mut sorted = self.gpu_work.clone();
        sorted.sort_by_key(|work| (work.kind, work.name, gpu.device_of(work).rank));
        let activity = |alike: &[&Work]| {
            let (mut ranks, mut regions) = (Spreading::default(), BTreeMap::<_, Totals>::new());
            for own in alike.chunk_by(|a, b| gpu.device_of(a).rank == gpu.device_of(b).rank) {
                if let Some(place) = self.place_of(gpu.device_of(own[0]).rank) {
                    ranks.add(place, sum(own.iter().copied()).seconds());
                }
            }
            for work in alike {
                regions.entry(work.launch.map(|it| launching_region(profile, it.path))).or_default().add(&work.totals);
            }
            let (kind, name, totals) = (alike[0].kind, &*gpu.names[alike[0].name], sum(alike.iter().copied()));
            Activity { kind, name, totals, ranks: ranks.finish(&self.ranks), regions }
        };
        let mut all: Vec<_> = sorted.chunk_by(|a, b| (a.kind, a.name) == (b.kind, b.name)).map(activity).collect();
        all.sort_by_key(|activity| std::cmp::Reverse(activity.totals.total_ns));
        all
    }

    /// The devices that did some of the work, with their numbers, in the order of ranks.
    pub(crate) fn gpu_devices(&self) -> Vec<(usize, &'a Device)> {
        let gpu = &self.profile.gpu;
        let used: BTreeSet<_> = self.gpu_work.iter().map(|work| gpu.streams[work.stream].device).collect();
        let mut devices: Vec<_> = used.into_iter().map(|number| (number, &gpu.devices[number])).collect();
        devices.sort_by_key(|(_, device)| (device.rank, device.pid, device.vendor, device.index));
        devices
    }

    /// The work by device, and there by stream.
    pub(crate) fn gpu_streams(&self) -> BTreeMap<usize, BTreeMap<Option<u64>, Totals>> {
        let mut devices = BTreeMap::<_, BTreeMap<_, Totals>>::new();
        for work in &self.gpu_work {
            let stream = self.profile.gpu.streams[work.stream];
            devices.entry(stream.device).or_default().entry(stream.id).or_default().add(&work.totals);
        }
        devices
    }

    /// Whether its devices did other work too. Their busy time cannot be divided.
    pub(crate) fn omits_gpu_work(&self) -> bool {
        let (gpu, devices) = (&self.profile.gpu, self.gpu_streams());
        gpu.work.iter().filter(|work| devices.contains_key(&gpu.streams[work.stream].device)).count()
            > self.gpu_work.len()
    }
}
