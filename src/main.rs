fn main() -> std::process::ExitCode {
    dsh_corepatch::cli::main()
}
