//! Makes a released Linux agent smaller. Its unwind tables are left out: they are an eighth of its
//! size, and it aborts on a panic. `-C force-unwind-tables=no` does not remove them under LTO.

use std::{env, fs, io, path::Path};

/// The start-up code of a static program refers to its own table, which must therefore stay.
const LINKER_SCRIPT: &str = "SECTIONS { /DISCARD/ : { \
    *(EXCLUDE_FILE(*crtbegin* *crtend*) .eh_frame) *(.gcc_except_table*) } } INSERT AFTER .text;";

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=Cargo.toml");
    let is_linux_release =
        variable("PROFILE") == "release" && variable("CARGO_CFG_TARGET_OS") == "linux";
    // A linker of the user's choice, such as mold, may take no script.
    let has_usual_linker = variable("RUSTC_LINKER").is_empty()
        && !variable("CARGO_ENCODED_RUSTFLAGS").contains("link");
    if is_linux_release && has_usual_linker {
        let script = Path::new(&variable("OUT_DIR")).join("no-unwind-tables.ld");
        fs::write(&script, LINKER_SCRIPT)?;
        println!(
            "cargo::rustc-link-arg-bin=edge-agent=-T{}",
            script.display()
        );
        // Only a static program is sure to be started by code that can read these.
        if variable("CARGO_CFG_TARGET_ENV") == "musl" {
            println!("cargo::rustc-link-arg-bin=edge-agent=-Wl,-z,pack-relative-relocs");
        }
    }
    Ok(())
}
