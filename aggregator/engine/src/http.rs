//! How Fleet Deck makes a request to a push service or for a release.

use ureq::{
    Agent,
    config::ConfigBuilder,
    tls::{RootCerts, TlsConfig},
    typestate::AgentScope,
};

/// It trusts the authorities that this machine trusts, and goes through its proxy.
pub fn client() -> ConfigBuilder<AgentScope> {
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(fleet_proto::tls::provider())
        .root_certs(RootCerts::PlatformVerifier);
    Agent::config_builder().tls_config(tls.build())
}
