//! Whom a communicator reaches.
#![allow(unsafe_code)]

use crate::{Communicator, Error, Handle, Library};

/// Some processes in an order. It outlives its communicator, and dropping it frees nothing.
pub struct Group {
    library: &'static Library,
    handle: Handle,
    /// How many they are.
    pub size: u32,
}

impl Communicator {
    /// Whether it joins two groups.
    pub fn is_inter(&self) -> Result<bool, Error> {
        let mut flag = 0;
        // SAFETY: the handle is valid.
        unsafe { self.library()?.comm_test_inter(self.handle(), &mut flag) }.map(|()| flag != 0)
    }

    /// Those that its destinations and sources name: the other group, if it joins two.
    pub fn peers(&self) -> Result<Group, Error> {
        let (library, mut handle, mut size) = (self.library()?, 0, 0);
        // SAFETY: the handle is valid, and of the kind that each function takes.
        unsafe {
            if self.is_inter()? {
                library.comm_remote_size(self.handle(), &mut size)?;
                library.comm_remote_group(self.handle(), &mut handle)?;
            } else {
                library.comm_size(self.handle(), &mut size)?;
                library.comm_group(self.handle(), &mut handle)?;
            }
        }
        Ok(Group { library, handle, size: size as u32 })
    }

    /// To how many neighbours this process sends in a neighbourhood collective.
    pub fn out_degree(&self) -> Result<u32, Error> {
        let (library, handle, mut topology, mut count) = (self.library()?, self.handle(), 0, 0);
        // SAFETY: the handle is valid, and has the topology that each function takes.
        unsafe {
            library.topo_test(handle, &mut topology)?;
            if topology == library.constants.cart {
                library.cart_dimensions(handle, &mut count)?;
                count *= 2;
            } else if topology == library.constants.graph {
                library.graph_degree(handle, self.rank()? as i32, &mut count)?;
            } else if topology == library.constants.dist_graph {
                library.dist_graph_degrees(handle, &mut 0, &mut count, &mut 0)?;
            }
        }
        Ok(count as u32)
    }
}

impl Group {
    /// The rank that its member has in the other group, if it is in both.
    pub fn translate(&self, rank: u32, other: &Self) -> Option<u32> {
        (rank < self.size && self.library.is_active()).then_some(())?;
        let mut result = -1;
        // SAFETY: both handles are valid, and the rank is one of this group's.
        unsafe { self.library.translate(self.handle, 1, &(rank as i32), other.handle, &mut result) }.ok()?;
        result.try_into().ok()
    }

    /// Gives it back to MPI.
    pub fn free(mut self) {
        if self.library.is_active() {
            // SAFETY: nobody else has this reference to the group.
            _ = unsafe { self.library.group_free(&mut self.handle) };
        }
    }
}
