//! Compiles the C++ bridge against the libtorch that tch found.

fn main() {
    #[cfg(feature = "torch")]
    bridge();
}

#[cfg(feature = "torch")]
fn bridge() {
    const SOURCES: [&str; 3] = [
        "src/torch/bridge.cpp",
        "src/torch/gpu/kernels.cpp",
        "src/torch/gpu/replay.cpp",
    ];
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
    for file in SOURCES.into_iter().chain(["src/torch/bridge.h"]) {
        println!("cargo:rerun-if-changed={file}");
    }

    let mut link_args = vec![format!("-Wl,-rpath,{lib}")];
    if std::path::Path::new(&lib).join("libtorch_cuda.so").exists() {
        // Nothing calls into it by name, so the linker would drop it and CUDA would vanish.
        link_args.push("-Wl,--push-state,--no-as-needed,-ltorch_cuda,--pop-state".to_owned());
    }
    for arg in link_args.iter() {
        println!("cargo:rustc-link-arg={arg}");
    }
    // cuSPARSE would take an older CUDA's from the library path, and the program would not start. One that the
    // program names itself, with the old kind of path, comes first.
    let pattern = format!(
        "{}/../../nvidia/*/lib/libnvJitLink.so.*",
        glob::Pattern::escape(&lib)
    );
    for file in glob::glob(&pattern).expect("it is escaped").flatten() {
        let folder = file.parent().expect("it is a file").display();
        link_args.push(format!("-Wl,--disable-new-dtags,-rpath,{folder}"));
        link_args.push(format!(
            "-Wl,--push-state,--no-as-needed,{},--pop-state",
            file.display()
        ));
    }
    println!("cargo:link_args={}", link_args.join("\t"));
}
