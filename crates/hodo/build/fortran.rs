//! What Fortran needs of PAPI: the spellings of its subroutines, and the constants of its C headers.

/// The other names of a subroutine. Compilers add one or two underscores, or use capitals.
pub fn spellings(name: &str) -> Vec<String> {
    let Some(rest) = name.strip_prefix("papif_") else { return Vec::new() };
    // PAPI exports these in mixed case.
    let mixed = ["num_hwctrs", "num_cmp_hwctrs", "unlock"].contains(&rest).then(|| format!("PAPIF_{rest}"));
    [format!("{name}_"), format!("{name}__"), name.to_uppercase()].into_iter().chain(mixed).collect()
}

type Constants<'a> = Vec<(&'a str, i32)>;

/// The value of numbers and known names joined by `|`. Nothing for any other expression.
fn evaluate(expression: &str, known: &Constants) -> Option<i32> {
    let term = |term: &str| match term.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok().map(u32::cast_signed),
        None => term.parse().ok().or_else(|| Some(known.iter().find(|(name, _)| *name == term)?.1)),
    };
    expression
        .replace("(int)", "")
        .replace(['(', ')', ' ', '\n'], "")
        .split('|')
        .try_fold(0, |all, text| Some(all | term(text)?))
}

/// The enumerators and macros that are whole numbers.
fn constants(header: &str) -> Constants<'_> {
    let mut known = Constants::new();
    for list in header.split("enum {").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)) {
        let mut next = 0;
        for item in list.split(',') {
            let (name, given) = item.split_once('=').unwrap_or((item, ""));
            let value = evaluate(given, &known).unwrap_or(next);
            known.push((name.trim(), value));
            next = value + 1;
        }
    }
    for (name, expression) in header.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' ')) {
        known.extend(evaluate(expression, &known).map(|value| (name, value)));
    }
    known.retain(|(name, _)| name.starts_with("PAPI") && !name.ends_with("_idx"));
    known
}

/// The names and texts of the Fortran headers. Each is valid in fixed and in free form.
pub fn headers(c_header: &str) -> [(&'static str, String); 3] {
    const TITLE: &str = "PAPI's constants for Fortran, as hodo offers them. See papi.h.";
    let (mut macros, mut parameters) = (format!("/* {TITLE} */\n"), format!("! {TITLE}\n"));
    for (name, value) in constants(c_header) {
        // Fortran has no literal for the lowest integer.
        let value = if value == i32::MIN { "(-2147483647-1)".into() } else { value.to_string() };
        macros += &format!("#define {name} {value}\n");
        parameters += &format!("      INTEGER {name}\n      PARAMETER ({name}={value})\n");
    }
    [("fpapi.h", macros), ("f77papi.h", parameters.clone()), ("f90papi.h", parameters)]
}
