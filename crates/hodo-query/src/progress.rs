//! A progress bar for long work. Without the `progress` feature it is empty and does nothing.

#[cfg(feature = "progress")]
pub use bar::Progress;
#[cfg(not(feature = "progress"))]
pub use silent::Progress;

#[cfg(feature = "progress")]
mod bar {
    use std::io::{IsTerminal, stderr};
    use std::time::{Duration, Instant};

    use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

    /// Quick queries show nothing.
    const DELAY: Duration = Duration::from_millis(500);

    /// Shows how far a query has come. The default shows nothing; clones share one bar.
    #[derive(Clone, Default)]
    pub struct Progress(Option<(ProgressBar, Instant)>);

    impl Progress {
        /// A bar on stderr, if that is a terminal and once the work has lasted half a second.
        pub fn on_terminal() -> Self {
            Self(stderr().is_terminal().then(|| (ProgressBar::hidden(), Instant::now())))
        }

        /// Starts a phase of `total` steps; with no total, the steps are shown as bytes.
        pub fn begin(&self, phase: &'static str, total: Option<u64>) {
            let Some((bar, _)) = self.0.as_ref().filter(|(bar, _)| !bar.is_finished()) else { return };
            let template = match total {
                Some(_) => "{msg} {wide_bar} {percent}%, {eta} left",
                None => "{msg} {bytes}, {bytes_per_sec}",
            };
            bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
            bar.reset();
            bar.set_length(total.unwrap_or(0));
            bar.set_message(phase);
        }

        /// Counts steps of the current phase as done.
        pub fn advance(&self, steps: u64) {
            let Some((bar, started)) = self.0.as_ref().filter(|(bar, _)| !bar.is_finished()) else { return };
            if bar.is_hidden() && started.elapsed() > DELAY {
                bar.set_draw_target(ProgressDrawTarget::stderr());
            }
            bar.inc(steps);
        }

        /// Removes the bar for good.
        pub fn finish(&self) {
            if let Some((bar, _)) = self.0.as_ref().filter(|(bar, _)| !bar.is_finished()) {
                bar.finish_and_clear();
            }
        }
    }
}

#[cfg(not(feature = "progress"))]
mod silent {
    /// Stands in for the progress bar.
    #[derive(Clone, Default)]
    pub struct Progress(());

    impl Progress {
        /// Starts a phase of `total` steps.
        pub fn begin(&self, _phase: &'static str, _total: Option<u64>) {}

        /// Counts steps of the current phase as done.
        pub fn advance(&self, _steps: u64) {}
    }
}
