//! What processes, threads and streams are called, and their numbers.

use foldhash::HashSet;
use hodo_query::profile::Profile;
use hodo_query::trace::Process;

/// Linux hands out no number from here on.
const FIRST_INVENTED: u32 = 1 << 22;

/// Perfetto knows a process or thread by its number alone, but hosts have the same numbers, and `exec` keeps them.
#[derive(Default)]
pub struct Ids {
    taken: HashSet<u32>,
    invented: u32,
}

impl Ids {
    /// The number itself the first time, and then one that nothing has.
    pub fn claim(&mut self, real: u32) -> u32 {
        if (1..FIRST_INVENTED).contains(&real) && self.taken.insert(real) {
            return real;
        }
        self.invented += 1;
        FIRST_INVENTED + self.invented
    }
}

/// Ranks are padded, so that they sort by name too.
pub fn process(profile: &Profile, Process { host, pid, name, rank }: &Process, id: u32) -> String {
    let width = profile.ranks.last().map_or(0, |last| last.number.to_string().len());
    let name = rank.map_or_else(|| name.clone(), |rank| format!("rank {rank:0width$}: {name}"));
    let name = if rank.is_some() || *host != profile.run.host { format!("{name} on {host}") } else { name };
    with_real(&name, *pid, id)
}

pub fn with_real(name: &str, real: u32, id: u32) -> String {
    if id == real { name.into() } else { format!("{name} ({real})") }
}

pub fn stream(profile: &Profile, stream: usize) -> String {
    let stream = profile.gpu.streams[stream];
    let device = &profile.gpu.devices[stream.device];
    let name = stream.id.map_or("further streams".into(), |id| format!("stream {id}"));
    let model = if device.name.is_empty() { String::new() } else { format!(" ({})", device.name) };
    format!("GPU {} {name}{model}", device.index)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_given_once() {
        let mut ids = Ids::default();
        let given = [7, 8, 7, 0, FIRST_INVENTED + 1].map(|real| ids.claim(real));
        assert_eq!(given, [7, 8, FIRST_INVENTED + 1, FIRST_INVENTED + 2, FIRST_INVENTED + 3]);
    }
}
