//! The names under which the board is served. A request under any other is refused, so that no
//! other site can have a browser reach it by pointing a name of its own here.

use fleet_engine::{BadSettings, WebSettings};
use std::net::SocketAddr;
use url::{Host, Url};

pub(crate) struct Address {
    url: Url,
    /// Of a request that comes straight to the listener.
    own_scheme: &'static str,
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

impl Address {
    pub(crate) fn of(settings: &WebSettings, local: SocketAddr) -> Result<Self, BadSettings> {
        let refuse = |why: String| Err(BadSettings(format!("{why}; see docs/web.md")));
        let has_tls = settings.certificate.is_some();
        let own_scheme = if has_tls { "https" } else { "http" };
        if has_tls != settings.key.is_some() {
            return refuse(
                "[web] in config.toml needs both certificate and key, or neither".into(),
            );
        }
        let is_protected = settings.url.is_some() && (has_tls || settings.behind_proxy);
        if !local.ip().is_loopback() && !is_protected {
            return refuse(format!(
                "{local} is not loopback, so [web] in config.toml needs a url, and either a \
                 certificate and key or behind_proxy = true"
            ));
        }
        let own = || Url::parse(&format!("{own_scheme}://{local}")).ok();
        match settings.url.clone().or_else(own) {
            Some(url) if url.path() != "/" => {
                refuse(format!("the [web] url {url} must have no path"))
            }
            Some(url)
                if url.scheme() == "https" || (url.scheme() == "http" && is_loopback(&url)) =>
            {
                Ok(Self { url, own_scheme })
            }
            _ => refuse("the [web] url must start with https://".into()),
        }
    }

    /// Such as `https://board.example.com`.
    pub(crate) fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    /// Whether a request's `Host` is one of ours.
    pub(crate) fn has_host(&self, host: &str) -> bool {
        let asked = Url::parse(&format!("{}://{host}", self.url.scheme()));
        // nginx's `$host` leaves the port out.
        let is_ours = |asked: &Url| {
            asked.host() == self.url.host() && [None, self.url.port()].contains(&asked.port())
        };
        asked.is_ok_and(|asked| is_ours(&asked) || is_loopback(&asked))
    }

    /// Whether a request with this `Host` is likely to share its cookies with other programs: those on
    /// loopback over plain HTTP, or the one that has this name's usual port.
    pub(crate) fn shares_cookies(&self, host: &str) -> bool {
        match Url::parse(&format!("http://{host}")).is_ok_and(|asked| is_loopback(&asked)) {
            true => self.own_scheme == "http",
            false => self.url.port().is_some(),
        }
    }

    /// Whether a request with this `Host` has come over TLS, to us or to a proxy.
    pub(crate) fn is_secure(&self, host: &str) -> bool {
        let is_local = Url::parse(&format!("http://{host}")).is_ok_and(|asked| is_loopback(&asked));
        self.own_scheme == "https" || (!is_local && self.url.scheme() == "https")
    }

    /// Whether a request with this `Host` and this `Origin` comes from one of our own pages.
    pub(crate) fn has_origin(&self, host: &str, origin: &str) -> bool {
        let is_local = Url::parse(origin).is_ok_and(|origin| is_loopback(&origin));
        origin == self.origin() || (is_local && origin == format!("{}://{host}", self.own_scheme))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(url: Option<&str>, behind_proxy: bool, local: &str) -> Result<Address, BadSettings> {
        let url = url.map(|url| url.parse().unwrap());
        Address::of(
            &WebSettings {
                url,
                behind_proxy,
                ..WebSettings::default()
            },
            local.parse().unwrap(),
        )
    }

    #[test]
    fn off_loopback_it_needs_tls_or_a_declared_proxy() {
        let url = Some("https://board.example.com");
        assert!(
            address(None, false, "127.0.0.1:1").is_ok() && address(url, true, "0.0.0.0:1").is_ok()
        );
        assert!(
            address(None, true, "0.0.0.0:1").is_err() && address(url, false, "0.0.0.0:1").is_err()
        );
        assert!(address(Some("http://board.example.com"), true, "0.0.0.0:1").is_err());
    }

    #[test]
    fn only_its_own_names_and_pages_are_served() {
        let address = address(Some("https://board.example.com"), false, "127.0.0.1:1").unwrap();
        let hosts = [
            "BOARD.example.com",
            "localhost:9",
            "[::1]:1",
            "other.example.com",
            "localhost.example.com",
            "",
        ];
        assert_eq!(
            hosts.map(|host| address.has_host(host)),
            [true, true, true, false, false, false]
        );
        let origins = [
            "https://board.example.com",
            "http://localhost:1",
            "http://localhost:2",
            "null",
        ];
        assert_eq!(
            origins.map(|it| address.has_origin("localhost:1", it)),
            [true, true, false, false]
        );
    }
}
