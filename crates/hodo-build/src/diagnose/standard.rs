//! Which C++ standard a message asks for.

use super::place::quoted;

const YEARS: [(&str, &str); 11] = [
    ("11", "11"),
    ("14", "14"),
    ("17", "17"),
    ("20", "20"),
    ("23", "23"),
    ("26", "26"),
    ("0x", "11"),
    ("1z", "17"),
    ("2a", "20"),
    ("2b", "23"),
    ("2c", "26"),
];

/// GCC knows when each name came; Clang does not say.
const LIBRARY_NAMES: [(&str, &str); 4] = [
    ("14", "make_unique enable_if_t decay_t conditional_t remove_reference_t index_sequence exchange"),
    (
        "17",
        "optional nullopt variant any string_view filesystem byte clamp apply invoke invoke_result_t is_same_v void_t \
         scoped_lock shared_mutex from_chars to_chars reduce transform_reduce gcd lcm",
    ),
    (
        "20",
        "span ranges views format jthread numbers bit_cast source_location same_as integral floating_point latch \
         barrier atomic_ref midpoint lerp ssize erase_if remove_cvref_t popcount",
    ),
    ("23", "expected mdspan print println to_underlying unreachable flat_map stacktrace"),
];

/// The year in `C++17`, `-std=gnu++2a` or `ISO C++ 2011`.
pub fn named_in(text: &str) -> Option<&'static str> {
    text.split("++").skip(1).find_map(|rest| {
        let rest = rest.strip_prefix(" 20").unwrap_or(rest);
        YEARS.iter().find(|(spelling, _)| rest.starts_with(spelling)).map(|&(_, year)| year)
    })
}

/// The standard that brought the name with which `code` starts into `std`.
pub fn of_library_name(code: &str) -> Option<&'static str> {
    let name = code.split(|next: char| !next.is_alphanumeric() && next != '_').next()?;
    LIBRARY_NAMES.iter().find(|(_, names)| names.split(' ').any(|known| known == name)).map(|&(year, _)| year)
}

/// `Some` if the error is about the standard, with the year if that is known.
pub fn needed_by(message: &str) -> Option<Option<&'static str>> {
    const DEMANDS: [&str; 9] = [
        "only available with",
        "available only with",
        "-std=",
        " extension",
        "requires compiler and library support",
        "require",
        "or later",
        "or newer",
        "or higher",
    ];
    if message.starts_with("ISO C++17 does not allow") || message.starts_with("ISO C++17 forbids") {
        return Some(None);
    }
    if let Some(year) = named_in(message).filter(|_| DEMANDS.iter().any(|demand| message.contains(demand))) {
        return Some(Some(year));
    }
    let member = message.split_once("no member named ").and_then(|(_, rest)| quoted(rest));
    if member.is_some_and(|name| ["contains", "starts_with", "ends_with"].contains(&name)) && message.contains("std::")
    {
        return Some(Some("20"));
    }
    let name = quoted(message)?;
    if message.starts_with("no ") && message.contains("in namespace 'std'") {
        of_library_name(name).map(Some)
    } else if message.contains("is not a member of") || message.contains("has not been declared") {
        name.strip_prefix("std::").and_then(of_library_name).map(Some)
    } else {
        let is_keyword = ["concept", "requires", "consteval", "constinit", "co_await", "co_return"].contains(&name);
        (is_keyword && (message.starts_with("unknown type name") || message.contains("does not name a type")))
            .then_some(Some("20"))
    }
}
