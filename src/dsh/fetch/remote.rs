//! Talking to a git server.

use std::collections::BTreeMap;
use std::net::{TcpStream, ToSocketAddrs};
use std::num::NonZeroU32;
use std::path::Path;

use anyhow::Result;
use gix::progress::Discard;
use gix::protocol::transport::Protocol;
use gix::protocol::transport::client::blocking_io::{Transport, connect};
use gix::protocol::transport::client::git::{ConnectMode, blocking_io as daemon};
use gix::remote::fetch::{Shallow, Tags};
use gix::remote::{Connection, Direction, ref_map};
use gix::url::Scheme;
use gix::{ObjectId, Repository, Url};
use tempfile::TempDir;

use super::cache;
use super::settings::Settings;
use crate::dsh::release::{Error, Revision};

const DAEMON_PORT: u16 = 9418;

pub struct Remote {
    /// The URL as it may be shown.
    pub name: String,
    /// The URL after git's `url.*.insteadOf`.
    url: Url,
    settings: Settings,
    /// An empty repository to ask from, so that a mistyped command leaves nothing in the cache.
    scratch: TempDir,
}

impl Remote {
    pub fn new(url: &str) -> Result<Self> {
        let (name, scratch) = (without_credentials(url), tempfile::tempdir()?);
        cache::init(scratch.path())?;
        let repository = open(scratch.path())?;
        // The cause would quote the password.
        let remote = repository
            .remote_at(url)
            .map_err(|_| Error::Unreachable { repo: name.clone(), cause: "not a valid URL".into() })?;
        let url = remote.url(Direction::Fetch).expect("it was made from a URL").clone();
        if ![Scheme::Https, Scheme::Http, Scheme::Git, Scheme::File].contains(&url.scheme) {
            return Err(Error::Protocol { repo: without_credentials(&url.to_string()) }.into());
        }
        let settings = Settings::read(repository, &url)?;
        for setting in &settings.unsupported {
            anstream::eprintln!("warning: {setting} has no effect here; to use it, clone with git and pass the path");
        }
        Ok(Self { name, url, settings, scratch })
    }

    /// The commit behind each name that `revision` could mean.
    pub fn refs(&self, revision: Revision) -> Result<BTreeMap<String, ObjectId>, Error> {
        let only_tags = matches!(revision, Revision::Tag(_));
        let options = ref_map::Options { prefix_from_spec_as_filter_on_remote: only_tags, ..Default::default() };
        let (listing, _) =
            self.talk(self.scratch.path(), "refs/tags/*:refs/tags/*", |server| server.ref_map(Discard, options))?;
        let refs = listing.remote_refs.iter().map(|reference| reference.unpack());
        Ok(refs.filter_map(|(name, id, peeled)| Some((name.to_string(), peeled.or(id)?.into()))).collect())
    }

    /// Fetches into the repository `dir`, one commit deep.
    pub fn fetch(&self, dir: &Path, refspec: &str) -> Result<(), Error> {
        self.talk(dir, refspec, |server| {
            let fetch = server.prepare_fetch(Discard, Default::default())?;
            fetch.with_shallow(Shallow::DepthAtRemote(NonZeroU32::MIN)).receive(Discard, &|| false).map(drop)
        })
    }

    fn talk<T>(
        &self,
        dir: &Path,
        refspec: &str,
        ask: impl FnOnce(Connection<Box<dyn Transport + Send>>) -> gix::Result<T>,
    ) -> Result<T, Error> {
        let answer = open(dir).and_then(|repository| {
            let remote = repository.remote_at_without_url_rewrite(self.url.to_bstring())?.with_fetch_tags(Tags::None);
            let remote = remote.with_refspecs([refspec], Direction::Fetch)?;
            let server = remote.to_connection_with_transport(self.transport()?);
            ask(server.with_transport_options(Box::new(self.settings.http.clone())))
        });
        answer.map_err(|error| Error::Unreachable { repo: self.name.clone(), cause: self.settings.explain(&error) })
    }

    fn transport(&self) -> gix::Result<Box<dyn Transport + Send>> {
        let (Scheme::Git, Some(host)) = (&self.url.scheme, self.url.host()) else {
            return connect::connect(
                self.url.clone(),
                connect::Options { version: Protocol::V2, ..Default::default() },
            );
        };
        // The library's own connection to a git daemon waits for ever.
        let [read, write] = self.socket(host).map_err(gix::Error::from_error)?;
        let (path, host) = (self.url.path.clone(), Some((host, self.url.port)));
        Ok(Box::new(daemon::Connection::new(read, write, Protocol::V2, path, host, ConnectMode::Daemon, false)))
    }

    fn socket(&self, host: &str) -> std::io::Result<[TcpStream; 2]> {
        let patience = self.settings.patience();
        let address = (host, self.url.port.unwrap_or(DAEMON_PORT)).to_socket_addrs()?.next();
        let socket = TcpStream::connect_timeout(&address.ok_or(std::io::ErrorKind::HostUnreachable)?, patience)?;
        socket.set_read_timeout(Some(patience))?;
        socket.set_write_timeout(Some(patience))?;
        Ok([socket.try_clone()?, socket])
    }
}

/// With the user's git settings. A mistyped URL gets an error, not a prompt for a password.
fn open(dir: &Path) -> gix::Result<Repository> {
    gix::open::Options::default()
        .config_overrides([
            "gitoxide.credentials.terminalPrompt=false",
            "clone.rejectShallow=false",
            "core.logAllRefUpdates=false",
        ])
        .open(dir)
}

pub fn without_credentials(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.into() };
    let authority = rest.split('/').next().unwrap_or_default();
    format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}
