//! The proxy, the certificates and the time limit for a URL, from git's settings and the environment.

use std::env;
use std::io::{self, ErrorKind};
use std::time::Duration;

use anyhow::{Context, Result};
use gix::bstr::{BStr, ByteSlice};
use gix::config::Source;
use gix::config::file::SectionRef;
use gix::protocol::transport::client::blocking_io::http;
use gix::url::Scheme;
use gix::{Repository, Url};

use super::remote::without_credentials;

/// How long a server may be silent. git's `http.lowSpeedTime` can shorten it.
const PATIENCE_SECONDS: u64 = 30;

/// What git would use to connect and we cannot: each setting, and its variable.
const UNSUPPORTED: [(&str, Option<&str>); 6] = [
    ("http.sslCAPath", Some("GIT_SSL_CAPATH")),
    ("http.sslCert", Some("GIT_SSL_CERT")),
    ("http.proxySSLCAInfo", Some("GIT_PROXY_SSL_CAINFO")),
    ("http.proxySSLCert", Some("GIT_PROXY_SSL_CERT")),
    ("http.pinnedPubkey", None),
    ("http.cookieFile", None),
];
const UNSUPPORTED_FOR_DAEMONS: [(&str, Option<&str>); 1] = [("core.gitProxy", Some("GIT_PROXY_COMMAND"))];

pub struct Settings {
    pub http: http::Options,
    /// The name of each setting that git would use for this URL, and that has no effect here.
    pub unsupported: Vec<String>,
}

impl Settings {
    pub fn read(mut repository: Repository, url: &Url) -> Result<Self> {
        // The cause could quote a proxy's password.
        let http = narrow_to(url, &mut repository).and_then(|()| http_options(&repository, url)).ok();
        let mut http = http.context("a proxy variable, or one of git's http settings, is not valid")?;
        if !(1..=PATIENCE_SECONDS).contains(&http.low_speed_time_seconds) {
            (http.low_speed_time_seconds, http.low_speed_limit_bytes_per_second) = (PATIENCE_SECONDS, 0);
        }
        http.low_speed_limit_bytes_per_second = http.low_speed_limit_bytes_per_second.max(1);
        http.connect_timeout = Some(Duration::from_secs(http.low_speed_time_seconds));
        Ok(Self { http, unsupported: unsupported(&repository, url) })
    }

    pub fn patience(&self) -> Duration {
        Duration::from_secs(self.http.low_speed_time_seconds)
    }

    /// Why talking to the server failed, with the settings that may be to blame.
    pub fn explain(&self, error: &gix::Error) -> String {
        let mut cause = if error.iter_errors().any(is_timeout) {
            format!("no answer for {} s", self.patience().as_secs())
        } else {
            error.probable_cause().to_string()
        };
        if let Some(proxy) = self.http.proxy.as_ref().filter(|proxy| !proxy.is_empty()) {
            cause += &format!("; the proxy is set to {}", without_credentials(proxy));
        }
        if let Some(file) = self.http.ssl_ca_info.as_ref().filter(|_| cause.contains("SSL")) {
            cause += &format!("; http.sslCAInfo is {}", file.display());
        }
        cause
    }
}

/// Makes the settings that git would choose for `url` the ones in force, which the library does not.
fn narrow_to(url: &Url, repository: &mut Repository) -> Result<()> {
    let mut config = repository.config_snapshot_mut();
    // The longest `[http "URL"]` wins, and a variable wins over that.
    let rank = |section: &SectionRef| match section.header().subsection_name() {
        Some(scope) => covers(scope, url).then_some(scope.len()),
        None => (section.meta().source == Source::EnvOverride).then_some(usize::MAX),
    };
    let mut sections: Vec<_> =
        config.sections_by_name("http").into_iter().flatten().filter(|section| rank(section).is_some()).collect();
    sections.sort_by_key(rank);
    let settings = sections.iter().flat_map(|section| {
        section.value_names().filter_map(|key| Some(format!("http.{key}={}", section.value(&key)?)))
    });
    // `http.proxy` wins over this one.
    let settings: Vec<_> = settings.chain([format!("gitoxide.http.proxy={}", proxy_variable(url))]).collect();
    config.append_config(settings.iter().map(String::as_str), Source::Api)?;
    Ok(config.commit().map(drop)?)
}

/// Whether a section `[http "scope"]` is about `url`.
fn covers(scope: &BStr, url: &Url) -> bool {
    let folders = |url: &Url| format!("{}/", url.path.to_str_lossy().trim_end_matches('/'));
    let labels =
        |url: &Url| url.host().unwrap_or_default().to_lowercase().split('.').map(String::from).collect::<Vec<_>>();
    gix::url::parse(scope).is_ok_and(|scope| {
        let (patterns, labels) = (labels(&scope), labels(url));
        (&scope.scheme, scope.port_or_default(), patterns.len()) == (&url.scheme, url.port_or_default(), labels.len())
            && patterns.iter().zip(&labels).all(|(pattern, label)| pattern == "*" || pattern == label)
            && scope.user().is_none_or(|user| url.user() == Some(user))
            && folders(url).starts_with(&folders(&scope))
    })
}

fn http_options(repository: &Repository, url: &Url) -> Result<http::Options> {
    let options = repository.transport_options(url.to_bstring().as_bstr(), None)?;
    let config = repository.config_snapshot();
    let Some(mut http) = options.and_then(|options| options.downcast::<http::Options>().ok()) else {
        let seconds = config.integer("http.lowSpeedTime").and_then(|seconds| seconds.try_into().ok());
        return Ok(http::Options { low_speed_time_seconds: seconds.unwrap_or_default(), ..Default::default() });
    };
    // Git for Windows names its own bundle, and leaves it unused in favour of the system's certificates.
    let is_schannel = config.string("http.sslBackend").is_some_and(|backend| backend == "schannel");
    if is_schannel && config.boolean("http.schannelUseSSLCAInfo").is_none() {
        http.ssl_ca_info = None;
    }
    Ok(*http)
}

fn proxy_variable(url: &Url) -> String {
    let names = [url.scheme.as_str(), "all"].map(|kind| format!("{kind}_proxy"));
    let mut values = names.iter().flat_map(|name| [env::var(name), env::var(name.to_uppercase())]).flatten();
    values.find(|value| !value.is_empty()).unwrap_or_default()
}

fn unsupported(repository: &Repository, url: &Url) -> Vec<String> {
    let is_set = |variable: &&str| env::var_os(variable).is_some_and(|value| !value.is_empty());
    let settings = if url.scheme == Scheme::Git { &UNSUPPORTED_FOR_DAEMONS[..] } else { &UNSUPPORTED };
    let name_if_set = |(key, variable): &(&str, Option<&str>)| {
        let in_config = repository.config_snapshot().string(*key).map(|_| format!("git's {key}"));
        variable.filter(is_set).map(String::from).or(in_config)
    };
    settings.iter().filter_map(name_if_set).collect()
}

fn is_timeout(error: &(dyn std::error::Error + 'static)) -> bool {
    let is_silent = |error: &io::Error| matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::WouldBlock);
    error.downcast_ref().is_some_and(curl::Error::is_operation_timedout) || error.downcast_ref().is_some_and(is_silent)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_scope_covers_what_it_does_for_git() {
        let url = gix::url::parse("https://me@git.example.invalid/team/dsh.git").unwrap();
        for (scope, covers) in [
            ("https://git.example.invalid", true),
            ("https://GIT.example.invalid:443/team/", true),
            ("https://me@*.example.invalid/team/dsh.git", true),
            ("http://git.example.invalid", false),
            ("https://git.example.invalid:8443", false),
            ("https://*.invalid", false),
            ("https://git.example", false),
            ("https://you@git.example.invalid", false),
            ("https://git.example.invalid/tea", false),
        ] {
            assert_eq!(super::covers(scope.into(), &url), covers, "{scope}");
        }
    }
}
