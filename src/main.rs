fn main() -> std::process::ExitCode {
    abismith::cli::main()
}
