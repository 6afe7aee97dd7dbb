//! A small file system that can really be filled. Mounting it needs root.

use std::{
    fs::{self, File},
    io,
    path::PathBuf,
    process::Command,
};

pub(crate) struct Disk {
    folder: PathBuf,
}

impl Disk {
    pub(crate) fn mount(folder: PathBuf) -> Self {
        fs::create_dir_all(&folder).unwrap();
        let mut mount = Command::new("mount");
        mount.args(["-t", "tmpfs", "-o", "size=32m,mode=700", "tmpfs"]);
        let status = mount.arg(&folder).status().unwrap();
        assert!(status.success(), "FAULT_DISKS needs leave to mount");
        Self { folder }
    }

    /// Returns the file that takes up all the room.
    pub(crate) fn fill(&self) -> PathBuf {
        let filler = self.folder.join("filler");
        let written = io::copy(&mut io::repeat(0), &mut File::create(&filler).unwrap());
        assert_eq!(written.unwrap_err().kind(), io::ErrorKind::StorageFull);
        filler
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        let mut unmount = Command::new("umount");
        let _ = unmount.arg("--lazy").arg(&self.folder).status();
    }
}
