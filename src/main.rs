/// Also replaces `malloc` for tree-sitter, which allocates for every node.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    dsh_corepatch::cli::main()
}
