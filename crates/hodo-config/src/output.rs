//! What a channel writes, and where.

use hodo_query::calql::Grid;
use hodo_query::{Format, QuerySpec};

use crate::reader::Reader;

/// One thing that a channel writes at each flush.
#[derive(Debug)]
pub struct Output {
    /// Where it goes.
    pub target: Target,
    /// What it is.
    pub content: Content,
    /// Whose rows it has.
    pub share: Share,
}

/// Whose rows an output has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Share {
    /// The process's own.
    Own,
    /// All ranks', or the process's own if the program does not use MPI.
    AllRanks,
    /// All ranks'. Without MPI, an [`Self::OnlyWithoutMpi`] output stands in for it.
    OnlyWithMpi,
    /// The process's own, in place of an [`Self::OnlyWithMpi`] output.
    OnlyWithoutMpi,
}

/// Where an output goes.
#[derive(Debug)]
pub struct Target {
    /// `stdout`, `stderr` or a file, in which `%NAME%` stands for a value. If none, a name is made up.
    pub name: Option<String>,
    /// The directory of a file.
    pub directory: Option<String>,
    /// Whether a file keeps what it has.
    pub appends: bool,
}

/// What an output is.
#[derive(Debug)]
pub enum Content {
    /// A query's result.
    Report(Stages),
    /// A file for Spot and Thicket.
    Spot {
        /// The queries for its region profile.
        profile: Stages,
        /// The switches that are on.
        options: String,
    },
    /// The tables of a loop report.
    Loops {
        /// The queries for its summary, if it has one.
        summary: Option<Stages>,
        /// Whether each loop's time series follows.
        series: bool,
    },
}

/// The query that each process runs on its own rows, and the one that combines the results.
#[derive(Clone, Debug)]
pub struct Stages {
    /// The first.
    pub local: QuerySpec,
    /// The second, if there are two.
    pub cross: Option<QuerySpec>,
}

/// How loop snapshots become a time series.
#[derive(Debug)]
pub struct Series {
    /// The queries, which group by the block of iterations.
    pub stages: Stages,
    /// The name that they expect for the block.
    pub block: String,
    /// About the most blocks; if zero, one for each snapshot.
    pub most_rows: u64,
}

impl Content {
    /// The query that sees the channel's own rows.
    pub fn first_query(&self) -> Option<&QuerySpec> {
        match self {
            Self::Report(stages) | Self::Spot { profile: stages, .. } => Some(&stages.local),
            Self::Loops { summary, .. } => summary.as_ref().map(|stages| &stages.local),
        }
    }
}

impl Stages {
    /// The query that gives the result.
    pub fn last(&self) -> &QuerySpec {
        self.cross.as_ref().unwrap_or(&self.local)
    }

    fn read(reader: &mut Reader<'_>, service: &str, default: Format) -> Option<Self> {
        let (local, last) = (format!("CALI_{service}_LOCAL_CONFIG"), format!("CALI_{service}_CONFIG"));
        let mut last = reader.query(&last)?;
        last.format.get_or_insert(default);
        Some(match reader.settings.get(&local) {
            Some(_) => Self { local: reader.query(&local)?, cross: Some(last) },
            None => Self { local: last, cross: None },
        })
    }
}

impl Series {
    pub(crate) fn read(reader: &mut Reader<'_>) -> Option<Self> {
        let block = reader.settings.get("CALI_SERIES_BLOCK")?.into();
        let most_rows = reader.number("CALI_SERIES_MAXROWS").unwrap_or(20.0) as u64;
        Some(Self { stages: Stages::read(reader, "SERIES", Format::Table(Grid::default()))?, block, most_rows })
    }
}

impl Output {
    pub(crate) fn all(reader: &mut Reader<'_>) -> Vec<Self> {
        // A recipe with a layout for each case has both services, and this variable chooses.
        const CHOICE: &str = "CALI_MPIREPORT_USE";
        let plain = if reader.switch("CALI_REPORT_ACROSS_RANKS", false) { Share::AllRanks } else { Share::Own };
        let (report, mpireport) = match reader.settings.get(CHOICE) {
            None => (Some(plain), Some(Share::AllRanks)),
            Some("auto") => (Some(Share::OnlyWithoutMpi), Some(Share::OnlyWithMpi)),
            Some(_) if reader.switch(CHOICE, true) => (None, Some(Share::AllRanks)),
            Some(_) => (Some(plain), None),
        };
        let services = [
            ("recorder", Some(Share::Own)),
            ("report", report),
            ("mpireport", mpireport),
            ("spot", Some(Share::AllRanks)),
            ("loop_report", Some(Share::AllRanks)),
        ];
        let enabled: Vec<_> = services.into_iter().filter(|(service, _)| reader.has(service)).collect();
        enabled.into_iter().filter_map(|(service, share)| Self::read(reader, &service.to_uppercase(), share?)).collect()
    }

    fn read(reader: &mut Reader<'_>, service: &str, share: Share) -> Option<Self> {
        let variable = |key: &str| format!("CALI_{service}_{key}");
        let settings = reader.settings;
        let text = |key| settings.get(&variable(key)).map(String::from);
        let table = Format::Table(Grid::default());
        let (content, default_name) = match service {
            "RECORDER" => (Content::Report(Stages { local: QuerySpec::default(), cross: None }), None),
            "SPOT" => {
                let profile = Stages::read(reader, service, Format::Cali)?;
                (Content::Spot { profile, options: text("OPTIONS").unwrap_or_default() }, None)
            }
            "LOOP_REPORT" => {
                let summary =
                    Some(Stages::read(reader, service, table)?).filter(|_| reader.switch(&variable("SUMMARY"), true));
                (Content::Loops { summary, series: reader.switch(&variable("TIMESERIES"), true) }, Some("stdout"))
            }
            _ => (Content::Report(Stages::read(reader, service, table)?), Some("stdout")),
        };
        let mut name = text("FILENAME").or(default_name.map(String::from));
        if let (Some(name), Content::Report(stages)) = (&mut name, &content) {
            let suffix = if stages.last().format == Some(Format::Cali) { ".cali" } else { ".json" };
            if reader.switch(&variable("SUFFIX"), false)
                && !["stdout", "stderr"].contains(&&**name)
                && !name.ends_with(suffix)
            {
                name.push_str(suffix);
            }
        }
        let appends = reader.switch(&variable("APPEND"), false);
        Some(Self { target: Target { name, directory: text("DIRECTORY"), appends }, content, share })
    }
}
