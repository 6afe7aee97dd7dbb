//! The board over HTTP, as a browser would ask for it.

use crate::{PATIENCE, Running, World, within};
use std::io::{BufRead, BufReader};
use ureq::http::{HeaderMap, Request};
use url::{Url, form_urlencoded::Serializer};

/// A real `deck web`.
pub struct Web {
    pub running: Running,
    /// The one that it printed.
    pub link: String,
}

impl Web {
    pub fn start(world: &World) -> Self {
        let mut running = world.start("deck", &["web", "--listen", "127.0.0.1:0"]);
        let link = running.first_line();
        assert!(link.contains("/pair/"), "{}", world.log());
        Self { running, link }
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Reply {
    #[track_caller]
    pub fn is(self, status: u16, words: &str) -> Self {
        let is_so = self.status == status && self.body.contains(words);
        assert!(is_so, "expected {status} and {words:?}, got {self:#?}");
        self
    }

    /// The text between the first `start` and the next quote, less its escapes.
    #[track_caller]
    pub fn after(&self, start: &str) -> String {
        let (_, rest) = self
            .body
            .split_once(start)
            .unwrap_or_else(|| panic!("no {start} in {self:#?}"));
        rest.split('"').next().unwrap().replace("&amp;", "&")
    }

    /// The hidden fields of the first form that sends an order.
    pub fn hidden_fields(&self) -> Vec<(String, String)> {
        // The toasts come before it, and have forms too. A part of a page has neither.
        let main = self.body.rsplit("<main").next().unwrap();
        let form = main
            .split("action=\"/orders\"")
            .nth(1)
            .unwrap()
            .split("</form>")
            .next()
            .unwrap();
        let field = |input: &str| {
            let parts: Vec<&str> = input.split('"').collect();
            (parts[0].into(), parts[2].into())
        };
        form.split("type=\"hidden\" name=\"")
            .skip(1)
            .map(field)
            .collect()
    }
}

/// The updates of one open page, each a line.
pub type Page = Box<dyn Iterator<Item = String> + Send>;

#[derive(Clone)]
pub struct WebClient {
    pub origin: String,
    pub cookie: String,
}

impl WebClient {
    pub fn stranger(link: &str) -> Self {
        let origin = Url::parse(link.trim())
            .unwrap()
            .origin()
            .ascii_serialization();
        Self {
            origin,
            cookie: String::new(),
        }
    }

    pub fn pair(link: &str) -> Self {
        let mut client = Self::stranger(link);
        let reply = client
            .post("/pair", &[("link", link), ("name", "Test phone")])
            .is(303, "");
        client.cookie = reply.headers["set-cookie"]
            .to_str()
            .unwrap()
            .split(';')
            .next()
            .unwrap()
            .into();
        client
    }

    /// Makes a token on the world's team server, and pairs as that.
    pub fn of_member(world: &World, name: &str, role: &str, flags: &[&str]) -> Self {
        world.invite(name, role, flags);
        Self::pair(
            &world
                .run("aggregator", &["device", "pair", name], "")
                .ends(0, "/pair/")
                .stdout,
        )
    }

    fn open(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: String,
    ) -> ureq::http::Response<ureq::Body> {
        let agent = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None);
        let agent: ureq::Agent = agent.timeout_recv_response(Some(PATIENCE)).build().into();
        let request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.origin));
        let request = headers.iter().fold(request, |request, (name, value)| {
            request.header(*name, *value)
        });
        let request = request.header("cookie", &self.cookie);
        match method {
            "GET" => agent.run(request.body(()).unwrap()),
            _ => agent.run(request.body(body).unwrap()),
        }
        .unwrap()
    }

    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: String) -> Reply {
        let (head, mut body) = self.open(method, path, headers, body).into_parts();
        let body = String::from_utf8_lossy(&body.read_to_vec().unwrap()).into();
        Reply {
            status: head.status.as_u16(),
            headers: head.headers,
            body,
        }
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, &[], String::new())
    }

    pub fn post(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        let headers = [
            ("origin", &*self.origin),
            ("content-type", "application/x-www-form-urlencoded"),
        ];
        self.send(
            "POST",
            path,
            &headers,
            Serializer::new(String::new()).extend_pairs(fields).finish(),
        )
    }

    /// Asks for a page until it has these words.
    #[track_caller]
    pub fn see(&self, path: &str, words: &str) -> Reply {
        within(PATIENCE, || {
            std::thread::sleep(std::time::Duration::from_millis(80));
            self.get(path).body.contains(words)
        });
        self.get(path).is(200, words)
    }

    /// It ends when the server ends it, or after `PATIENCE`.
    pub fn follow(&self, page: &str) -> Page {
        let path = format!(
            "/live?{}",
            Serializer::new(String::new())
                .append_pair("page", page)
                .finish()
        );
        let body = self
            .open("GET", &path, &[], String::new())
            .into_body()
            .into_reader();
        let (lines, started) = (BufReader::new(body).lines(), std::time::Instant::now());
        let lines = lines
            .map_while(Result::ok)
            .take_while(move |_| started.elapsed() < PATIENCE);
        Box::new(lines.filter(|line| line.starts_with("data:")))
    }
}
