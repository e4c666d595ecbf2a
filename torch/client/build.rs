//! Hashes the sources that define what crosses the C interface, so that a library of another build is refused.

use std::hash::{DefaultHasher, Hasher};

fn main() {
    let mut hasher = DefaultHasher::new();
    for folder in ["src", "../../core/network/src"] {
        println!("cargo:rerun-if-changed={folder}");
        for file in glob::glob(&format!("{folder}/**/*.rs")).expect("a valid pattern") {
            hasher.write(&std::fs::read(file.expect("a source file")).expect("a source file"));
        }
    }
    println!("cargo:rustc-env=INTERFACE_HASH={}", hasher.finish());
}
