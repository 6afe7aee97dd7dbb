//! The server's certificates. Invitations pin the one that it makes at first use, which never
//! changes. The team's own, if there is one, is for other gRPC clients, and can be renewed freely.

use anyhow::{Context, Result, bail};
use fleet_engine::{Settings, Tokens, json_file, locked};
use fleet_os::files;
use fleet_proto::tls;
use rustls::{
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
    server::{ClientHello, ResolvesServerCert},
    sign::CertifiedKey,
};
use serde::{Deserialize, Serialize};
use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

const LOOK_FOR_RENEWAL: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(crate) struct Identity {
    own: Arc<CertifiedKey>,
    /// The team's own as it was when an earlier release made invitations that pin it.
    pinned_earlier: Option<Arc<CertifiedKey>>,
    /// The files of its certificate and its key, and what they last held.
    teams: Option<([PathBuf; 2], Mutex<Arc<CertifiedKey>>)>,
}

/// Both in one file, so that neither can exist without the other.
#[derive(Deserialize, Serialize)]
struct Pem {
    certificate: String,
    key: String,
}

impl Pem {
    fn read([certificate, key]: &[PathBuf; 2]) -> Result<Self> {
        let read = |path: &PathBuf| files::read(path).with_context(|| path.display().to_string());
        Ok(Self {
            certificate: read(certificate)?,
            key: read(key)?,
        })
    }

    fn parse(&self) -> Result<Arc<CertifiedKey>> {
        let chain = CertificateDer::pem_slice_iter(self.certificate.as_bytes());
        let chain: Vec<_> = chain.map_while(Result::ok).collect();
        anyhow::ensure!(
            !chain.is_empty(),
            "the certificate's file holds no certificate in PEM form"
        );
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes())
            .ok()
            .context("the key's file holds no unencrypted key in PEM form")?;
        let pair = CertifiedKey::from_der(chain, key, &tls::provider());
        Ok(pair
            .context("the key does not suit the certificate")?
            .into())
    }
}

fn fingerprint(pair: &CertifiedKey) -> String {
    fleet_proto::sha256(&pair.cert[0])
}

impl Identity {
    pub(crate) async fn load(settings: &Settings, tokens: &Tokens) -> Result<Arc<Self>> {
        let files = match (&settings.serve.certificate, &settings.serve.key) {
            (Some(certificate), Some(key)) => Some([certificate.clone(), key.clone()]),
            (None, None) => None,
            _ => bail!("[serve] in config.toml needs both certificate and key, or neither"),
        };
        let pem = files.as_ref().map(Pem::read).transpose()?;
        let teams = pem.as_ref().map(Pem::parse).transpose()?;
        let has_invited = !tokens.current()?.is_empty();
        let earlier = kept(settings, "pinned.json", || {
            Ok(Vec::from_iter(pem.filter(|_| has_invited)))
        });
        Ok(Arc::new(Self {
            pinned_earlier: earlier.await?.first().map(Pem::parse).transpose()?,
            own: kept(settings, "identity.json", self_signed)
                .await?
                .parse()?,
            teams: files.zip(teams.map(Mutex::new)),
        }))
    }

    /// What a new invitation pins.
    pub(crate) fn fingerprint(&self) -> String {
        fingerprint(&self.own)
    }

    pub(crate) fn acceptor(
        self: &Arc<Self>,
        protocols: &[&[u8]],
    ) -> Result<tokio_rustls::TlsAcceptor> {
        let builder = rustls::ServerConfig::builder_with_provider(tls::provider())
            .with_safe_default_protocol_versions()?;
        let mut config = builder
            .with_no_client_auth()
            .with_cert_resolver(self.clone());
        config.alpn_protocols = protocols.iter().map(|name| name.to_vec()).collect();
        Ok(Arc::new(config).into())
    }

    /// It never ends. A pair that is half written does not parse, and the last one stays.
    pub(crate) async fn follow_renewals(&self) {
        let Some((paths, current)) = &self.teams else {
            return std::future::pending().await;
        };
        let mut known = [None; 2];
        loop {
            tokio::time::sleep(LOOK_FOR_RENEWAL).await;
            let stamps = paths.each_ref().map(|it| files::stamp(it));
            if std::mem::replace(&mut known, stamps) != stamps {
                match Pem::read(paths).and_then(|pem| pem.parse()) {
                    Ok(renewed) => *locked(current) = renewed,
                    Err(error) => tracing::warn!("the certificate is not renewed: {error:#}"),
                }
            }
        }
    }
}

impl ResolvesServerCert for Identity {
    fn resolve(&self, hello: ClientHello) -> Option<Arc<CertifiedKey>> {
        let is_asked_for = |pair: &&Arc<CertifiedKey>| {
            hello.server_name() == Some(&tls::pinned_name(&fingerprint(pair)))
        };
        let pinned = [&self.own]
            .into_iter()
            .chain(&self.pinned_earlier)
            .find(is_asked_for);
        let teams = self
            .teams
            .as_ref()
            .map(|(_, current)| locked(current).clone());
        pinned.cloned().or(teams).or(Some(self.own.clone()))
    }
}

/// What a file of the server's holds. It is made the first time.
async fn kept<T: Serialize + serde::de::DeserializeOwned>(
    settings: &Settings,
    name: &str,
    make: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let file = settings.server_dir().join(name);
    let _lock = json_file::lock(&file).await?;
    if let Some(stored) = json_file::read(&file)? {
        return Ok(stored);
    }
    let made = make()?;
    json_file::write(&file, &made)?;
    Ok(made)
}

fn self_signed() -> Result<Pem> {
    // Decks check the fingerprint alone. The names are for other gRPC clients.
    let names = ["fleet-deck", "localhost", "127.0.0.1"].map(String::from);
    let made = rcgen::generate_simple_self_signed(names)?;
    Ok(Pem {
        certificate: made.cert.pem(),
        key: made.signing_key.serialize_pem(),
    })
}
