//! The findings, at the top of the summary.

use std::io;

use super::page::{ALERT, FAINT, PLAIN, Page};
use super::units::time;
use crate::{Selection, findings};

const MOST_SHOWN: usize = 5;

pub fn write(page: &mut Page<'_>, selection: &Selection<'_>) -> io::Result<()> {
    let found = findings::find(selection);
    for finding in found.iter().take(MOST_SHOWN) {
        page.blank()?;
        let stake = format!("{} at stake ({:.0}%)", time(finding.at_stake_s), 100.0 * finding.share);
        page.paragraph(ALERT.bold(), &format!("{}: {stake}", finding.headline))?;
        page.indented(PLAIN, &finding.evidence)?;
        page.indented(FAINT, finding.next_step)?;
    }
    match found.len().saturating_sub(MOST_SHOWN) {
        0 => Ok(()),
        more => page.line(FAINT, &format!("… and {more} more: hodo report --format json")),
    }
}
