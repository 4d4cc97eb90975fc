//! Inputs that could take any amount of time or memory, under a cap on both.

use crate::support::*;

/// Processor seconds, so that a busy machine does not fail the test.
fn capped(world: &World, line: &str) -> Ran {
    let script = format!("ulimit -t 20; ulimit -d 800000; exec \"$0\" {line}");
    Ran::of(world.command("sh").env("RAYON_NUM_THREADS", "2").args(["-c", &script, BINARY]))
}

#[test]
fn links_that_lead_back_up_are_not_followed() {
    let world = World::with_source();
    let diff = world.run("diff --checkout src").exits(0).stdout;
    for (link, target) in [("up", ".."), ("top", "../../../.."), ("here", "."), ("itself", "itself")] {
        world.link(&format!("src/packages/sandbox/sandbox/src/{link}"), target);
    }
    capped(&world, "status --checkout src").exits(0);
    assert_eq!(capped(&world, "diff --checkout src").exits(0).stdout, diff);
}

#[test]
fn one_huge_line_of_near_misses_takes_linear_time_and_memory() {
    let bundle = "app/node_modules/@deepseek-ai/dsh-sandbox/lib/index.js";
    let near_miss =
        |n| format!("function f{n}(mode){{if(WIDER_MODES[mode])throw new Error(effectiveMode);return mode}}");
    let line: String = (0..16_000).map(near_miss).collect();
    let world = World::with_install();
    world.write(bundle, line + &world.read(bundle));
    capped(&world, "apply --installed app").exits(0);
    capped(&world, "revert --installed app").exits(0);

    world.replace(bundle, "approveEscalation(", "approve(");
    let report = capped(&world, "apply --installed app --json").exits(3).stdout;
    assert!(report.len() < 2 << 20, "the report has {} bytes", report.len());
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let bundle = "app/node_modules/@deepseek-ai/dsh-sandbox/lib/index.js";
    let world = World::with_install();
    let nested = format!("{}WIDER_MODES, approveEscalation{}\n", "[".repeat(50_000), "]".repeat(50_000));
    world.write(bundle, format!("const deep = {nested};\n{}", world.read(bundle)));
    capped(&world, "apply --installed app").exits(0);
}
