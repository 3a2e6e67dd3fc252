//! The calls that `-finstrument-functions` adds to each function, inlined or not.

use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use hodo_patch::functions::Skip;
use hodo_patch::functions::live::{Table, undisturbed};
use hodo_patch::{Hook, Original};

use super::function::Function;
use super::handlers::push;
use super::jumps::with_position;
use super::local::{Local, State};
use super::stack::{Frame, Stack};

type Signature = unsafe extern "C-unwind" fn(function: usize, caller: usize);

static ENTER: Original<Signature> = Original::new();
static EXIT: Original<Signature> = Original::new();

// SAFETY: both take two addresses.
pub static HOOKS: [Hook; 2] = unsafe {
    [
        Hook::new(c"__cyg_profile_func_enter", &ENTER, enter_hook),
        Hook::new(c"__cyg_profile_func_exit", &EXIT, exit_hook),
    ]
};

static ADDRESSES: Table = Table::new();
static FUNCTIONS: [AtomicPtr<Function>; Table::CAPACITY] = [const { AtomicPtr::new(ptr::null_mut()) }; Table::CAPACITY];

pub fn watch(address: usize, function: &'static Function) -> Result<(), Skip> {
    FUNCTIONS[ADDRESSES.add(address).ok_or(Skip::NoRoom)?].store(ptr::from_ref(function).cast_mut(), Release);
    Ok(())
}

pub fn unwatch(address: usize) {
    ADDRESSES.find(address).into_iter().for_each(|number| FUNCTIONS[number].store(ptr::null_mut(), Release));
}

#[inline(always)]
fn watched(address: usize) -> Option<(&'static Function, &'static Local)> {
    // SAFETY: the pointer is null, or that of a function, which lives for ever.
    let function = unsafe { FUNCTIONS[ADDRESSES.find(address)?].load(Acquire).as_ref() }?;
    Some((function, Local::find()?))
}

with_position!(enter_hook(usize, usize), enter);
with_position!(exit_hook(usize, usize), exit);

/// A frame that the same hook made at the same position, and that a jump must have left.
#[inline(always)]
fn twin(stack: &Stack, position: usize, site: usize) -> Option<usize> {
    let mut inlined = stack.frames().take_while(|(_, frame)| frame.position == position);
    inlined.find(|(_, frame)| frame.site == site).map(|(depth, _)| depth)
}

unsafe extern "C-unwind" fn enter(address: usize, caller: usize, stack_pointer: usize, site: usize) {
    // SAFETY: the arguments are the program's.
    unsafe { ENTER.get()(address, caller) };
    let Some((function, local)) = watched(address).filter(|(function, _)| !function.is_throttled()) else { return };
    let position = stack_pointer + 1;
    let quick = |State { stack, recorder }: &mut State| {
        (stack.top().is_none_or(|frame| frame.position >= position) && twin(stack, position, site).is_none())
            .then_some(())?;
        stack.push(function, position, site, || recorder.enter(function.key()))
    };
    let general = |State { stack, .. }: &mut State| {
        stack.drop_below(stack_pointer);
        twin(stack, position, site).into_iter().for_each(|depth| stack.drop_to(depth));
        stack.excess += usize::from(!push(stack, function, position, site));
    };
    if local.quickly(position, quick).is_none() {
        undisturbed(|| local.generally(position, general).unwrap_or_else(|| local.postpone(function)));
    }
}

unsafe extern "C-unwind" fn exit(address: usize, caller: usize, stack_pointer: usize, _: usize) {
    if let Some((function, local)) = watched(address) {
        let is_its = |frame: &Frame| ptr::eq(frame.function, function);
        let quick = |State { stack, recorder }: &mut State| match stack.top() {
            Some(frame) if is_its(frame) && stack.excess == 0 => recorder.leave(frame.scope).map(|()| stack.pop()),
            _ => function.is_throttled().then_some(()),
        };
        let general = |State { stack, .. }: &mut State| {
            let open = stack.frames().find(|(_, frame)| is_its(frame)).map(|(depth, _)| depth);
            if stack.excess > 0 {
                stack.excess -= 1;
            } else if let Some(depth) = open {
                stack.drop_to(depth + 1);
                stack.pop();
                function.leave();
            }
        };
        if local.quickly(stack_pointer + 1, quick).is_none() {
            undisturbed(|| local.generally(stack_pointer + 1, general));
        }
    }
    // SAFETY: the arguments are the program's.
    unsafe { EXIT.get()(address, caller) }
}
