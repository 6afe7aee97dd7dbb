use std::process::ExitCode;

/// One heap for all threads. The C library's heap for each would add a megabyte to an idle agent.
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

fn main() -> ExitCode {
    edge_agent::main(std::env::args_os())
}
