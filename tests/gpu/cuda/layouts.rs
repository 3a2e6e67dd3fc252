//! Every number and offset that the adapter relies on, asserted against each release's headers.

#[path = "../../../crates/hodo-runtime/src/adapters/cuda/abi.rs"]
mod abi;

use std::mem::offset_of;

use super::double::{RELEASES, source};
use crate::support::{Sandbox, succeed, vendor};

// What these leave out of `abi` is dead code, which the lints refuse.
macro_rules! constants {
    ($($name:ident)+) => { vec![$(format!("{} == {}", stringify!($name), abi::$name)),+] };
}

macro_rules! fields {
    ($ours:ident is $theirs:literal: $($path:ident $(.$inner:ident)? = $field:literal),+) => { vec![$(format!(
        "offsetof({0}, {1}) == {2} && sizeof((({0} *)0)->{1}) == {3}",
        $theirs,
        $field,
        offset_of!(abi::$ours, $path $(.$inner)?),
        size_of_field(|it: &abi::$ours| &it.$path $(.$inner)?),
    )),+] };
}

fn size_of_field<S, F>(_: fn(&S) -> &F) -> usize {
    size_of::<F>()
}

fn facts(release: u32) -> Vec<String> {
    let mut facts = vec![
        constants! {
            CUPTI_SUCCESS CUPTI_ERROR_MAX_LIMIT_REACHED CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED CUPTI_API_ENTER
            CUPTI_CB_DOMAIN_DRIVER_API CUPTI_CB_DOMAIN_RUNTIME_API CUPTI_ACTIVITY_FLAG_NONE
            CUPTI_ACTIVITY_FLAG_FLUSH_FORCED CUPTI_ACTIVITY_KIND_MEMCPY CUPTI_ACTIVITY_KIND_MEMSET
            CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL CUPTI_ACTIVITY_KIND_MEMCPY2 CUPTI_ACTIVITY_MEMCPY_KIND_HTOD
            CUPTI_ACTIVITY_MEMCPY_KIND_DTOH CUPTI_ACTIVITY_MEMCPY_KIND_HTOA CUPTI_ACTIVITY_MEMCPY_KIND_ATOH
            CUPTI_ACTIVITY_MEMCPY_KIND_ATOA CUPTI_ACTIVITY_MEMCPY_KIND_ATOD CUPTI_ACTIVITY_MEMCPY_KIND_DTOA
            CUPTI_ACTIVITY_MEMCPY_KIND_DTOD CUPTI_ACTIVITY_MEMCPY_KIND_HTOH CUPTI_ACTIVITY_MEMCPY_KIND_PTOP
        },
        ["DRIVER", "RUNTIME"].map(|domain| format!("CUPTI_{domain}_TRACE_CBID_SIZE <= {}", abi::CALLBACK_IDS)).into(),
        fields!(Call is "CUpti_CallbackData":
            site = "callbackSite", function = "functionName", result = "functionReturnValue",
            correlation = "correlationId"),
        fields!(Kernel is "Kernel":
            start = "start", end = "end", device = "deviceId", stream = "streamId", correlation = "correlationId",
            name = "name"),
        fields!(Transfer is "Copy":
            direction = "copyKind", bytes = "bytes", start = "start", end = "end", device = "deviceId",
            stream = "streamId", correlation = "correlationId"),
        fields!(Transfer is "Fill":
            bytes = "bytes", start = "start", end = "end", device = "deviceId", stream = "streamId",
            correlation = "correlationId"),
        fields!(PeerCopy is "PeerCopy":
            transfer.bytes = "bytes", transfer.start = "start", transfer.end = "end", transfer.device = "deviceId",
            transfer.stream = "streamId", correlation = "correlationId"),
    ];
    if release == 11 {
        facts.push(vec![format!("CUPTI_CB_DOMAIN_SIZE <= {}", abi::CUPTI_CB_DOMAIN_STATE)]);
    } else {
        facts.push(constants!(CUPTI_CB_DOMAIN_STATE CUPTI_CBID_STATE_FATAL_ERROR));
        facts.push(fields!(Notice is "CUpti_StateData":
            result = "notification.result", message = "notification.message"));
    }
    facts.concat()
}

#[test]
fn the_adapters_layouts_are_those_of_each_release() {
    let sandbox = Sandbox::new();
    for release in RELEASES {
        let assertions: String = facts(release).iter().map(|fact| format!("_Static_assert({fact}, \"\");\n")).collect();
        let file = sandbox.write("layouts.c", format!("#include <stddef.h>\n{assertions}"));
        let mut cc = sandbox.command("cc");
        cc.args(["-fsyntax-only", "-isystem"]).arg(vendor(&format!("cuda-{release}/include")));
        succeed(cc.arg("-include").arg(source("records.h")).arg(file));
    }
}
