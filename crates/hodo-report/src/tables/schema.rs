//! The tables' names, and the names and types of their columns.

/// What a column holds. Any of its cells may be null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// Signed 64-bit integers.
    Int,
    /// 64-bit floats.
    Float,
    /// Truth values.
    Bool,
    /// UTF-8.
    Text,
}

macro_rules! tables {
    ($($table:ident $name:literal { $($column:ident: $type:ident),+ })+) => {
        /// One of the tables.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Table {
            $(#[doc = concat!("`", $name, "`.")] $table),+
        }

        impl Table {
            /// Each at the index of its number.
            pub const ALL: &[Self] = &[$(Self::$table),+];

            /// Its name in SQL.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$table => $name),+
                }
            }

            /// The names and types of its columns.
            pub fn columns(self) -> &'static [(&'static str, Type)] {
                match self {
                    $(Self::$table => &[$((stringify!($column), Type::$type)),+]),+
                }
            }
        }
    };
}

tables! {
    Run "run" {
        command: Text, host: Text, cpu: Text, start_unix_ns: Int, wall_s: Float, processes: Int, exit_code: Int,
        signal: Int, is_running: Bool, is_traced: Bool, sampled_event: Text, from_ns: Int, to_ns: Int
    }
    Metadata "metadata" { name: Text, value: Text }
    Warnings "warnings" { text: Text }
    Ranks "ranks" {
        rank: Int, host: Text, pid: Int, start_s: Float, wall_s: Float, exit_code: Int, signal: Int, user_s: Float,
        system_s: Float, peak_resident_bytes: Int
    }
    Threads "threads" { thread: Int, rank: Int, host: Text, pid: Int, tid: Int, name: Text }
    Regions "regions" { region: Int, parent: Int, name: Text, path: Text, adapter: Text }
    Statistics "statistics" {
        thread: Int, region: Int, calls: Int, inclusive_s: Float, exclusive_s: Float, min_s: Float, max_s: Float,
        is_open: Bool
    }
    Counters "counters" {
        counter: Text, event: Text, unit: Text, is_level: Bool, scope: Text, total: Float, coverage: Float
    }
    Counts "counts" { thread: Int, region: Int, counter: Text, value: Float, coverage: Float }
    Amounts "amounts" { thread: Int, region: Int, quantity: Text, count: Int, bytes: Int, min_bytes: Int, max_bytes: Int }
    Traffic "traffic" { thread: Int, region: Int, receiver: Int, count: Int, bytes: Int }
    Functions "functions" { function: Int, name: Text, module: Text, self_weight: Float, total_weight: Float }
    Stacks "stacks" { stack: Int, parent: Int, function: Int, is_inlined: Bool, file: Text, line: Int }
    GpuDevices "gpu_devices" {
        device: Int, rank: Int, host: Text, pid: Int, vendor: Text, number: Int, model: Text, busy_s: Float
    }
    GpuStreams "gpu_streams" { stream: Int, device: Int, number: Int }
    GpuWork "gpu_work" {
        stream: Int, thread: Int, region: Int, kind: Text, name: Text, count: Int, time_s: Float, min_s: Float,
        max_s: Float, bytes: Int
    }
    Visits "visits" {
        thread: Int, region: Int, depth: Int, begin_ns: Int, duration_ns: Int, begin_edge: Text, end_edge: Text
    }
    DetachedRanges "detached_ranges" {
        thread: Int, region: Int, begin_ns: Int, duration_ns: Int, begin_edge: Text, end_edge: Text
    }
    Samples "samples" { thread: Int, region: Int, time_ns: Int, stack: Int, weight: Float }
    Messages "messages" {
        thread: Int, region: Int, time_ns: Int, message: Int, is_sent: Bool, peer: Int, tag: Int, communicator: Int,
        bytes: Int
    }
    GpuOperations "gpu_operations" {
        stream: Int, thread: Int, region: Int, kind: Text, name: Text, launch_ns: Int, begin_ns: Int, duration_ns: Int,
        bytes: Int, is_clipped: Bool
    }
    Series "series" { series: Int, rank: Int, host: Text, pid: Int, thread: Int, name: Text, unit: Text, is_level: Bool }
    Readings "readings" { series: Int, from_ns: Int, time_ns: Int, value: Float }
    Changes "changes" { thread: Int, time_ns: Int, name: Text, value: Text }
    Marks "marks" { mark: Int, thread: Int, time_ns: Int, name: Text, value: Text }
}
