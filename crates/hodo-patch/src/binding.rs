//! Foresees which function the loader would bind a reference to.

use crate::dynamic::Dynamic;

/// Where a library looks first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    ProgramFirst,
    /// `RTLD_DEEPBIND`.
    OwnFirst,
}

pub enum Binding {
    To(usize),
    /// Nothing that is loaded defines it.
    Undefined,
    /// It depends on the flags with which libraries were opened, and the loader does not tell them.
    Uncertain,
}

/// All objects in the order of loading, the program first.
pub struct Scope<'a> {
    pub objects: Vec<Dynamic<'a>>,
    /// So many came with the program. All look among these first, in their order.
    pub initial: usize,
}

impl<'a> Scope<'a> {
    /// `initial` is that of an earlier scope, or zero.
    pub fn new(objects: Vec<Dynamic<'a>>, initial: usize) -> Self {
        let mut scope = Self { objects, initial };
        if initial == 0 && !scope.objects.is_empty() {
            // Preloaded libraries come between the program and its own.
            scope.initial = scope.family(0).into_iter().max().unwrap_or(0) + 1;
        }
        scope
    }

    /// An object and all that it needs, breadth first.
    fn family(&self, object: usize) -> Vec<usize> {
        let (mut family, mut done) = (vec![object], 0);
        while let Some(&member) = family.get(done) {
            for name in self.objects[member].needed() {
                let library = self.objects.iter().position(|object| object.answers_to(name));
                family.extend(library.filter(|library| !family.contains(library)));
            }
            done += 1;
        }
        family
    }

    pub fn bind(&self, caller: usize, name: &[u8], version: Option<&[u8]>, order: Order) -> Binding {
        let function = |object: usize| self.objects[object].function(name, version);
        let own = || self.family(caller).into_iter().find_map(function);
        let first = (order == Order::OwnFirst && caller >= self.initial).then(own).flatten();
        if let Some(address) = first.or_else(|| (0..self.initial).find_map(function)) {
            return Binding::To(address);
        }
        match (self.initial..self.objects.len()).filter_map(function).count() {
            0 => Binding::Undefined,
            1 => own().map_or(Binding::Uncertain, Binding::To),
            _ => Binding::Uncertain,
        }
    }
}
