//! The homes that the holder of a read-only SSH key may ask for. Whoever names a root has its
//! scripts run, so only the host's owner does that.

use firstmate::{files, registry};
use fleet_proto::SharedHome;
use std::path::{Path, PathBuf};

/// With none named, it is `~/firstmate` and the mates that it has on this host.
pub(crate) struct Limit(pub(crate) Vec<SharedHome>);

impl Limit {
    /// The real paths of this root and this home, if they are allowed. It blocks.
    pub(crate) fn allow(&self, root: &Path, home: &Path) -> Option<(PathBuf, PathBuf)> {
        let real = |path: &Path| path.canonicalize().ok();
        let asked = (real(root)?, real(home)?);
        let is_it =
            |(root, home): &(PathBuf, PathBuf)| real(root).zip(real(home)).as_ref() == Some(&asked);
        self.pairs().iter().any(is_it).then_some(asked)
    }

    /// Each a root and a home.
    fn pairs(&self) -> Vec<(PathBuf, PathBuf)> {
        if !self.0.is_empty() {
            return self
                .0
                .iter()
                .map(|it| ((&it.root).into(), (&it.home).into()))
                .collect();
        }
        let usual = std::env::home_dir().unwrap_or_default().join("firstmate");
        let (mates, _) =
            registry::parse(&files::read(&usual.join("data/secondmates.md")).unwrap_or_default());
        let mut pairs = vec![(usual.clone(), usual.clone())];
        for mate in mates.into_iter().filter(|mate| mate.host.is_none()) {
            pairs.extend([
                (mate.root.into(), (&mate.home).into()),
                (usual.clone(), mate.home.into()),
            ]);
        }
        pairs
    }
}
