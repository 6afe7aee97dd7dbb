//! Finds the homes that belong on the board, and gives each a label.

mod sources;
#[cfg(test)]
mod tests;

use crate::{Settings, locked};
use firstmate::registry;
use fleet_os::{files, lane::briefly};
use fleet_proto::{Offer, text};
use std::{
    collections::{BTreeMap, HashMap, HashSet},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    sync::Mutex,
};

/// The homes that each dial-out host has offered, by the name of its token.
pub(crate) type DialInHosts = BTreeMap<String, Vec<Offer>>;

#[derive(Clone, Debug, Default, Eq, Hash, PartialEq)]
pub(crate) enum Place {
    #[default]
    Here,
    Ssh(String),
    DialIn(String),
}

impl Place {
    pub(crate) fn host(&self) -> &str {
        match self {
            Self::Here => "",
            Self::Ssh(name) | Self::DialIn(name) => name,
        }
    }

    /// The id of the home at `path`. It names the cache file and is kept in receipts.
    pub(crate) fn id(&self, path: &str) -> String {
        let real = (*self == Self::Here)
            .then(|| real_path(path.as_ref()))
            .flatten();
        let path = real
            .as_ref()
            .map_or(path.into(), |real| real.to_string_lossy());
        let kind = if matches!(self, Self::DialIn(_)) {
            "guest"
        } else {
            "home"
        };
        fleet_proto::short_hash(&[kind, self.host(), path.trim_end_matches('/')])
    }
}

/// A home whose disk has stalled keeps the path, and so the id, that it had.
fn real_path(path: &Path) -> Option<PathBuf> {
    static LAST: Mutex<BTreeMap<PathBuf, Option<PathBuf>>> = Mutex::new(BTreeMap::new());
    let resolved = briefly(path, |path| path.canonicalize().ok());
    let mut all = locked(&LAST);
    let last = all.entry(path.into()).or_default();
    if let Ok(real) = resolved {
        *last = real;
    }
    last.clone()
}

/// Where a home is, and whose mate it is.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Site {
    pub(crate) id: String,
    pub(crate) label: String,
    pub(crate) place: Place,
    pub(crate) root: String,
    pub(crate) path: String,
    /// Its id in its parent's registry.
    pub(crate) mate: String,
    /// The id of its parent.
    pub(crate) parent: String,
    /// The root and path of a parent on this machine, whose `fm-on.sh` reaches it.
    pub(crate) relay: Option<(String, String)>,
    /// Its mates are not collected, so its walk should mirror them.
    pub(crate) mirror_mates: bool,
    pub(crate) read_only: bool,
    pub(crate) controls: bool,
    pub(crate) may_sleep: bool,
    /// Its first mate's tmux pane, if the settings name one.
    pub(crate) first_mate_pane: String,
}

impl Site {
    /// Empty if the settings allow writes.
    pub(crate) fn why_read_only(&self) -> String {
        if self.read_only {
            "read_only is set for it in the settings".into()
        } else {
            String::new()
        }
    }

    fn new(place: Place, path: &str, root: &str, label: &str) -> Self {
        let root = if root.is_empty() { path } else { root };
        Self {
            id: place.id(path),
            label: label.into(),
            place,
            root: root.into(),
            path: path.into(),
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Found {
    /// In the order of the tabs.
    pub(crate) sites: Vec<Site>,
    pub(crate) notices: Vec<String>,
}

/// `agent_dirs` are the working directories of live Herdr agents. `previous` is the last result.
pub(crate) fn discover(
    settings: &Settings,
    dial_in_hosts: &DialInHosts,
    agent_dirs: &[String],
    previous: &[Site],
) -> Found {
    let mut found = Found {
        notices: settings.notices.clone(),
        ..Found::default()
    };
    let mut named = sources::explicit(settings, &mut found.notices);
    let closed = settings.homes_only && !named.is_empty();
    let usual = sources::usual(&settings.surroundings);
    if !closed {
        named.extend(
            usual
                .iter()
                .cloned()
                .chain(sources::treehouse(&settings.surroundings, agent_dirs)),
        );
    }
    let mut ids = HashSet::new();
    // A captain's home that has gone missing is a problem to show, not a mate that was retired.
    let captain = previous
        .first()
        .filter(|site| site.place == Place::Here && site.label == "captain");
    let missing = captain
        .filter(|site| !sources::has_snapshot(Path::new(&site.root)))
        .cloned();
    found.sites = named
        .into_iter()
        .chain(missing)
        .filter(|site| ids.insert(site.id.clone()))
        .collect();
    let ids = found.sites.iter().map(|site| site.id.clone());
    let (mut places, mut index): (HashMap<String, usize>, _) = (ids.zip(0..).collect(), 0);
    while let Some(parent) = found.sites.get(index).cloned() {
        found.sites[index].mirror_mates = closed || parent.place != Place::Here;
        for mate in mates(&parent, previous, &mut found.notices) {
            match places.get(&mate.id).map(|place| &mut found.sites[*place]) {
                Some(site) if site.parent.is_empty() && site.id != parent.id => {
                    *site = Site {
                        label: site.label.clone(),
                        mirror_mates: site.mirror_mates,
                        ..mate
                    }
                }
                None if !closed => {
                    places.insert(mate.id.clone(), found.sites.len());
                    found.sites.push(mate);
                }
                _ => {}
            }
        }
        index += 1;
    }
    label_and_order(&mut found.sites, &usual);
    found.sites.extend(
        dial_in_hosts
            .iter()
            .flat_map(|(name, offers)| dial_in_sites(name, offers)),
    );
    make_labels_unique(&mut found);
    apply_options(settings, &mut found);
    found
}

fn apply_options(settings: &Settings, found: &mut Found) {
    let mut by_name: HashMap<String, usize> = HashMap::new();
    for (index, site) in found.sites.iter_mut().enumerate() {
        (site.read_only, site.controls, site.may_sleep) =
            (settings.read_only, settings.controls, false);
        by_name.extend([(site.label.to_lowercase(), index), (site.id.clone(), index)]);
    }
    for home in &settings.home {
        let name = if home.path.is_empty() {
            home.label.to_lowercase()
        } else {
            sources::configured(&settings.surroundings, home).id
        };
        match by_name.get(&name).map(|index| &mut found.sites[*index]) {
            Some(site) => {
                site.read_only |= home.read_only;
                site.may_sleep |= home.may_sleep;
                if !home.first_mate_pane.is_empty() {
                    site.first_mate_pane.clone_from(&home.first_mate_pane);
                }
                site.controls = home.controls.unwrap_or(site.controls);
            }
            None => found.notices.push(format!(
                "config.toml sets options for {:?}, but no home has that label",
                home.label
            )),
        }
    }
}

fn mates(parent: &Site, previous: &[Site], notices: &mut Vec<String>) -> Vec<Site> {
    if parent.place != Place::Here {
        return Vec::new();
    }
    let file = Path::new(&parent.path).join("data/secondmates.md");
    let read = |home: &Path| match files::read(&home.join("data/secondmates.md")) {
        Err(error) if error.kind() == ErrorKind::NotFound && home.join("data").is_dir() => {
            Ok(String::new())
        }
        read => read,
    };
    let read = briefly(parent.path.as_ref(), read).map_err(io::Error::other);
    let registry = match read.flatten() {
        Ok(registry) => registry,
        Err(error) => {
            if error.kind() != ErrorKind::NotFound {
                notices.push(format!("{}: {error}", file.display()));
            }
            return previous
                .iter()
                .filter(|site| site.parent == parent.id)
                .cloned()
                .collect();
        }
    };
    let (mates, problems) = registry::parse(&registry);
    notices.extend(
        problems
            .iter()
            .take(5)
            .map(|problem| format!("{}: {problem}", file.display())),
    );
    let site = |mate: registry::Mate| {
        let relay = mate
            .host
            .is_some()
            .then(|| (parent.root.clone(), parent.path.clone()));
        // A local mate's home need not be a checkout.
        let borrows_root = mate.host.is_none() && !sources::has_snapshot(Path::new(&mate.root));
        let root = if borrows_root {
            &parent.root
        } else {
            &mate.root
        };
        let site = Site::new(
            mate.host.clone().map_or(Place::Here, Place::Ssh),
            &mate.home,
            root,
            "",
        );
        Site {
            mate: mate.id,
            parent: parent.id.clone(),
            relay,
            ..site
        }
    };
    mates.into_iter().map(site).collect()
}

fn label_and_order(sites: &mut [Site], usual: &[Site]) {
    let is_captain = |site: &Site| {
        site.place == Place::Here
            && site.mate.is_empty()
            && briefly(site.path.as_ref(), registry::marker)
                .unwrap_or(None)
                .is_none()
    };
    // An extra home in the settings does not take the captain's place, unless it is given that
    // label.
    let rank = |site: &&Site| {
        let place = usual.iter().position(|usual| usual.id == site.id);
        (
            !site.label.eq_ignore_ascii_case("captain"),
            place.unwrap_or(usual.len()),
        )
    };
    let captain = sites
        .iter()
        .filter(|site| is_captain(site))
        .min_by_key(rank)
        .map(|site| site.id.clone());
    for site in sites.iter_mut().filter(|site| site.label.is_empty()) {
        site.label = match &site.place {
            _ if !site.mate.is_empty() => site.mate.clone(),
            Place::Here if Some(&site.id) == captain.as_ref() => "captain".into(),
            Place::Here => own_label(site.path.as_ref()).unwrap_or_else(|| "home".into()),
            remote => remote.host().into(),
        };
    }
    sites.sort_by_cached_key(|site| {
        let here = site.place == Place::Here;
        (
            Some(&site.id) != captain.as_ref(),
            !here,
            here.then(|| site.label.to_lowercase()),
        )
    });
}

/// What a home on this machine calls itself, or else its folder's name.
fn own_label(dir: &Path) -> Option<String> {
    let recorded = |dir: &Path| {
        registry::presented_label(dir)
            .or_else(|| registry::lease_holder(dir).map(|holder| format!("2ndmate-{holder}")))
            .or_else(|| Some(registry::marker(dir)?.id).filter(|id| !id.is_empty()))
    };
    let named = if dir.ends_with("firstmate") {
        dir.parent()
    } else {
        Some(dir)
    };
    let folder = || Some(named?.file_name()?.to_string_lossy().into_owned());
    briefly(dir, recorded).unwrap_or(None).or_else(folder)
}

fn dial_in_sites(name: &str, offers: &[Offer]) -> Vec<Site> {
    let place = Place::DialIn(name.into());
    let site = |offer: &Offer| {
        let own = [&offer.label, &offer.mate]
            .into_iter()
            .find(|label| !label.is_empty())
            .map_or("captain", String::as_str);
        Site {
            mate: offer.mate.clone(),
            mirror_mates: !offers.iter().any(|other| other.parent == offer.home),
            parent: if offer.parent.is_empty() {
                String::new()
            } else {
                place.id(&offer.parent)
            },
            // No `@` of its own, so that a host cannot pose as another's home.
            ..Site::new(
                place.clone(),
                &offer.home,
                &offer.root,
                &format!("{}@{name}", text::brief(own, 40).replace('@', "-")),
            )
        }
    };
    let mut ids = HashSet::new();
    offers
        .iter()
        .map(site)
        .filter(|site| ids.insert(site.id.clone()))
        .collect()
}

fn make_labels_unique(found: &mut Found) {
    let mut taken = HashSet::from(["all".to_owned()]);
    for site in &mut found.sites {
        // A slash would be read as the one in HOME/TASK.
        let wanted = text::brief(&text::line(&site.label), 80).replace('/', "-");
        let numbered = (2..).map(|number| format!("{wanted}-{number}"));
        site.label = [wanted.clone()]
            .into_iter()
            .chain(numbered)
            .find(|label| taken.insert(label.to_lowercase()))
            .unwrap_or_default();
        if site.label != wanted {
            found.notices.push(format!(
                "the label {wanted:?} is taken, so {} is shown as {}",
                site.path, site.label
            ));
        }
    }
}
