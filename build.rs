fn main() {
    // `include_dir!` does not tell Cargo what it has read.
    println!("cargo::rerun-if-changed=patches");
    println!("cargo::rerun-if-changed=queries");
    println!("cargo::rerun-if-changed=src/on_load/loader");
}
