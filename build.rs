//! The data folders are embedded, and Cargo cannot tell by itself when a file is added to one.

fn main() {
    for folder in ["artifacts", "platforms", "recipes"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
