//! `COUNTER[:device=N][:instance=M]`.

use hodo_text::printable;

use crate::{Error, ErrorKind, Result};

pub struct Name<'a> {
    pub counter: &'a str,
    pub qualifiers: &'a str,
}

impl<'a> Name<'a> {
    pub fn split(name: &'a str) -> Self {
        let (counter, qualifiers) = name.split_at(name.find(':').unwrap_or(name.len()));
        Self { counter, qualifiers }
    }
}

/// The device, which is 0 unless it is named, and the instance.
pub fn parse(qualifiers: &str) -> Result<(u32, Option<usize>)> {
    let (mut device, mut instance) = (None, None);
    for qualifier in qualifiers.split(':').skip(1) {
        let (key, value) = qualifier.split_once('=').unwrap_or_default();
        match (&*key.to_ascii_lowercase(), value.parse::<u32>()) {
            ("device", Ok(number)) if device.is_none() => device = Some(number),
            ("instance", Ok(number)) if instance.is_none() => instance = Some(number as usize),
            _ => {
                let error = Error::new(ErrorKind::Unknown, format!("`:{}` does not fit here", printable(qualifier)));
                return Err(error.cured_by("rocm takes `:device=N` and `:instance=M`, each once"));
            }
        }
    }
    Ok((device.unwrap_or(0), instance))
}

#[cfg(test)]
mod tests {
    #[test]
    fn qualifiers_come_in_any_order_and_case_but_once() {
        assert_eq!(super::parse(""), Ok((0, None)));
        assert_eq!(super::parse(":Instance=3:DEVICE=1"), Ok((1, Some(3))));
        for bad in [":", ":device", ":device=", ":device=-1", ":device=0:device=1", ":stat=sum"] {
            assert!(super::parse(bad).unwrap_err().cause.ends_with("does not fit here"), "{bad}");
        }
    }
}
