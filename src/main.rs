/// Also replaces `malloc` for tree-sitter, which allocates for every node.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    dsh_corepatch::cli::main()
}
