//! Compiles the C++ bridge against the libtorch that tch found.

const SOURCES: [&str; 3] = ["src/bridge.cpp", "src/gpu/kernels.cpp", "src/gpu/replay.cpp"];

fn main() {
    let lib = std::env::var("DEP_TCH_LIBTORCH_LIB").expect("torch-sys reports where libtorch is");
    let include = std::path::Path::new(&lib).with_file_name("include");
    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .opt_level(1)
        // As system headers, so that only our own warnings are shown.
        .flag(format!("-isystem{}", include.display()))
        .files(SOURCES)
        .compile("chessmarro_bridge");
    for file in SOURCES.into_iter().chain(["src/bridge.h"]) {
        println!("cargo:rerun-if-changed={file}");
    }

    // A portable wheel names none of PyTorch's libraries. The Python package loads them first.
    println!("cargo:rerun-if-env-changed=CHESSMARRO_PORTABLE");
    if std::env::var_os("CHESSMARRO_PORTABLE").is_some() {
        return;
    }
    let link = |argument: String| println!("cargo:rustc-link-arg=-Wl,{argument}");
    link(format!("-rpath,{lib}"));
    if std::path::Path::new(&lib).join("libtorch_cuda.so").exists() {
        // Nothing calls into it by name, so the linker would drop it and CUDA would vanish.
        link("--push-state,--no-as-needed,-ltorch_cuda,--pop-state".to_owned());
    }
    // cuSPARSE would take an older CUDA's from the library path, and not load. One that this library names
    // itself, with the old kind of path, comes first.
    let pattern = format!(
        "{}/../../nvidia/*/lib/libnvJitLink.so.*",
        glob::Pattern::escape(&lib)
    );
    for file in glob::glob(&pattern).expect("it is escaped").flatten() {
        let folder = file.parent().expect("it is a file").display();
        link(format!("--disable-new-dtags,-rpath,{folder}"));
        link(format!(
            "--push-state,--no-as-needed,{},--pop-state",
            file.display()
        ));
    }
}
