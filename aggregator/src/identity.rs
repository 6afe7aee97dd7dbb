//! The server's certificate: the team's own, or one that is made at first use.

use anyhow::{Context, Result, bail};
use fleet_engine::{Settings, json_file};
use fleet_proto::tls;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use serde::{Deserialize, Serialize};
use std::{path::Path, sync::Arc};

pub(crate) struct Identity {
    chain: Vec<CertificateDer<'static>>,
    key: PrivateKeyDer<'static>,
}

/// Both in one file, so that neither can exist without the other.
#[derive(Deserialize, Serialize)]
struct Pem {
    certificate: String,
    key: String,
}

impl Identity {
    pub(crate) async fn load(settings: &Settings) -> Result<Self> {
        match (&settings.serve.certificate, &settings.serve.key) {
            (Some(certificate), Some(key)) => Self::read(certificate, key),
            (None, None) => Self::parse(own(settings).await?),
            _ => bail!("[serve] in config.toml needs both certificate and key, or neither"),
        }
    }

    fn read(certificate: &Path, key: &Path) -> Result<Self> {
        let read =
            |path: &Path| fleet_os::files::read(path).with_context(|| path.display().to_string());
        Self::parse(Pem {
            certificate: read(certificate)?,
            key: read(key)?,
        })
    }

    fn parse(pem: Pem) -> Result<Self> {
        let chain: Vec<_> = CertificateDer::pem_slice_iter(pem.certificate.as_bytes())
            .map_while(Result::ok)
            .collect();
        anyhow::ensure!(
            !chain.is_empty(),
            "the certificate's file holds no certificate in PEM form"
        );
        let key = PrivateKeyDer::from_pem_slice(pem.key.as_bytes())
            .ok()
            .context("the key's file holds no unencrypted key in PEM form")?;
        Ok(Self { chain, key })
    }

    pub(crate) fn fingerprint(&self) -> String {
        fleet_proto::sha256(&self.chain[0])
    }

    pub(crate) fn acceptor(self, protocols: &[&[u8]]) -> Result<tokio_rustls::TlsAcceptor> {
        let builder = rustls::ServerConfig::builder_with_provider(tls::provider())
            .with_safe_default_protocol_versions()?;
        let mut config = builder
            .with_no_client_auth()
            .with_single_cert(self.chain, self.key)
            .context("the key does not suit the certificate")?;
        config.alpn_protocols = protocols.iter().map(|name| name.to_vec()).collect();
        Ok(Arc::new(config).into())
    }
}

async fn own(settings: &Settings) -> Result<Pem> {
    let file = settings.server_dir().join("identity.json");
    let _lock = json_file::lock(&file).await?;
    if let Some(pem) = json_file::read(&file)? {
        return Ok(pem);
    }
    // Decks check the fingerprint alone. The names are for other gRPC clients.
    let made = rcgen::generate_simple_self_signed(
        ["fleet-deck", "localhost", "127.0.0.1"].map(String::from),
    )?;
    let pem = Pem {
        certificate: made.cert.pem(),
        key: made.signing_key.serialize_pem(),
    };
    json_file::write(&file, &pem)?;
    Ok(pem)
}
