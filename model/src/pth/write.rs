//! Writes what `torch.save(network.state_dict())` does: a zip archive with a record for each
//! tensor's bytes, and a pickle that names them.

use std::io::{Cursor, Write};

use chessmarro_network::Storage;
use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::names::{ARCHITECTURE_RECORD, STEP_COUNT};
use crate::architecture::Architecture;
use crate::model::Model;

pub(crate) fn write(model: &Model, storage: Storage) -> ZipResult<Vec<u8>> {
    // Aligned, so that `torch.load(mmap=True)` works.
    let options = SimpleFileOptions::DEFAULT
        .compression_method(CompressionMethod::Stored)
        .with_alignment(64);
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let mut record = |name: &str, bytes: &[u8]| -> ZipResult<()> {
        archive.start_file(name, options)?;
        Ok(archive.write_all(bytes)?)
    };
    let mut pickle = Pickle::begin();
    let kind = if storage == Storage::F16 { "Half" } else { "Float" };
    for weight in model.graph().weights() {
        let array = &model.weights()[&weight.name];
        record(
            &pickle.tensor(&weight.name, kind, array.shape()),
            &array.to_le_bytes(storage),
        )?;
        if let Some(norm) = weight.name.strip_suffix("running_var") {
            let steps = model.provenance.steps.to_le_bytes();
            record(
                &pickle.tensor(&format!("{norm}{STEP_COUNT}"), "Long", &[]),
                &steps,
            )?;
        }
    }
    record("archive/data.pkl", &pickle.end())?;
    record("archive/byteorder", b"little")?;
    record("archive/version", b"3\n")?;
    if matches!(model.architecture(), Architecture::Tower(_)) {
        record(
            ARCHITECTURE_RECORD,
            &serde_json::to_vec(model.architecture()).expect("plain data"),
        )?;
    }
    Ok(archive.finish()?.into_inner())
}

/// An `OrderedDict` of tensors, in pickle protocol 2.
struct Pickle {
    bytes: Vec<u8>,
    tensors: usize,
}

const PROTOCOL_2: &[u8] = b"\x80\x02";
const EMPTY_ORDERED_DICT: &[u8] = b"ccollections\nOrderedDict\n)R";
const GLOBAL: u8 = b'c';
const MARK: u8 = b'(';
const TUPLE: u8 = b't';
const TEXT: u8 = b'X';
const INTEGER: u8 = b'J';
const FALSE: u8 = 0x89;
const PERSISTENT_ID: u8 = b'Q';
const CALL: u8 = b'R';
const SET_ITEM: u8 = b's';
const STOP: u8 = b'.';

impl Pickle {
    fn begin() -> Self {
        Pickle {
            bytes: [PROTOCOL_2, EMPTY_ORDERED_DICT].concat(),
            tensors: 0,
        }
    }

    /// Adds an entry, and returns the name of the record that must hold its bytes.
    fn tensor(&mut self, name: &str, kind: &str, shape: &[usize]) -> String {
        let key = self.tensors.to_string();
        self.tensors += 1;
        self.text(name)
            .global("torch._utils", "_rebuild_tensor_v2")
            .code(MARK);
        self.code(MARK)
            .text("storage")
            .global("torch", &format!("{kind}Storage"))
            .text(&key)
            .text("cpu");
        self.integer(shape.iter().product())
            .code(TUPLE)
            .code(PERSISTENT_ID);
        let strides = (1..=shape.len()).map(|axis| shape[axis..].iter().product());
        self.integer(0)
            .integers(shape.iter().copied())
            .integers(strides)
            .code(FALSE);
        self.bytes.extend(EMPTY_ORDERED_DICT);
        self.code(TUPLE).code(CALL).code(SET_ITEM);
        format!("archive/data/{key}")
    }

    fn end(mut self) -> Vec<u8> {
        self.code(STOP);
        self.bytes
    }

    fn code(&mut self, code: u8) -> &mut Self {
        self.bytes.push(code);
        self
    }

    fn global(&mut self, module: &str, name: &str) -> &mut Self {
        self.code(GLOBAL)
            .bytes
            .extend(format!("{module}\n{name}\n").bytes());
        self
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.code(TEXT)
            .bytes
            .extend((text.len() as u32).to_le_bytes().into_iter().chain(text.bytes()));
        self
    }

    fn integer(&mut self, number: usize) -> &mut Self {
        self.code(INTEGER).bytes.extend((number as i32).to_le_bytes());
        self
    }

    fn integers(&mut self, numbers: impl Iterator<Item = usize>) -> &mut Self {
        numbers.fold(self.code(MARK), Pickle::integer).code(TUPLE)
    }
}
