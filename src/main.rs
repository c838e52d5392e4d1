//! The `klogscan` command.

fn main() -> std::process::ExitCode {
    klogscan::run(std::env::args_os())
}
