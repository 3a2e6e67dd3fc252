//! `papi_avail`: the presets.

use clap::Parser;
use hodo_counters::presets::{self, Category, Derivation, Preset};

use super::{Answer, Lines, Session};
use crate::survey::{Trial, by_cause};

const NATIVE_BIT: u32 = 0x4000_0000;
const DETAIL_HEADER: &str = "Symbol       Event Code Count   |Short Description|\n |Long Description|\n \
                             |Developer's Notes|\n |Derived|\n |PostFix|\n Native Code[n]: <hex> |name|";

/// Lists PAPI's preset events. Several filters show what any of them selects.
#[derive(Parser)]
#[command(name = "papi_avail", args_override_self = true)]
pub struct Args {
    /// Only the presets that can be counted
    #[arg(short, long, visible_short_alias = 'c', visible_alias = "check")]
    avail: bool,
    /// Show each preset's definition
    #[arg(short, long)]
    detail: bool,
    /// Show one event in detail
    #[arg(short, value_name = "EVENTNAME")]
    event: Option<String>,
    /// Branches
    #[arg(long)]
    br: bool,
    /// Caches
    #[arg(long)]
    cache: bool,
    /// Conditional branches and stores
    #[arg(long)]
    cnd: bool,
    /// Floating-point arithmetic
    #[arg(long)]
    fp: bool,
    /// Instructions
    #[arg(long)]
    ins: bool,
    /// Stalled or idle units
    #[arg(long)]
    idl: bool,
    /// The first level of cache
    #[arg(long)]
    l1: bool,
    /// The second level of cache
    #[arg(long)]
    l2: bool,
    /// The third level of cache
    #[arg(long)]
    l3: bool,
    /// Loads and stores
    #[arg(long)]
    mem: bool,
    /// Cycles, interrupts and others
    #[arg(long)]
    msc: bool,
    /// Address translation
    #[arg(long)]
    tlb: bool,
}

/// As in PAPI, native events get their codes in the order in which they come up.
#[derive(Default)]
struct NativeCodes(Vec<String>);

impl NativeCodes {
    fn of(&mut self, name: &str) -> u32 {
        let index = self.0.iter().position(|known| known == name).unwrap_or_else(|| {
            self.0.push(name.into());
            self.0.len() - 1
        });
        NATIVE_BIT | index as u32
    }
}

impl Args {
    fn selects(&self, preset: &Preset) -> bool {
        use Category::*;
        let flags = [self.br, self.cache, self.cnd, self.fp, self.ins, self.idl];
        let flags = flags.into_iter().chain([self.l1, self.l2, self.l3, self.mem, self.msc, self.tlb]);
        let categories = [Branch, Cache, Conditional, Float, Instruction, Idle, L1, L2, L3, Memory, Misc, Tlb];
        let wanted: u32 = flags.zip(categories).filter(|&(is_set, _)| is_set).map(|(_, it)| it.bit()).sum();
        wanted == 0 || preset.categories & wanted != 0
    }

    pub(super) fn answer(&self, mut session: Session) -> Answer {
        session.banner("Available PAPI preset and user defined events plus hardware information.");
        match self.event.as_ref().map(|name| (name, Trial::of_name(&session.catalog, name))) {
            Some((_, Ok(trial))) => one(&mut session.text, &trial),
            Some((name, Err(error))) => session.text.not_found(name, &error),
            None => self.list(&mut session),
        }
        session.end(0)
    }

    fn list(&self, Session { catalog, text, .. }: &mut Session) {
        let selected: Vec<_> = presets::ALL.iter().filter(|preset| self.selects(preset)).collect();
        let trials: Vec<_> = selected.iter().map(|preset| Trial::of_preset(catalog, preset)).collect();
        text.rule("=");
        text.push("  PAPI Preset Events");
        text.rule("=");
        text.push(match (self.detail, self.avail) {
            (true, _) => DETAIL_HEADER,
            (false, true) => "    Name        Code    Deriv Description (Note)",
            (false, false) => "    Name        Code    Avail Deriv Description (Note)",
        });
        let mut codes = NativeCodes::default();
        for (preset, trial) in selected.iter().zip(&trials).filter(|(_, trial)| trial.available || !self.avail) {
            match self.detail {
                true => details(text, preset, trial, &mut codes),
                false => text.push(row(preset, trial, !self.avail)),
            }
        }
        let available = trials.iter().filter(|trial| trial.available).count();
        let derived = trials.iter().filter(|trial| is_derived(trial)).count();
        let derived = format!("{derived} {} derived.\n", if derived == 1 { "is" } else { "are" });
        text.rule("-");
        text.push(match self.avail {
            true => format!("Of {available} available events, {derived}"),
            false => format!("Of {} possible events, {available} are available, of which {derived}", trials.len()),
        });
        if available == 0 {
            text.push("No events detected!  Check papi_component_avail to find out why.");
            for group in by_cause(&trials) {
                text.push(group.cure.iter().fold(format!("  {}", group.cause), |line, cure| format!("{line}; {cure}")));
            }
            text.push("");
        }
    }
}

fn is_derived(trial: &Trial) -> bool {
    trial.available && Derivation::of(&trial.event.definition).is_derived()
}

fn row(preset: &Preset, trial: &Trial, shows_availability: bool) -> String {
    let yes = |is_so| if is_so { "Yes" } else { "No" };
    let availability = if shows_availability { format!("{:6}", yes(trial.available)) } else { String::new() };
    let note = &trial.event.note;
    let note = if trial.available && !note.is_empty() { format!(" ({note})") } else { String::new() };
    let (name, code) = (preset.name, preset.code());
    format!("{name:13}{code:#x}  {availability}{:5}{}{note}", yes(is_derived(trial)), preset.long)
}

fn details(text: &mut Lines, preset: &Preset, trial: &Trial, codes: &mut NativeCodes) {
    // Scripts take a count of zero to mean "not available".
    let terms = if trial.available { &trial.event.definition[..] } else { &[] };
    let Derivation { kind, postfix } = Derivation::of(terms);
    text.push(format!("{}\t{:#x}\t{}\t|{}|", preset.name, preset.code(), terms.len(), preset.short));
    text.push(format!(" |{}|\n |{}|\n |{kind}|\n |{postfix}|", preset.long, trial.event.note));
    for (index, term) in terms.iter().enumerate() {
        text.push(format!(" Native Code[{index}]: {:#x} |{}|", codes.of(&term.encoding), term.name));
    }
}

fn one(text: &mut Lines, Trial { event, obstacle, .. }: &Trial) {
    let preset = presets::find(&event.name);
    let mut field = |label: &str, value: String| text.push(format!("{label:29}{value}"));
    field("Event name:", format!(" {}", event.name));
    field("Event Code:", format!(" {:#x}", preset.map_or(NATIVE_BIT, Preset::code)));
    if let Some(preset) = preset {
        let Derivation { kind, postfix } = Derivation::of(&event.definition);
        field("Number of Native Events:", format!(" {}", event.definition.len()));
        field("Short Description:", format!("|{}|", preset.short));
        field("Long Description:", format!("|{}|", preset.long));
        field("Developer's Notes:", format!("|{}|", event.note));
        field("Derived Type:", format!("|{kind}|"));
        field("Postfix Processing String:", format!("|{postfix}|"));
    } else {
        field("Number of Register Values:", " 0".into());
        field("Description:", format!("|{}|", event.description));
    }
    let mut codes = NativeCodes::default();
    for (index, term) in event.definition.iter().enumerate() {
        text.push(format!(" Native Code[{index}]: {:#x} |{}|", codes.of(&term.encoding), term.name));
        text.push(format!(" Number of Register Values: 0\n Native Event Description: |{}|\n", term.encoding));
    }
    if let Some(obstacle) = obstacle {
        let class = if preset.is_some() { "PRESET" } else { "NATIVE" };
        text.push(format!("\n{class} event {} is NOT available on this architecture!", event.name));
        text.push(format!("  {}\n", obstacle.reason));
    }
    text.rule("-");
}

#[cfg(test)]
mod tests {
    use hodo_counters::{Event, Scope, Term};

    use super::*;

    #[test]
    fn an_available_preset_fills_papis_columns() {
        let preset = presets::find("PAPI_BR_UCN").unwrap();
        let definition =
            [(1, "A"), (-1, "B")].map(|(weight, name)| Term { weight, name: name.into(), encoding: name.into() });
        let event = Event::new("perf_event", preset.name, preset.long, Scope::Thread);
        let event = Event { definition: definition.into(), note: "near".into(), ..event };
        let trial = Trial { event, available: true, obstacle: None };
        assert_eq!(row(preset, &trial, true), format!("PAPI_BR_UCN  0x8000002a  Yes   Yes  {} (near)", preset.long));
        assert_eq!(row(preset, &trial, false), format!("PAPI_BR_UCN  0x8000002a  Yes  {} (near)", preset.long));
        let mut text = Lines::default();
        details(&mut text, preset, &trial, &mut NativeCodes::default());
        assert!(text.0.starts_with("PAPI_BR_UCN\t0x8000002a\t2\t|"));
        assert!(text.0.ends_with("SUB|\n ||\n Native Code[0]: 0x40000000 |A|\n Native Code[1]: 0x40000001 |B|\n"));
    }
}
