//! Tells a [`Follower`] of a thread's begins and ends.
//!
//! A followed thread's generation has the bit [`FOLLOWED`], so it never takes the quick path, which so needs no test.

use std::sync::Arc;

use super::Thread;
use crate::{Attribute, Shield, process};

pub(super) const FOLLOWED: u64 = 1 << 63;

/// Hears of each begin. It runs inside the recorder, and must not call it.
pub trait Follower: Send + Sync {
    /// Returns what to do at the end, if anything. That is done even if the follower has gone by then.
    fn begin(&self, attribute: &'static Attribute, value: &[u8], warn: &mut dyn FnMut(String)) -> Option<Ending>;
}

/// A function, and what it gets.
pub type Ending = (fn(&'static Attribute, [u64; 2]), [u64; 2]);

pub(super) struct Following {
    follower: Option<Arc<dyn Follower>>,
    /// A begin that owes nothing is listed only if its end could be taken for another's.
    open: Vec<(u32, Option<Ending>)>,
}

impl Thread {
    pub(super) fn take_up(&mut self, follower: Option<Arc<dyn Follower>>) {
        let open = self.following.take().map(|following| following.open).unwrap_or_default();
        self.following = (follower.is_some() || !open.is_empty()).then(|| Box::new(Following { follower, open }));
    }

    pub(super) fn unfollowed<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let was_quiet = std::mem::replace(&mut self.is_quiet, true);
        let result = work(self);
        self.is_quiet = was_quiet;
        result
    }

    #[cold]
    pub(super) fn tell_begin(&mut self, attribute: u32, value: &[u8]) -> Option<()> {
        let Following { follower, open } = self.following.as_deref_mut().filter(|_| !self.is_quiet)?;
        let (known, _shield) = (Attribute::get(attribute)?, Shield::raise());
        let ending = follower.as_ref().and_then(|it| it.begin(known, value, &mut |text| process::lock().warn(text)));
        (ending.is_some() || open.iter().any(|&(id, _)| id == attribute)).then(|| open.push((attribute, ending)))
    }

    #[cold]
    pub(super) fn tell_end(&mut self, attribute: u32) -> Option<()> {
        let Following { follower, open } = self.following.as_deref_mut()?;
        let (_, ending) = open.remove(open.iter().rposition(|&(id, _)| id == attribute)?);
        if follower.is_none() && open.is_empty() {
            (self.following, self.generation) = (None, self.generation & !FOLLOWED);
        }
        let ((end, note), _shield) = (ending?, Shield::raise());
        end(Attribute::get(attribute)?, note);
        Some(())
    }
}
