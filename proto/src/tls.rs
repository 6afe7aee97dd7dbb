//! Invitations to a team server, and the TLS connection that one pins.

use rustls::{
    ClientConfig, DigitallySignedStruct, SignatureScheme,
    client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature},
    pki_types::{CertificateDer, ServerName, UnixTime},
};
use std::{io, str::FromStr, sync::Arc, time::Duration};
use tokio::net::TcpStream;
use tokio_rustls::{TlsConnector, client::TlsStream};

/// The ALPN name of a deck, or any other gRPC client.
pub const ALPN_CLIENT: &[u8] = b"h2";
/// The ALPN name of a dial-out agent. It sends its secret as a line, reads `ok` or a refusal as a
/// line, and then serves gRPC.
pub const ALPN_HOST: &[u8] = b"fleet-deck-host/1";

const PREFIX: &str = "fleetdeck1";

// russh needs ring anyway, and a second crypto library would double the agent's size.
#[allow(deprecated)]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// The name that a client asks for, to be shown the certificate that it pins.
pub fn pinned_name(fingerprint: &str) -> String {
    format!(
        "pin-{}.fleet-deck",
        fingerprint.get(..32).unwrap_or_default()
    )
}

/// A token's secret, and the SHA-256 of the certificate of the server that knows it.
///
/// It has neither `Debug` nor `Display`, so that it cannot reach a log by accident.
#[derive(Clone)]
pub struct Invitation {
    pub secret: String,
    pub fingerprint: String,
}

impl Invitation {
    pub fn reveal(&self) -> String {
        format!("{PREFIX}.{}.{}", self.secret, self.fingerprint)
    }

    /// Connects to the server, and to nothing that shows another certificate: that is
    /// [`io::ErrorKind::PermissionDenied`].
    pub async fn dial(&self, address: &str, alpn: &[u8]) -> io::Result<TlsStream<TcpStream>> {
        let provider = provider();
        let pin = Pin {
            fingerprint: self.fingerprint.clone(),
            provider: provider.clone(),
        };
        let mut config = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(io::Error::other)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(pin))
            .with_no_client_auth();
        config.alpn_protocols = vec![alpn.to_vec()];
        let handshake = async {
            let tcp = TcpStream::connect(address).await?;
            tcp.set_nodelay(true)?;
            let name =
                ServerName::try_from(pinned_name(&self.fingerprint)).map_err(io::Error::other)?;
            TlsConnector::from(Arc::new(config))
                .connect(name, tcp)
                .await
        };
        let timed_out = |_| io::Error::new(io::ErrorKind::TimedOut, "no answer within 10 s");
        tokio::time::timeout(Duration::from_secs(10), handshake)
            .await
            .map_err(timed_out)?
            .map_err(
                |error| match error.get_ref().and_then(|inner| inner.downcast_ref()) {
                    Some(rustls::Error::InvalidCertificate(_)) => io::Error::new(
                        io::ErrorKind::PermissionDenied,
                        "its certificate is not the one in the invitation; if it was replaced on \
                         purpose, ask for a new invitation",
                    ),
                    _ => error,
                },
            )
    }
}

impl FromStr for Invitation {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_hash =
            |part: &str| part.len() == 64 && part.bytes().all(|byte| byte.is_ascii_hexdigit());
        // Mail and chat programs wrap long lines.
        let text: String = text
            .trim_start_matches('\u{feff}')
            .split_whitespace()
            .collect();
        match text.to_ascii_lowercase().split('.').collect::<Vec<_>>()[..] {
            [PREFIX, secret, fingerprint] if is_hash(secret) && is_hash(fingerprint) => Ok(Self {
                secret: secret.into(),
                fingerprint: fingerprint.into(),
            }),
            _ => Err(
                "that is not an invitation; give the whole line that `aggregator token add` \
                 printed",
            ),
        }
    }
}

#[derive(Debug)]
struct Pin {
    fingerprint: String,
    provider: Arc<CryptoProvider>,
}

impl ServerCertVerifier for Pin {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if crate::sha256(certificate) == self.fingerprint {
            Ok(ServerCertVerified::assertion())
        } else {
            Err(rustls::CertificateError::ApplicationVerificationFailure.into())
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(
            message,
            certificate,
            signature,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(
            message,
            certificate,
            signature,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider
            .signature_verification_algorithms
            .supported_schemes()
    }
}
