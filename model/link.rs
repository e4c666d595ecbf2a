//! The build script of each crate that links libtorch: Cargo does not pass link arguments on.

fn main() {
    for arg in std::env::var("DEP_CHESSMARRO_BRIDGE_LINK_ARGS")
        .unwrap_or_default()
        .split_terminator('\t')
    {
        println!("cargo:rustc-link-arg={arg}");
    }
    println!("cargo:rerun-if-changed=../model/link.rs");
}
