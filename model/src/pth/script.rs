//! The file of a TorchScript module: its source as text, and its tensors. PyTorch compiles it on loading.

use std::io::{Cursor, Read};

use chessmarro_network::{Array, Storage};
use zip::ZipArchive;

use super::archive::{Archive, tensor_record};

const CLASS: &str = "Chessmarro";

/// A tensor that a module holds.
#[derive(Clone, Copy, Debug)]
pub enum Buffer<'a> {
    Floats(&'a Array, Storage),
    Indices(&'a [i64]),
}

/// A module whose `forward` takes tensors of these names, and sees `buffers` as `self.c0`, `self.c1`, …
/// The last of its `statements` returns two tensors.
pub fn write(inputs: &[&str], statements: &[String], buffers: &[Buffer]) -> Vec<u8> {
    let mut archive = Archive::of_module(CLASS);
    let names: Vec<_> = (0..buffers.len()).map(|number| format!("c{number}")).collect();
    let mut source = format!(
        "class {CLASS}(Module):\n  __parameters__ = []\n  __buffers__ = {names:?}\n  training : bool\n"
    );
    for (name, buffer) in names.iter().zip(buffers) {
        source += &format!("  {name} : Tensor\n");
        match *buffer {
            Buffer::Floats(array, storage) => archive.floats(name, array, storage),
            Buffer::Indices(indices) => archive.integers(name, &[indices.len()], indices),
        }
    }
    let inputs: String = inputs.iter().map(|name| format!(", {name}: Tensor")).collect();
    source += &format!("  def forward(self: __torch__.{CLASS}{inputs}) -> Tuple[Tensor, Tensor]:\n");
    for statement in statements {
        source += &format!("    {statement}\n");
    }
    archive.record("archive/code/__torch__.py", source.as_bytes());
    archive.finish()
}

/// The bytes of each of a written module's buffers.
pub fn buffer_bytes(file: &[u8]) -> std::io::Result<Vec<Vec<u8>>> {
    let mut archive = ZipArchive::new(Cursor::new(file))?;
    let mut buffers = Vec::new();
    while let Ok(mut record) = archive.by_name(&tensor_record(buffers.len())) {
        record.read_to_end(buffers.push_mut(Vec::new()))?;
    }
    Ok(buffers)
}
