use std::process::ExitCode;

pub type Args = Box<hodo_build::Args>;

pub fn run(args: Args) -> ExitCode {
    args.run()
}
