fn main() -> std::process::ExitCode {
    csa::cli::main()
}
