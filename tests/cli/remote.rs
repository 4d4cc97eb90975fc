//! Fetching, from git's own `upload-pack` behind an HTTP server on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;

use tiny_http::{Header, Request, Response, Server};

use crate::support::*;

/// Serves the world's `repo` while `test` runs.
fn serving(world: &World, test: impl FnOnce(&str)) {
    struct Stop<'a>(&'a Server);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.unblock();
        }
    }
    let server = Server::http("127.0.0.1:0").unwrap();
    std::thread::scope(|threads| {
        threads.spawn(|| server.incoming_requests().for_each(|request| answer(world, request)));
        let _stop = Stop(&server);
        test(&format!("http://{}", server.server_addr()));
    });
}

fn answer(world: &World, mut request: Request) {
    let is_listing = request.url().contains("info/refs");
    let mut git = world.command("git");
    git.args(["upload-pack", "--stateless-rpc", "repo"]).args(is_listing.then_some("--advertise-refs"));
    let mut git = git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut input = git.stdin.take().unwrap();
    std::io::copy(request.as_reader(), &mut input).and_then(|_| input.flush()).unwrap();
    drop(input);
    let (kind, preamble) =
        if is_listing { ("advertisement", "001e# service=git-upload-pack\n0000") } else { ("result", "") };
    let header = Header::from_bytes("Content-Type", format!("application/x-git-upload-pack-{kind}")).unwrap();
    request
        .respond(
            Response::from_data([preamble.as_bytes(), &git.wait_with_output().unwrap().stdout].concat())
                .with_header(header),
        )
        .unwrap();
}

#[test]
fn a_tag_is_fetched_shallow_and_the_second_run_needs_no_network() {
    let world = World::with_repo();
    let mut url = String::new();
    serving(&world, |address| {
        url = format!("{address}/dsh.git");
        world.run(&format!("apply --repo {url} --tag v9.0.0 --out first")).exits(0);
    });
    assert_eq!(world.sh("git -C home/.cache/dsh-corepatch/repos/* rev-list --count --all"), "1\n");
    world.run(&format!("apply --repo {url} --tag 9.0.0 --out second")).exits(0);
    assert_eq!(world.git("first", "rev-parse HEAD"), world.git("second", "rev-parse HEAD"));
    assert_eq!(world.read("first.patch"), world.run("diff --tag 9.0.0").stdout);
}

#[test]
fn a_branch_is_looked_up_again_on_each_run() {
    let world = World::with_repo();
    serving(&world, |url| {
        for tag in ["dsh-v9.0.1", "dsh-v9.0.2"] {
            world.commit(tag);
            let head = world.git("repo", "rev-parse HEAD");
            world.run(&format!("diff --repo {url} --rev main")).exits(0).says(&[&head]);
            world.run(&format!("diff --repo {url} --rev {head}")).exits(0);
        }
    });
}

#[test]
fn a_missing_tag_or_a_moved_pin_is_refused_before_anything_is_fetched() {
    let world = World::with_repo();
    world.commit("dsh-v0.1.1-rc.2");
    serving(&world, |url| {
        world.run(&format!("diff --repo {url} --tag 9.0.1")).exits(4).says(&["nearest tags are dsh-v9.0.0"]);
        world.run(&format!("diff --repo {url} --tag 0.1.1-rc.2")).exits(4).says(&["is pinned to b150a551"]);
    });
    assert!(!world.path("home").exists());
}

#[test]
fn an_unreachable_repository_points_to_repo_and_keeps_its_password_to_itself() {
    let world = World::with_repo();
    let mut closed = String::new();
    serving(&world, |url| closed = url.replace("://", "://me:secret@"));
    let ran =
        world.run(&format!("apply --repo {closed}/dsh.git")).exits(4).says(&["cannot read the repository", "--repo"]);
    assert!(!ran.stderr.contains("secret") && !world.path("home").exists());
}

#[test]
fn https_goes_through_the_proxy_from_the_environment() {
    let world = World::with_repo();
    let [proxy, origin] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [proxy_address, origin_address] = [&proxy, &origin].map(|listener| listener.local_addr().unwrap());
    drop(origin);
    let asked = std::thread::spawn(move || BufReader::new(proxy.accept().unwrap().0).lines().next());
    let mut diff = world.command(BINARY);
    diff.env("https_proxy", format!("http://{proxy_address}")).args([
        "diff",
        "--repo",
        &format!("https://{origin_address}/dsh.git"),
    ]);
    Ran::of(&mut diff).exits(4);
    // Ends the wait if the tool never came.
    drop(TcpStream::connect(proxy_address));
    assert_eq!(asked.join().unwrap().unwrap().unwrap(), format!("CONNECT {origin_address} HTTP/1.1"));
}
