//! What the entry and the return of a patched function mean.

use std::ops::Range;
use std::sync::OnceLock;

use hodo_patch::functions::live::{self, DECLINED, GO_ON, Handler, Observer, Table, stubs};

use super::function::Function;
use super::local::{self, Local, State};
use super::stack::{MOST_DEPTH, Stack};

static OWN_MODULE: OnceLock<Range<usize>> = OnceLock::new();

pub fn prepare() {
    OWN_MODULE.get_or_init(live::own_module);
}

fn is_own(address: usize) -> bool {
    OWN_MODULE.get().is_some_and(|module| module.contains(&address))
}

pub fn is_part_of_program() -> bool {
    // SAFETY: takes no pointer.
    is_own(unsafe { libc::getauxval(libc::AT_PHDR) } as usize)
}

pub fn observer() -> Observer {
    let [enter_quickly, leave_quickly]: [Handler; 2] = match local::is_at_fixed_distance() {
        true => [enter_quickly::<true>, leave_quickly::<true>],
        false => [enter_quickly::<false>, leave_quickly::<false>],
    };
    Observer { enter: [enter_quickly, enter], leave: [leave_quickly, leave] }
}

/// Counts what signal handlers have left.
pub fn finish() {
    if OWN_MODULE.get().is_some() {
        local::muted(Function::count_postponed);
    }
}

#[inline(always)]
fn local<const FIXED: bool>() -> Option<&'static Local> {
    // SAFETY: `observer` has checked.
    if FIXED { Some(unsafe { Local::at_fixed_distance() }) } else { Local::find() }
}

/// Tail calls nest, as in the source, until one leads back to this earlier link of their chain.
#[inline(always)]
fn earlier_link(stack: &Stack, function: &Function, position: usize) -> Option<usize> {
    let mut chain = stack.frames().take_while(|(_, frame)| frame.position == position);
    chain.find(|(_, frame)| std::ptr::eq(frame.function, function)).map(|(depth, _)| depth)
}

unsafe extern "C-unwind" fn enter_quickly<const FIXED: bool>(
    key: usize,
    position: usize,
    return_address: usize,
) -> usize {
    // SAFETY: the key is the context that the function was patched with.
    let function = unsafe { Function::with_key(key) };
    let Some(local) = local::<FIXED>().filter(|_| !function.is_throttled()) else { return GO_ON };
    let answer = local.quickly(
        position,
        #[inline(always)]
        |State { stack, recorder }| {
            let above = stack.top().map_or(usize::MAX, |frame| frame.position);
            let answer = if stubs::contain(return_address) {
                (above == position && earlier_link(stack, function, position).is_none()).then_some(GO_ON)?
            } else {
                stubs::find(return_address).filter(|_| above > position)?
            };
            stack.push(
                function,
                position,
                0,
                #[inline(always)]
                || recorder.enter(key),
            )?;
            Some(answer)
        },
    );
    answer.unwrap_or(DECLINED)
}

unsafe extern "C-unwind" fn leave_quickly<const FIXED: bool>(_: usize, position: usize, _: usize) -> usize {
    let Some(local) = local::<FIXED>() else { return GO_ON };
    let answer = local.quickly(
        position,
        #[inline(always)]
        |State { stack, recorder }| {
            let mut frame = stack.top().filter(|frame| frame.position == position)?;
            loop {
                recorder.leave(frame.scope)?;
                stack.pop();
                let Some(link) = stack.top().filter(|frame| frame.position == position) else { return Some(GO_ON) };
                frame = link;
            }
        },
    );
    answer.unwrap_or(DECLINED)
}

unsafe extern "C-unwind" fn enter(key: usize, position: usize, return_address: usize) -> usize {
    // SAFETY: the key is the context that the function was patched with.
    let function = unsafe { Function::with_key(key) };
    let is_tail_call = stubs::contain(return_address);
    // hodo's heap makes such calls while it is locked.
    let is_own_call = function.is_in_c_library && !is_tail_call && is_own(return_address);
    let Some(local) = Local::find().filter(|_| !is_own_call) else { return GO_ON };
    let answer = local.generally(position, |State { stack, .. }| {
        stack.drop_below(position - usize::from(is_tail_call));
        earlier_link(stack, function, position).into_iter().for_each(|depth| stack.drop_to(depth));
        let Some(answer) = (if is_tail_call { Some(GO_ON) } else { stubs::add(return_address) }) else {
            let most = Table::CAPACITY;
            hodo_record::warn(format!(
                "functions were called from over {most} places; the further calls are counted but not timed"
            ));
            function.count_untimed();
            return GO_ON;
        };
        if push(stack, function, position, 0) { answer } else { GO_ON }
    });
    answer.unwrap_or_else(|| {
        local.postpone(function);
        GO_ON
    })
}

/// Counts the call, and returns whether it got a frame.
pub fn push(stack: &mut Stack, function: &'static Function, position: usize, site: usize) -> bool {
    let has_room = stack.push(function, position, site, || Some(function.enter())).is_some();
    if !has_room {
        warn_once!("functions nest deeper than {MOST_DEPTH}; the deeper calls are counted but not timed");
        function.count_untimed();
    }
    has_room
}

unsafe extern "C-unwind" fn leave(_: usize, position: usize, _: usize) -> usize {
    let Some(local) = Local::find() else { return GO_ON };
    local.generally(position, |State { stack, .. }| {
        // A coroutine's visits may have ended when it yielded.
        let Some((depth, _)) = stack.frames().find(|(_, frame)| frame.position == position) else { return };
        stack.drop_to(depth + 1);
        while let Some(&frame) = stack.top().filter(|frame| frame.position == position) {
            stack.pop();
            frame.function.leave();
        }
    });
    GO_ON
}
