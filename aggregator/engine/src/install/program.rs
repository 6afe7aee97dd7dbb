//! Finds the agent for a host's platform: the one given, one beside this deck, or the release's.

use anyhow::{Context, Result, bail, ensure};
use fleet_os::files;
use std::{fs, path::Path, time::Duration};

const LARGEST_AGENT: u64 = 200 << 20;
const DOWNLOAD_PATIENCE: Duration = Duration::from_secs(120);

/// Such as `linux-x86_64`, from the output of `uname -sm`.
pub(super) fn platform_of_host(uname: &str) -> String {
    uname
        .to_lowercase()
        .replace(' ', "-")
        .replace("darwin", "macos")
        .replace("arm64", "aarch64")
        .replace("amd64", "x86_64")
}

fn platform_of_program(program: &[u8]) -> Option<&'static str> {
    match (program.get(..4)?, program.get(4..8)?, program.get(18..20)?) {
        (b"\x7fELF", _, [0x3e, 0]) => Some("linux-x86_64"),
        (b"\x7fELF", _, [0xb7, 0]) => Some("linux-aarch64"),
        (b"\xcf\xfa\xed\xfe", [7, 0, 0, 1], _) => Some("macos-x86_64"),
        (b"\xcf\xfa\xed\xfe", [12, 0, 0, 1], _) => Some("macos-aarch64"),
        _ => None,
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let about = fs::metadata(path)?;
    let is_usable = about.is_file() && about.len() <= LARGEST_AGENT;
    ensure!(is_usable, "it is not a file of at most 200 MiB");
    Ok(fs::read(path)?)
}

/// It blocks. `repository` is the setting of that name.
pub(super) fn find(
    platform: &str,
    given: Option<&Path>,
    repository: Option<String>,
) -> Result<Vec<u8>> {
    if let Some(path) = given {
        let program = read(path).with_context(|| format!("--binary {}", path.display()))?;
        if let Some(built) = platform_of_program(&program).filter(|built| *built != platform) {
            let path = path.display();
            bail!("{path} is for {built}, and the host is {platform}; nothing was changed");
        }
        return Ok(program);
    }
    let beside = std::env::current_exe()?.canonicalize()?.with_file_name("");
    let (share, name) = (
        beside.join("../share/fleet-deck"),
        format!("edge-agent-{platform}"),
    );
    let places = [
        share.join("agents").join(&name),
        beside.join(&name),
        beside.join("edge-agent"),
    ];
    let mut programs = places.iter().filter_map(|path| read(path).ok());
    if let Some(program) = programs.find(|it| platform_of_program(it) == Some(platform)) {
        return Ok(program);
    }
    let repository = repository.or_else(|| files::read(&share.join("repository")).ok());
    let Some(repository) = repository.filter(|it| it.starts_with("http")) else {
        bail!(
            "there is no agent for {platform} beside this deck, so nothing was changed; set \
             repository in config.toml to fetch it from a release, or give one with --binary PATH"
        );
    };
    let repository = repository.trim().trim_end_matches('/');
    let release = format!("{repository}/releases/download/v{}", edge_agent::VERSION);
    download(&release, &name).with_context(|| {
        format!("nothing was changed, as {release} gave no {name} (--binary PATH takes another)")
    })
}

fn download(release: &str, name: &str) -> Result<Vec<u8>> {
    let client: ureq::Agent = crate::http::client()
        .timeout_global(Some(DOWNLOAD_PATIENCE))
        .build()
        .into();
    let get = |name: &str| -> Result<Vec<u8>> {
        let body = client.get(format!("{release}/{name}")).call()?.into_body();
        Ok(body.into_with_config().limit(LARGEST_AGENT).read_to_vec()?)
    };
    let (sums, program) = (fleet_proto::text::decode(&get("SHA256SUMS")?), get(name)?);
    let expected = format!("{}  {name}", fleet_proto::sha256(&program));
    ensure!(
        sums.lines().any(|line| line == expected),
        "the download does not match its hash"
    );
    Ok(program)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_and_a_program_name_their_platform_alike() {
        let own = fs::read(std::env::current_exe().unwrap()).unwrap();
        assert_eq!(
            platform_of_program(&own).unwrap(),
            format!("{}-{}", std::env::consts::OS, std::env::consts::ARCH)
        );
        assert_eq!(
            ["Darwin arm64", "Linux x86_64"].map(platform_of_host),
            ["macos-aarch64", "linux-x86_64"]
        );
        assert!(
            find("plan9-mips", None, None)
                .unwrap_err()
                .to_string()
                .contains("--binary")
        );
    }
}
