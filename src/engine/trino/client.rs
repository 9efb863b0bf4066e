//! Requests to the coordinator, repeated where the protocol says to.

use std::sync::Arc;
use std::time::{Duration, Instant};

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::{Method, RequestBuilder, Response, StatusCode, Url};

use super::address::{Address, Secret};
use super::fault::{cannot_connect, lost};
use super::reply::Reply;
use crate::model::{Error, ErrorCode, Result, words};

/// The name under which queries show on the cluster.
const SOURCE: &str = "headcount";
const CONNECT_TIME: Duration = Duration::from_secs(10);
/// A coordinator answers within a second or two, even while it has nothing new to say.
const SILENCE: Duration = Duration::from_secs(30);
/// The wait before a request is repeated, which doubles each time.
const FIRST_WAIT: Duration = Duration::from_millis(50);
/// For a gateway with nothing behind it: about six seconds in all.
const MOST_WHEN_UNAVAILABLE: u32 = 7;
const MOST_WHEN_BROKEN: u32 = 3;
/// How long a server may put one request off with status 429.
const MOST_PUT_OFF: Duration = Duration::from_secs(60);
const LONGEST_COMPLAINT: usize = 200;

pub(super) struct Client {
    http: reqwest::Client,
    pub(super) address: Address,
}

/// Why a request gave no reply.
enum Setback {
    Unavailable(StatusCode),
    PutOff(Option<Duration>),
    Broken(String),
    Final(Error),
}

impl Client {
    pub(super) fn new(address: Address) -> Result<Self> {
        let unusable = |cause: String| cannot_connect(&address, &cause, "Check SSL_CERT_FILE.");
        let mut roots = rustls::RootCertStore::empty();
        if address.origin.scheme() == "https" {
            roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        }
        #[allow(deprecated, reason = "ring builds without CMake")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = rustls::ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| unusable(error.to_string()))?
            .with_root_certificates(roots)
            .with_no_client_auth();
        let headers = headers([
            ("x-trino-source", Some(SOURCE)),
            // Without it, times lose their digits past the millisecond.
            ("x-trino-client-capabilities", Some("PARAMETRIC_DATETIME")),
            ("x-trino-user", address.user.as_deref()),
            ("x-trino-catalog", address.catalog.as_deref()),
            ("x-trino-schema", address.schema.as_deref()),
        ])?;
        let http = reqwest::Client::builder()
            .tls_backend_preconfigured(tls)
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIME)
            .read_timeout(SILENCE)
            .user_agent(concat!("headcount/", env!("CARGO_PKG_VERSION")))
            .default_headers(headers)
            .build()
            .map_err(|error| unusable(cause(&error)))?;
        Ok(Self { http, address })
    }

    /// Hands a statement in. Nothing runs until its reply is followed, so this is safe to repeat.
    pub(super) async fn submit(&self, sql: &str, headers: &HeaderMap) -> Result<Reply> {
        let post = || self.request(Method::POST, "/v1/statement").headers(headers.clone());
        self.exchange(|| post().body(sql.to_owned()), false).await
    }

    pub(super) async fn follow(&self, next: &str) -> Result<Reply> {
        self.exchange(|| self.request(Method::GET, next), true).await
    }

    /// Should this fail, the server's own limits end the statement.
    pub(super) async fn cancel(&self, next: &str) {
        let _ = self.exchange(|| self.request(Method::DELETE, next), true).await;
    }

    /// Only the path of `uri` is used: behind a proxy a coordinator may name itself without TLS.
    fn request(&self, method: Method, uri: &str) -> RequestBuilder {
        let mut url: Url = self.address.origin.clone();
        if let Ok(named) = url.join(uri) {
            url.set_path(named.path());
            url.set_query(named.query());
        }
        let request = self.http.request(method, url);
        match &self.address.secret {
            Some(Secret::Password(password)) => {
                request.basic_auth(self.address.user.as_deref().unwrap_or_default(), Some(password))
            }
            Some(Secret::Token(token)) => request.bearer_auth(token),
            None => request,
        }
    }

    async fn exchange(
        &self,
        request: impl Fn() -> RequestBuilder + Send + Sync,
        is_under_way: bool,
    ) -> Result<Reply> {
        let (started, mut attempts) = (Instant::now(), 0_u32);
        loop {
            let setback = match self.attempt(request(), is_under_way).await {
                Ok(reply) => return Ok(reply),
                Err(setback) => setback,
            };
            let usual = FIRST_WAIT * (1 << attempts.min(MOST_WHEN_UNAVAILABLE));
            attempts += 1;
            let (wait, may_repeat, cause) = match setback {
                Setback::Final(error) => return Err(error),
                Setback::Broken(cause) => (usual, attempts <= MOST_WHEN_BROKEN, cause),
                Setback::Unavailable(status) => {
                    (usual, attempts <= MOST_WHEN_UNAVAILABLE, format!("it answers {status}"))
                }
                Setback::PutOff(wait) => {
                    let wait = wait.unwrap_or_default().max(usual);
                    let may_repeat = started.elapsed().saturating_add(wait) <= MOST_PUT_OFF;
                    (wait, may_repeat, "it has too many requests".to_owned())
                }
            };
            match (may_repeat, is_under_way) {
                (true, _) => tokio::time::sleep(wait).await,
                (false, true) => return Err(lost(&cause)),
                (false, false) => {
                    let help = "Check that the server is up, and its host and port in --db. A port \
                                with TLS needs trinos://, and one without needs trino://.";
                    return Err(cannot_connect(&self.address, &cause, help));
                }
            }
        }
    }

    async fn attempt(&self, request: RequestBuilder, is_under_way: bool) -> Result<Reply, Setback> {
        let response = request.send().await.map_err(|error| self.unsent(&error))?;
        match response.status() {
            StatusCode::OK => {}
            StatusCode::TOO_MANY_REQUESTS => {
                let seconds = header(&response, RETRY_AFTER.as_str()).and_then(|s| s.parse().ok());
                return Err(Setback::PutOff(seconds.map(Duration::from_secs)));
            }
            status if matches!(status.as_u16(), 502..=504) => {
                return Err(Setback::Unavailable(status));
            }
            _ => return Err(Setback::Final(self.refusal(response, is_under_way).await)),
        }
        let transaction = header(&response, "x-trino-started-transaction-id");
        let cut_short = || Setback::Broken("its reply was cut short".to_owned());
        let body = response.bytes().await.map_err(|_| cut_short())?;
        let mut reply: Reply =
            serde_json::from_slice(&body).map_err(|error| match error.is_eof() {
                true => cut_short(),
                false => Setback::Broken("its reply is not that of a Trino coordinator".to_owned()),
            })?;
        if let Some(error) = &mut reply.error {
            error.message = self.without_secret(&error.message);
        }
        Ok(Reply { transaction, ..reply })
    }

    fn unsent(&self, error: &reqwest::Error) -> Setback {
        if error.is_builder() {
            let message = "TRINO_TOKEN holds a character that no token has.";
            return Setback::Final(Error::new(ErrorCode::BadOption, message, "Copy it again."));
        }
        let last = causes(error).last().and_then(|last| last.downcast_ref::<rustls::Error>());
        match last {
            Some(rustls::Error::InvalidCertificate(_)) => {
                let help = "Use the host name that is in the server's certificate. If it is signed \
                            by an authority of your own, set SSL_CERT_FILE to that one's PEM file.";
                Setback::Final(cannot_connect(&self.address, &cause(error), help))
            }
            _ => Setback::Broken(cause(error)),
        }
    }

    async fn refusal(&self, response: Response, is_under_way: bool) -> Error {
        let status = response.status();
        let kind = header(&response, "content-type").unwrap_or_default();
        let mut cause = format!("it answers {status}");
        if kind.starts_with("text/plain")
            && let Ok(text) = response.text().await
            && let Some(line) = self.without_secret(&text).lines().find(|line| !line.is_empty())
        {
            cause = format!("{cause} ({})", words::plain(&words::shorten(line, LONGEST_COMPLAINT)));
        }
        let help = match (status.as_u16(), &self.address.secret) {
            _ if is_under_way => return lost(&cause),
            (401 | 403, None) => {
                "To log in, write trinos:// and set TRINO_PASSWORD or TRINO_TOKEN."
            }
            (401 | 403, Some(Secret::Password(_))) => "Check the user in --db, and TRINO_PASSWORD.",
            (401 | 403, Some(Secret::Token(_))) => "Check TRINO_TOKEN, which may have expired.",
            _ => "Check that --db names the coordinator. If it is starting, try again in a minute.",
        };
        cannot_connect(&self.address, &cause, help)
    }

    /// A proxy's complaint may quote the request.
    fn without_secret(&self, text: &str) -> String {
        let Some(Secret::Password(secret) | Secret::Token(secret)) = &self.address.secret else {
            return text.to_owned();
        };
        let request = self.request(Method::GET, "/").build().ok();
        let sent = request.as_ref().and_then(|request| request.headers().get(AUTHORIZATION));
        let encoded = sent.and_then(|sent| sent.to_str().ok()?.rsplit(' ').next());
        let secrets = encoded.into_iter().chain([secret.as_str()]).filter(|one| !one.is_empty());
        secrets.fold(text.to_owned(), |text, secret| text.replace(secret, "***"))
    }
}

/// The headers that have a value.
pub(super) fn headers<const N: usize>(all: [(&'static str, Option<&str>); N]) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (name, value) in all {
        let Some(value) = value else { continue };
        let value = HeaderValue::from_bytes(value.as_bytes()).map_err(|_| {
            let message = format!("{} can't be sent to Trino.", words::quoted(value));
            Error::new(ErrorCode::BadOption, message, "Leave out its line breaks.")
        })?;
        headers.insert(name, value);
    }
    Ok(headers)
}

fn header(response: &Response, name: &str) -> Option<String> {
    Some(response.headers().get(name)?.to_str().ok()?.to_owned())
}

/// An I/O error doesn't give the error that it wraps as its source.
fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error as &(dyn std::error::Error + 'static)), |&error| {
        match error.downcast_ref::<std::io::Error>().and_then(std::io::Error::get_ref) {
            Some(wrapped) => Some(wrapped as &(dyn std::error::Error + 'static)),
            None => error.source(),
        }
    })
}

fn cause(error: &reqwest::Error) -> String {
    causes(error).last().map(ToString::to_string).unwrap_or_default()
}
