//! A file that blocks whoever opens it, as one on a stalled share does. It needs Linux and perl.

use crate::Running;
use std::{fs, path::Path, process::Command};

/// 1024 is F_SETLEASE, and 1 is F_WRLCK. The kernel breaks a lease after 45 s.
const TAKE_LEASE: &str = r#"$SIG{IO} = "IGNORE"; $| = 1;
open(my $file, "+<", $ARGV[0]) or die $!; fcntl($file, 1024, 1) or die $!; print "held\n"; sleep"#;

/// Replaces the file by one with this text, which cannot be opened until the result is dropped.
pub fn stall(file: &Path, text: &str) -> Running {
    let new = file.with_extension("stalled");
    fs::write(&new, text).unwrap();
    let mut holder = None;
    // A process that another test is starting may have the file open for a moment.
    crate::eventually("the lease is held", || {
        let mut perl = Command::new("perl");
        perl.args(["-e", TAKE_LEASE]).arg(&new);
        holder
            .insert(Running::start(perl, "/dev/null".as_ref()))
            .first_line()
            == "held"
    });
    fs::rename(new, file).unwrap();
    holder.unwrap()
}
