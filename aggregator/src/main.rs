use std::process::ExitCode;

/// One heap for all threads, so that what one frees another can use.
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

fn main() -> ExitCode {
    aggregator::main()
}
