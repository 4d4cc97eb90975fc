//! Fetching from git's own `upload-pack`, through servers and proxies on loopback.

mod servers;

use std::time::{Duration, Instant};

use crate::support::*;
use servers::*;

const CACHE: &str = "home/.cache/dsh-corepatch";

fn diff(world: &World, url: &str, variables: &[(&str, &str)]) -> Ran {
    Ran::of(world.command(BINARY).args(["diff", "--tag", "9.0.0", "--repo", url]).envs(variables.iter().copied()))
}

fn diff_afresh(world: &World, url: &str, variables: &[(&str, &str)]) -> Ran {
    world.sh(&format!("rm -rf {CACHE}"));
    diff(world, url, variables)
}

#[test]
fn a_tag_is_fetched_shallow_and_the_second_run_needs_no_network() {
    let world = World::with_repo();
    let url = serving(&world, |url| {
        world.run(&format!("apply --repo {url} --tag v9.0.0 --out first")).exits(0);
        url.to_string()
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
    let closed = serving(&world, |url| url.replace("://", "://me:secret@"));
    let ran = world.run(&format!("apply --repo {closed}")).exits(4).says(&["cannot read the repository", "--repo"]);
    assert!(!ran.stderr.contains("secret") && !world.path("home").exists());
}

#[test]
fn an_old_server_and_a_git_daemon_serve_too() {
    let world = World::with_repo();
    let expected = world.run("diff --tag 9.0.0").stdout;
    serving_as(&world, Manner::VersionZero, |url| assert_eq!(diff(&world, url, &[]).exits(0).stdout, expected));
    listening(git_daemon(&world), |address| {
        assert_eq!(diff(&world, &format!("git://{address}/repo"), &[]).exits(0).stdout, expected);
    });
}

#[test]
fn ssh_is_refused_by_name_even_where_git_rewrites_the_url() {
    let world = World::with_repo();
    world.write("home/.gitconfig", "[url \"ssh://127.0.0.1:1/\"]\ninsteadOf = https://127.0.0.1:1/\n");
    for url in ["ssh://127.0.0.1:1/dsh.git", "https://127.0.0.1:1/dsh.git", "git@127.0.0.1:dsh.git"] {
        diff(&world, url, &[]).exits(4).says(&["only https, http and git URLs", "clone it with git"]);
    }
}

/// Runs against each kind of silence at once, and returns how long that took.
fn give_up(world: &World, seconds: u32) -> Duration {
    let start = Instant::now();
    let gives_up = |url: &str, variables: &[(&str, &str)]| {
        diff(world, url, variables).exits(4).says(&[&format!("no answer for {seconds} s"), "--repo"]);
    };
    listening(silence, |address| {
        std::thread::scope(|threads| {
            for scheme in ["http", "https", "git"] {
                threads.spawn(move || gives_up(&format!("{scheme}://{address}/dsh.git"), &[]));
            }
            for scheme in ["http", "socks5"] {
                let proxy = format!("{scheme}://{address}");
                threads.spawn(move || gives_up("https://127.0.0.1:1/dsh.git", &[("ALL_PROXY", &proxy)]));
            }
            serving_as(world, Manner::StallsInThePack, |url| gives_up(url, &[]));
        });
    });
    start.elapsed()
}

#[test]
fn a_silent_or_stalled_server_is_given_up_as_soon_as_git_would() {
    let world = World::with_repo();
    world.write("home/.gitconfig", "[http]\nlowSpeedTime = 2\n");
    assert!(give_up(&world, 2) < Duration::from_secs(25));
}

#[test]
#[ignore = "waits half a minute"]
fn a_silent_or_stalled_server_is_given_up_within_a_minute_whatever_git_would_do() {
    let world = World::with_repo();
    world.write("home/.gitconfig", "[http]\nlowSpeedLimit = 0\nlowSpeedTime = 999999\n");
    assert!(give_up(&world, 30) < Duration::from_secs(60));
}

#[test]
fn a_fetch_that_breaks_off_costs_no_tag_that_was_cached() {
    let world = World::with_repo();
    let url = serving_as(&world, Manner::CutsTheSecondPack, |url| {
        diff(&world, url, &[]).exits(0);
        world.commit("dsh-v9.0.1");
        world.run(&format!("diff --repo {url} --tag 9.0.1")).exits(4).says(&["cannot read the repository"]);
        url.to_string()
    });
    diff(&world, &url, &[]).exits(0);
}

#[test]
fn a_damaged_cache_mends_itself() {
    let world = World::with_repo();
    let expected = world.run("diff --tag 9.0.0").stdout;
    let flip = |files: &str, at| {
        format!("chmod u+w {files}; printf '\\377\\376' | dd of=$(echo {files}) bs=1 seek={at} conv=notrunc")
    };
    let damages = [
        &flip("objects/pack/*.pack", 2000),
        &flip("objects/pack/*.idx", 1100),
        "chmod u+w objects/pack/*; truncate -s 100 objects/pack/*.pack",
        "rm objects/pack/*.idx",
        "rm -r objects",
        "echo junk >HEAD",
        "echo [ >config",
        "echo junk >shallow",
        "rm shallow; touch shallow.lock",
        "rm -r refs; touch refs",
        "echo 1111111111111111111111111111111111111111 >refs/tags/dsh-v9.0.0",
        "rm seal; mkdir seal",
        "rm lock; ln -s nowhere/lock lock",
        "cd ..; name=$(ls); rm -r $name; touch $name",
        "cd ../..; rm -r repos; ln -s nowhere repos",
    ];
    let url = serving(&world, |url| {
        diff(&world, url, &[]).exits(0);
        for damage in damages {
            world.sh(&format!("cd {CACHE}/repos/*; {damage}"));
            assert_eq!(diff(&world, url, &[]).exits(0).stdout, expected, "{damage}");
            assert_eq!(
                world.sh(&format!("git -C {CACHE}/repos/* fsck --strict 2>&1 | grep -v ^notice || true")),
                "",
                "{damage}"
            );
        }
        url.to_string()
    });
    world.run(&format!("apply --repo {url} --tag 9.0.0 --out out")).exits(0);
}

#[test]
fn runs_that_start_at_once_share_one_fetch() {
    let world = World::with_repo();
    serving(&world, |url| {
        std::thread::scope(|threads| (0..4).for_each(|_| drop(threads.spawn(|| diff(&world, url, &[]).exits(0)))));
    });
    assert_eq!(world.sh(&format!("ls {CACHE}/repos/*/objects/pack/*.pack | wc -l")).trim(), "1");
}

#[test]
fn each_way_to_name_a_proxy_is_honoured() {
    let world = World::with_repo();
    serving(&world, |origin| {
        // Only the proxy knows the way from here.
        let url = "http://127.0.0.1:1/dsh.git";
        listening(proxy_to(origin), |address| {
            for (variable, scheme) in [
                ("ALL_PROXY", "socks5://"),
                ("all_proxy", "socks5h://"),
                ("ALL_PROXY", "http://"),
                ("http_proxy", ""),
                ("HTTP_PROXY", "socks5://"),
            ] {
                diff_afresh(&world, url, &[(variable, &format!("{scheme}{address}"))]).exits(0);
            }
            diff_afresh(&world, url, &[("http_proxy", ""), ("ALL_PROXY", &address.to_string())]).exits(0);
            world.write("home/.gitconfig", format!("[http \"http://127.0.0.1:1\"]\nproxy = socks5://{address}\n"));
            diff_afresh(&world, url, &[("ALL_PROXY", "socks5://127.0.0.1:1")]).exits(0);
        });
    });
}

#[test]
fn a_proxy_that_is_down_is_named_and_never_bypassed() {
    let world = World::with_repo();
    serving(&world, |url| {
        let proxy = ("ALL_PROXY", "socks5://me:secret@127.0.0.1:1");
        let ran = diff(&world, url, &[proxy]).exits(4).says(&["the proxy is set to socks5://127.0.0.1:1"]);
        assert!(!ran.stderr.contains("secret"));
        diff(&world, url, &[proxy, ("NO_PROXY", "127.0.0.1")]).exits(0);
    });
}

#[test]
fn a_setting_that_has_no_effect_is_named() {
    let world = World::with_repo();
    world.write(
        "home/.gitconfig",
        "[http]\nsslCAPath = /certs\n[http \"https://example.invalid\"]\npinnedPubkey = key\n",
    );
    serving(&world, |url| {
        let ran = diff(&world, url, &[("GIT_SSL_CERT", "me.pem")]).exits(0);
        let ran = ran.says(&["git's http.sslCAPath has no effect", "GIT_SSL_CERT has no effect"]);
        assert!(!ran.stderr.contains("pinnedPubkey"));
    });
}

#[test]
#[ignore = "needs node and openssl"]
fn https_trusts_the_certificates_and_takes_the_proxy_that_git_would() {
    let world = World::with_repo();
    serving(&world, |origin| {
        let tls = Tls::in_front_of(origin, &world);
        let (url, certificate) = (format!("https://{}/dsh.git", tls.address), world.path("cert.pem"));
        diff(&world, &url, &[]).exits(4).says(&["certificate"]);
        for variable in ["GIT_SSL_CAINFO", "SSL_CERT_FILE"] {
            diff_afresh(&world, &url, &[(variable, certificate.to_str().unwrap())]).exits(0);
        }
        diff_afresh(&world, &url, &[("GIT_SSL_CAINFO", "missing.pem")]).exits(4).says(&["missing.pem"]);
        world.sh("mkdir -p home; cp cert.pem home; printf '[http]\\nsslCAInfo = ~/cert.pem\\n' >home/.gitconfig");
        diff_afresh(&world, &url, &[]).exits(0);
        listening(proxy_to(&url), |proxy| {
            let variables = [("https_proxy", &*format!("http://{proxy}")), ("http_proxy", "http://127.0.0.1:1")];
            diff_afresh(&world, "https://127.0.0.1:1/dsh.git", &variables).exits(0);
        });
    });
}
