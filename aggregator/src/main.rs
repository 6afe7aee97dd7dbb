use std::process::ExitCode;

fn main() -> ExitCode {
    aggregator::main()
}
