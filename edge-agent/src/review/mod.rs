//! What a task would merge, from the git of its worktree.
//!
//! A read's cursor is empty for the listing of the whole change, a commit for the listing of what
//! has changed since that, or `BASE..HEAD/FIRST+COUNT` for the patches of some of its files.

mod files;
mod git;
mod patches;

use firstmate::{Home, scan};
use fleet_model::reads::ReadError;
use fleet_proto::{Change, Chunk, Commit, Listing, is_commit_id, text};
use git::Git;
use std::path::PathBuf;

const MOST_COMMITS: usize = 200;
const DEFAULT_BRANCHES: [&str; 5] = [
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
    "refs/heads/main",
    "refs/heads/master",
];

pub(crate) struct Branch {
    git: Git,
    task: String,
    pull_head: String,
    /// It is merged on this host, and not by a pull request.
    is_local: bool,
}

/// The commit that would be merged, and the branch that it would go into.
struct Ends {
    head: String,
    branch: String,
    target: Option<String>,
}

impl Branch {
    pub(crate) fn of(home: &Home, task: &str) -> Result<Self, ReadError> {
        let from_afar =
            "a diff cannot be read through fm-on.sh; it needs the agent: run `deck agent install`";
        let dir = home.dir().ok_or(ReadError::Failed(from_afar.into()))?;
        let facts = scan::meta(dir, task);
        let worktree = PathBuf::from(&facts.worktree);
        if !worktree.is_absolute() || !worktree.join(".git").exists() {
            return Err(ReadError::Missing(format!(
                "{task} has no worktree with a repository in it"
            )));
        }
        Ok(Self {
            git: Git {
                home: home.clone(),
                worktree,
                overrides: Vec::new(),
            },
            task: task.into(),
            pull_head: Some(scan::pull_head(dir, task))
                .filter(|it| is_commit_id(it))
                .unwrap_or_default(),
            is_local: facts.mode == "local-only",
        })
    }

    async fn ends(&self) -> Result<Ends, ReadError> {
        let own = format!("refs/heads/fm/{}", self.task);
        let listing = [
            "for-each-ref",
            "--format=%(refname) %(objectname) %(symref)",
            &own,
        ];
        let listing = self
            .git
            .ask(&[&listing[..], &DEFAULT_BRANCHES].concat())
            .await?;
        let fields_of = |name: &str| {
            let line = listing
                .lines()
                .find_map(|line| line.strip_prefix(name)?.strip_prefix(' '))?;
            Some(line.split_once(' ').unwrap_or((line, "")))
        };
        let (tip, branch) = match fields_of(&own) {
            Some((tip, _)) => (tip.to_owned(), format!("fm/{}", self.task)),
            None => {
                let said = self
                    .git
                    .ask(&["rev-parse", "HEAD", "--abbrev-ref", "HEAD"])
                    .await?;
                let (tip, name) = said.split_once('\n').unwrap_or((&said, ""));
                (tip.into(), if name == "HEAD" { "" } else { name }.into())
            }
        };
        let default = fields_of(DEFAULT_BRANCHES[0])
            .and_then(|(_, it)| it.strip_prefix("refs/remotes/origin/"));
        let local = match default {
            Some(name) if self.is_local => self.git.commit(&format!("refs/heads/{name}")).await,
            _ => None,
        };
        let candidates = if self.is_local {
            &DEFAULT_BRANCHES[3..]
        } else {
            &[]
        };
        let target = local.or(candidates
            .iter()
            .chain(&DEFAULT_BRANCHES)
            .find_map(|it| Some(fields_of(it)?.0.into())));
        Ok(match self.pull_head_beside(&tip).await {
            Some(head) => Ends {
                head,
                branch: String::new(),
                target,
            },
            None => Ends {
                head: tip,
                branch,
                target,
            },
        })
    }

    /// The pull request's head, if it is here and the branch has not gone on from it. Validation may
    /// push commits that the branch lacks.
    async fn pull_head_beside(&self, tip: &str) -> Option<String> {
        if self.pull_head.is_empty() || tip.starts_with(&self.pull_head) {
            return None;
        }
        let head = self.git.commit(&self.pull_head).await?;
        let is_behind = self
            .git
            .ask(&["merge-base", "--is-ancestor", &head, tip])
            .await
            .is_ok();
        (!is_behind).then_some(head)
    }

    fn change_at(&self, ends: &Ends) -> Change {
        Change {
            task: self.task.clone(),
            head: ends.head.clone(),
            branch: ends.branch.clone(),
            pull_head: self.pull_head.clone(),
            ..Change::default()
        }
    }

    /// Only which commit it is.
    pub(crate) async fn head(&self) -> Result<Chunk, ReadError> {
        let change = Some(self.change_at(&self.ends().await?));
        Ok(Chunk {
            listing: Some(
                Listing {
                    change,
                    ..Listing::default()
                }
                .into(),
            ),
            ..Chunk::default()
        })
    }

    async fn merge_base(&self, target: Option<&str>, head: &str) -> Result<String, ReadError> {
        let none = "its repository has no origin/HEAD, main or master to compare it with";
        self.git
            .ask(&[
                "merge-base",
                target.ok_or(ReadError::Failed(none.into()))?,
                head,
            ])
            .await
    }

    /// `since` is a commit, or empty. One that the repository has lost gives the whole change.
    pub(crate) async fn listing(&self, since: &str) -> Result<Listing, ReadError> {
        let ends = self.ends().await?;
        let merge_base = self.merge_base(ends.target.as_deref(), &ends.head).await?;
        let since = match is_commit_id(since) {
            true => self.git.commit(since).await,
            false => None,
        };
        let base = since.clone().unwrap_or(merge_base.clone());
        let log = [
            "rev-list",
            "--format=%s",
            &ends.head,
            "--not",
            &base,
            &merge_base,
        ];
        let (files, log, dirty) = tokio::try_join!(
            self.files(&base, &ends),
            self.git.ask(&log),
            self.git.count_dirty()
        )?;
        let mut commits: Vec<Commit> = Vec::new();
        for line in log.lines() {
            match (
                line.strip_prefix("commit ")
                    .filter(|it| it.len() == ends.head.len()),
                commits.last_mut(),
            ) {
                (None, Some(last)) => last.subject = agents::mask_secrets(&text::brief(line, 200)),
                (id, _) => commits.push(Commit {
                    id: id.unwrap_or_default().into(),
                    subject: String::new(),
                }),
            }
        }
        let change = Change {
            commits: commits.len() as u32,
            files: files.len() as u32,
            deleted_files: files.iter().filter(|it| it.status == "D").count() as u32,
            added: files.iter().map(|it| it.added).sum(),
            removed: files.iter().map(|it| it.removed).sum(),
            dirty,
            base,
            ..self.change_at(&ends)
        };
        commits.truncate(MOST_COMMITS);
        Ok(Listing {
            change: Some(change),
            commits,
            files: files.to_vec(),
            is_since: since.is_some(),
        })
    }

    pub(crate) async fn read(&self, cursor: &str) -> Result<Chunk, ReadError> {
        let Some((range, files)) = cursor.split_once('/') else {
            let listing = self.listing(cursor).await?;
            return Ok(Chunk {
                listing: Some(listing.into()),
                ..Chunk::default()
            });
        };
        let parse = || {
            let (base, head) = range
                .split_once("..")
                .filter(|(base, head)| is_commit_id(base) && is_commit_id(head))?;
            let (first, count) = files.split_once('+')?;
            Some((base, head, first.parse().ok()?, count.parse().ok()?))
        };
        let (base, head, first, count) = parse().ok_or(ReadError::Invalid(format!(
            "{cursor:?} is no part of a diff"
        )))?;
        let files = self.files_between(base, head).await?;
        let patches = patches::of(&self.git, [base, head], &files, first, count).await?;
        Ok(Chunk {
            patches,
            ..Chunk::default()
        })
    }

    /// The files that change when it is committed to, checked out, or staged in.
    pub(crate) async fn cue_files(&self) -> Vec<PathBuf> {
        let own = format!("refs/heads/fm/{}", self.task);
        let names = ["HEAD", "logs/HEAD", "index", "packed-refs", &own];
        let arguments: Vec<&str> = ["rev-parse"]
            .into_iter()
            .chain(names.into_iter().flat_map(|it| ["--git-path", it]))
            .collect();
        let paths = self.git.ask(&arguments).await.unwrap_or_default();
        paths
            .lines()
            .map(|path| self.git.worktree.join(path))
            .collect()
    }
}
