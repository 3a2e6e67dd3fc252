//! What a rank gives to a collective call: its send buffer, or with `MPI_IN_PLACE` what stands for that.
//!
//! Arguments that mean nothing on this rank are never read, since programs leave anything in them.

use super::call::Call;
use super::communicators::Members;
use super::rendezvous;
use super::requests::{self, Pending};
use super::table::{Counts, Form, Shape};
use super::traffic::{self, Collective, Pattern, members_for_details};

pub fn run(call: &Call<'_>, shape: Shape, form: Form) -> usize {
    let meets_all =
        matches!((shape, form), (Shape::Barrier, Form::Blocking)) && call.handle(0) == call.constants().comm_world;
    let entered = meets_all.then(rendezvous::barrier).flatten();
    call.run(|| {
        entered.into_iter().for_each(rendezvous::Entered::leave);
        let arguments = Arguments { call, communicator: call.last() - form as usize };
        let collective = arguments.describe(shape);
        if form == Form::Persistent {
            return requests::keep(call, Pending::Collective(Box::new(collective)));
        }
        collective.record(call.job);
        Some(())
    })
}

struct Arguments<'a> {
    call: &'a Call<'a>,
    /// Its place. A root comes just before it.
    communicator: usize,
}

impl Arguments<'_> {
    fn describe(&self, shape: Shape) -> Collective {
        let pattern = match shape {
            Shape::Barrier => Pattern::Barrier,
            Shape::Broadcast | Shape::Scatter(_) => Pattern::FromRoot,
            Shape::Gather(_) | Shape::Reduce => Pattern::ToRoot,
            _ => Pattern::AllToAll,
        };
        let root = matches!(pattern, Pattern::FromRoot | Pattern::ToRoot).then(|| self.root());
        let (bytes, members) = (self.given(shape), members_for_details(self.call, self.communicator));
        let size = members.as_ref().filter(|_| traffic::is_wanted(traffic::SNAPSHOTS | traffic::PATTERNS));
        let size = size.and_then(|members| self.size(shape, members, bytes?));
        Collective { pattern, root, bytes, size, members }
    }

    fn root(&self) -> i32 {
        self.call.int(self.communicator - 1)
    }

    fn members(&self) -> Option<std::sync::Arc<Members>> {
        Members::at(self.call, self.communicator)
    }

    fn is_root(&self) -> Option<bool> {
        let (members, root) = (self.members()?, self.root());
        Some(root == if members.is_inter { self.call.constants().root } else { members.rank as i32 })
    }

    fn given(&self, shape: Shape) -> Option<u64> {
        let call = self.call;
        match shape {
            Shape::Barrier => None,
            Shape::Broadcast | Shape::Scatter(_) if !self.is_root()? => Some(0),
            // Between two groups, the root's gives nothing.
            Shape::Gather(_) | Shape::Reduce if self.root() < 0 => Some(0),
            Shape::Broadcast => call.bytes(1),
            Shape::Scatter(counts) => self.pieces(counts, 1, self.members()?.peer_count()),
            Shape::Gather(_) | Shape::GatherAll(_) if !call.is_in_place(0) => call.bytes(1),
            Shape::Gather(Counts::Same) | Shape::GatherAll(Counts::Same) => call.bytes(4),
            Shape::Gather(_) | Shape::GatherAll(_) => {
                call.bytes_of(call.count_at(4, self.members()?.rank as usize)?, call.handle(6))
            }
            Shape::AllToAll(counts) => {
                let received = if counts == Counts::Same { 4 } else { 5 };
                self.pieces(counts, if call.is_in_place(0) { received } else { 1 }, self.members()?.peer_count())
            }
            Shape::ToNeighbours(counts) => {
                self.pieces(counts, 1, call.communicator(self.communicator)?.out_degree().ok()? as usize)
            }
            Shape::Reduce | Shape::ReduceAll => call.bytes(2),
            Shape::ReduceScatter(Counts::Same) => self.pieces(Counts::Same, 2, self.members()?.size as usize),
            Shape::ReduceScatter(_) => call.bytes_of(self.sum(2, self.members()?.size as usize)?, call.handle(3)),
        }
    }

    /// The bytes for so many ranks. Where the counts at this place vary, displacements lie before the datatypes.
    fn pieces(&self, counts: Counts, place: usize, ranks: usize) -> Option<u64> {
        let call = self.call;
        match counts {
            Counts::Same => call.bytes_of(call.count(place).checked_mul(ranks as u64)?, call.handle(place + 1)),
            Counts::Varying => call.bytes_of(self.sum(place, ranks)?, call.handle(place + 2)),
            Counts::Typed => (0..ranks).try_fold(0_u64, |sum, rank| {
                sum.checked_add(call.bytes_of(call.count_at(place, rank)?, call.handle_at(place + 2, rank)?)?)
            }),
        }
    }

    fn sum(&self, place: usize, ranks: usize) -> Option<u64> {
        (0..ranks).try_fold(0_u64, |sum, rank| sum.checked_add(self.call.count_at(place, rank)?))
    }

    /// Caliper leaves out what a root gives to itself, and takes one rank's share of what is scattered evenly.
    fn size(&self, shape: Shape, members: &Members, given: u64) -> Option<u64> {
        match shape {
            Shape::Gather(_) | Shape::Reduce if self.is_root()? => Some(0),
            Shape::Scatter(Counts::Same) => given.checked_div(members.peer_count() as u64),
            Shape::ReduceScatter(Counts::Same) => self.call.bytes(2),
            Shape::ReduceScatter(_) => {
                self.call.bytes_of(self.call.count_at(2, members.rank as usize)?, self.call.handle(3))
            }
            _ => Some(given),
        }
    }
}
