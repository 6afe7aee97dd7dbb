//! Finds the homes that belong on the board, and gives each a label.

mod sources;
#[cfg(test)]
mod tests;

use crate::{Settings, locked};
use firstmate::registry;
use fleet_os::{files, lane::briefly};
use fleet_proto::{SharedHome, text};
use std::{
    collections::{BTreeMap, HashMap, HashSet},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    sync::Mutex,
};

/// The homes that each dial-out host has offered, by the name of its token.
pub(crate) type DialInHosts = BTreeMap<String, Vec<SharedHome>>;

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
pub(crate) struct Location {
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
    /// What is wrong with its registry, so that some mates may be missing.
    pub(crate) unread_mates: Vec<String>,
}

impl Location {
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
    pub(crate) locations: Vec<Location>,
    pub(crate) notices: Vec<String>,
}

/// `agent_dirs` are the working directories of live Herdr agents. `previous` is the last result.
pub(crate) fn discover(
    settings: &Settings,
    dial_in_hosts: &DialInHosts,
    agent_dirs: &[String],
    previous: &[Location],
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
        .filter(|location| location.place == Place::Here && location.label == "captain");
    let missing = captain
        .filter(|location| !sources::has_snapshot(Path::new(&location.root)))
        .cloned();
    found.locations = named
        .into_iter()
        .chain(missing)
        .filter(|location| ids.insert(location.id.clone()))
        .collect();
    let ids = found.locations.iter().map(|location| location.id.clone());
    let (mut places, mut index): (HashMap<String, usize>, _) = (ids.zip(0..).collect(), 0);
    while let Some(parent) = found.locations.get(index).cloned() {
        found.locations[index].mirror_mates = closed || parent.place != Place::Here;
        let mut problems = Vec::new();
        let mates = mates(&parent, previous, &mut problems);
        found.notices.extend_from_slice(&problems);
        found.locations[index].unread_mates = if closed { Vec::new() } else { problems };
        for mate in mates {
            match places
                .get(&mate.id)
                .map(|place| &mut found.locations[*place])
            {
                Some(location) if location.parent.is_empty() && location.id != parent.id => {
                    *location = Location {
                        label: location.label.clone(),
                        mirror_mates: location.mirror_mates,
                        unread_mates: location.unread_mates.clone(),
                        ..mate
                    }
                }
                None if !closed => {
                    places.insert(mate.id.clone(), found.locations.len());
                    found.locations.push(mate);
                }
                _ => {}
            }
        }
        index += 1;
    }
    label_and_order(&mut found.locations, &usual);
    found.locations.extend(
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
    for (index, location) in found.locations.iter_mut().enumerate() {
        (location.read_only, location.controls, location.may_sleep) =
            (settings.read_only, settings.controls, false);
        by_name.extend([
            (location.label.to_lowercase(), index),
            (location.id.clone(), index),
        ]);
    }
    for home in &settings.home {
        let name = if home.path.is_empty() {
            home.label.to_lowercase()
        } else {
            sources::configured(&settings.surroundings, home).id
        };
        match by_name.get(&name).map(|index| &mut found.locations[*index]) {
            Some(location) => {
                location.read_only |= home.read_only;
                location.may_sleep |= home.may_sleep;
                if !home.first_mate_pane.is_empty() {
                    location.first_mate_pane.clone_from(&home.first_mate_pane);
                }
                location.controls = home.controls.unwrap_or(location.controls);
            }
            None => found.notices.push(format!(
                "config.toml sets options for {:?}, but no home has that label",
                home.label
            )),
        }
    }
}

fn mates(parent: &Location, previous: &[Location], notices: &mut Vec<String>) -> Vec<Location> {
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
                .filter(|location| location.parent == parent.id)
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
    let location = |mate: registry::Mate| {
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
        let location = Location::new(
            mate.host.clone().map_or(Place::Here, Place::Ssh),
            &mate.home,
            root,
            "",
        );
        Location {
            mate: mate.id,
            parent: parent.id.clone(),
            relay,
            ..location
        }
    };
    mates.into_iter().map(location).collect()
}

fn label_and_order(locations: &mut [Location], usual: &[Location]) {
    let is_captain = |location: &Location| {
        location.place == Place::Here
            && location.mate.is_empty()
            && briefly(location.path.as_ref(), registry::marker)
                .unwrap_or(None)
                .is_none()
    };
    // An extra home in the settings does not take the captain's place, unless it is given that
    // label.
    let rank = |location: &&Location| {
        let place = usual.iter().position(|usual| usual.id == location.id);
        (
            !location.label.eq_ignore_ascii_case("captain"),
            place.unwrap_or(usual.len()),
        )
    };
    let captain = locations
        .iter()
        .filter(|location| is_captain(location))
        .min_by_key(rank)
        .map(|location| location.id.clone());
    for location in locations
        .iter_mut()
        .filter(|location| location.label.is_empty())
    {
        location.label = match &location.place {
            _ if !location.mate.is_empty() => location.mate.clone(),
            Place::Here if Some(&location.id) == captain.as_ref() => "captain".into(),
            Place::Here => own_label(location.path.as_ref()).unwrap_or_else(|| "home".into()),
            remote => remote.host().into(),
        };
    }
    locations.sort_by_cached_key(|location| {
        let here = location.place == Place::Here;
        (
            Some(&location.id) != captain.as_ref(),
            !here,
            here.then(|| location.label.to_lowercase()),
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

fn dial_in_sites(name: &str, offers: &[SharedHome]) -> Vec<Location> {
    let place = Place::DialIn(name.into());
    let location = |offer: &SharedHome| {
        let own = [&offer.label, &offer.mate]
            .into_iter()
            .find(|label| !label.is_empty())
            .map_or("captain", String::as_str);
        Location {
            mate: offer.mate.clone(),
            mirror_mates: !offers.iter().any(|other| other.parent == offer.home),
            parent: if offer.parent.is_empty() {
                String::new()
            } else {
                place.id(&offer.parent)
            },
            // No `@` of its own, so that a host cannot pose as another's home.
            ..Location::new(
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
        .map(location)
        .filter(|location| ids.insert(location.id.clone()))
        .collect()
}

fn make_labels_unique(found: &mut Found) {
    let mut taken = HashSet::from(["all".to_owned()]);
    for location in &mut found.locations {
        // A slash would be read as the one in HOME/TASK.
        let wanted = text::brief(&text::line(&location.label), 80).replace('/', "-");
        let numbered = (2..).map(|number| format!("{wanted}-{number}"));
        location.label = [wanted.clone()]
            .into_iter()
            .chain(numbered)
            .find(|label| taken.insert(label.to_lowercase()))
            .unwrap_or_default();
        if location.label != wanted {
            found.notices.push(format!(
                "the label {wanted:?} is taken, so {} is shown as {}",
                location.path, location.label
            ));
        }
    }
}
