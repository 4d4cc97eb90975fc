//! Servers on loopback, each of which lives while a closure runs.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use crate::support::World;

/// Hands each connection to `serve`, on a thread of its own.
pub fn listening<T>(serve: impl Fn(TcpStream) -> io::Result<()> + Sync, test: impl FnOnce(SocketAddr) -> T) -> T {
    struct Stop<'a>(&'a AtomicBool, SocketAddr);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(true, SeqCst);
            drop(TcpStream::connect(self.1));
        }
    }
    let (listener, stopped, serve) = (TcpListener::bind("127.0.0.1:0").unwrap(), AtomicBool::new(false), &serve);
    let stop = Stop(&stopped, listener.local_addr().unwrap());
    std::thread::scope(|threads| {
        threads.spawn(|| {
            for client in listener.incoming().flatten().take_while(|_| !stopped.load(SeqCst)) {
                threads.spawn(move || serve(client));
            }
        });
        let stop = stop;
        test(stop.1)
    })
}

/// Says nothing until the client leaves.
pub fn silence(mut client: TcpStream) -> io::Result<()> {
    io::copy(&mut client, &mut io::sink()).map(drop)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Manner {
    Usual,
    VersionZero,
    StallsInThePack,
    CutsTheSecondPack,
}

/// Serves the world's `repo` over HTTP, and gives `test` its URL.
pub fn serving<T>(world: &World, test: impl FnOnce(&str) -> T) -> T {
    serving_as(world, Manner::Usual, test)
}

pub fn serving_as<T>(world: &World, manner: Manner, test: impl FnOnce(&str) -> T) -> T {
    let packs = AtomicUsize::new(0);
    let serve = |mut client: TcpStream| {
        let reply = upload_pack(world, &client, manner)?;
        let pack = reply.windows(4).position(|bytes| bytes == b"PACK");
        let is_second = pack.is_some() && packs.fetch_add(1, SeqCst) == 1;
        match (manner, pack) {
            (Manner::StallsInThePack, Some(at)) => client.write_all(&reply[..at + 100]).and_then(|()| silence(client)),
            (Manner::CutsTheSecondPack, Some(at)) if is_second => client.write_all(&reply[..at + 100]),
            _ => client.write_all(&reply),
        }
    };
    listening(serve, |address| test(&format!("http://{address}/dsh.git")))
}

/// The whole reply to one request.
fn upload_pack(world: &World, client: &TcpStream, manner: Manner) -> io::Result<Vec<u8>> {
    let mut request = BufReader::new(client);
    let head = read_head(&mut request);
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
    let is_listing = head.first().is_some_and(|line| line.starts_with("GET"));
    let mut git = world.command("git");
    git.args(["upload-pack", "--stateless-rpc", "repo"]).args(is_listing.then_some("--advertise-refs"));
    git.envs((manner != Manner::VersionZero).then_some(("GIT_PROTOCOL", "version=2")));
    let mut git = git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    io::copy(&mut request.take(length.unwrap_or(0)), &mut git.stdin.take().unwrap())?;
    let (kind, preamble) =
        if is_listing { ("advertisement", "001e# service=git-upload-pack\n0000") } else { ("result", "") };
    let body = [preamble.as_bytes(), &git.wait_with_output()?.stdout].concat();
    let headers = format!("Content-Type: application/x-git-upload-pack-{kind}\r\nContent-Length: {}", body.len());
    Ok([format!("HTTP/1.1 200 OK\r\nConnection: close\r\n{headers}\r\n\r\n").into_bytes(), body].concat())
}

fn read_head(request: &mut impl BufRead) -> Vec<String> {
    request.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect()
}

pub fn git_daemon(world: &World) -> impl Fn(TcpStream) -> io::Result<()> + Sync {
    |client| {
        let mut git = world.command("git");
        git.args(["daemon", "--inetd", "--export-all", "--base-path=."]);
        git.stdin(OwnedFd::from(client.try_clone()?)).stdout(OwnedFd::from(client)).status().map(drop)
    }
}

/// A SOCKS 5 and HTTP proxy that leads to the server of `url`, whatever it is asked for.
pub fn proxy_to(url: &str) -> impl Fn(TcpStream) -> io::Result<()> + Sync {
    let origin: SocketAddr = url.split('/').nth(2).unwrap().parse().unwrap();
    move |mut client| {
        let mut first = [0];
        client.peek(&mut first)?;
        let mut answer = |reply: &[u8]| client.read(&mut [0; 1024]).and_then(|_| client.write_all(reply));
        match first {
            [5] => answer(&[5, 0]).and_then(|()| answer(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]))?,
            [b'C'] => answer(b"HTTP/1.1 200 OK\r\n\r\n")?,
            _ => {}
        }
        let origin = TcpStream::connect(origin)?;
        let pass =
            |mut from: &TcpStream, mut to: &TcpStream| io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Write));
        std::thread::scope(|threads| {
            threads.spawn(|| pass(&client, &origin));
            pass(&origin, &client)
        })
    }
}

/// Ends TLS for a plain server, with a certificate of its own in `cert.pem`.
pub struct Tls {
    pub address: String,
    node: Child,
}

impl Tls {
    pub fn in_front_of(url: &str, world: &World) -> Self {
        world.sh("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem \
            -subj /CN=test -addext subjectAltName=IP:127.0.0.1");
        let script = "
            const server = tls.createServer({ key: fs.readFileSync('key.pem'), cert: fs.readFileSync('cert.pem') }, client =>
                stream.pipeline(client, net.connect(new URL(process.argv[1]).port, '127.0.0.1'), client, () => {}))
            server.listen(0, '127.0.0.1', () => console.log('127.0.0.1:' + server.address().port))";
        let mut node = world.command("node").args(["-e", script, url]).stdout(Stdio::piped()).spawn().unwrap();
        Self { address: BufReader::new(node.stdout.take().unwrap()).lines().next().unwrap().unwrap(), node }
    }
}

impl Drop for Tls {
    fn drop(&mut self) {
        self.node.kill().and_then(|()| self.node.wait()).unwrap();
    }
}
