//! PyTorch's files: a zip archive with a record for each tensor's bytes, and a pickle that names them.

use std::io::{Cursor, Write};

use chessmarro_network::{Array, Storage};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

const IN_MEMORY: &str = "an archive in memory can be written";

pub(super) struct Archive {
    zip: ZipWriter<Cursor<Vec<u8>>>,
    pickle: Pickle,
    /// What ends the pickle.
    ending: &'static [u8],
    tensors: usize,
}

impl Archive {
    /// As `torch.save` writes a state dict.
    pub fn of_state_dict() -> Self {
        Archive::new(&[EMPTY_ORDERED_DICT], &[STOP])
    }

    /// As `torch.jit.save` writes a module that is not training. `class` is in `code/__torch__.py`.
    pub fn of_module(class: &str) -> Self {
        let mut archive = Archive::new(&[], &[BUILD, STOP]);
        archive
            .pickle
            .global("__torch__", class)
            .code(EMPTY_TUPLE)
            .code(NEW_OBJECT)
            .code(EMPTY_DICT);
        archive.pickle.text("training").code(FALSE).code(SET_ITEM);
        archive.record(
            "archive/constants.pkl",
            &[PROTOCOL_2, &[EMPTY_TUPLE, STOP]].concat(),
        );
        archive
    }

    fn new(beginning: &[&[u8]], ending: &'static [u8]) -> Self {
        let pickle = Pickle {
            bytes: [PROTOCOL_2, &beginning.concat()].concat(),
        };
        Archive {
            zip: ZipWriter::new(Cursor::new(Vec::new())),
            pickle,
            ending,
            tensors: 0,
        }
    }

    pub fn record(&mut self, name: &str, bytes: &[u8]) {
        // Aligned, so that `torch.load(mmap=True)` works.
        let options = SimpleFileOptions::DEFAULT
            .compression_method(CompressionMethod::Stored)
            .with_alignment(64);
        self.zip.start_file(name, options).expect(IN_MEMORY);
        self.zip.write_all(bytes).expect(IN_MEMORY);
    }

    pub fn floats(&mut self, name: &str, array: &Array, storage: Storage) {
        let kind = if storage == Storage::F16 { "Half" } else { "Float" };
        self.tensor(name, kind, array.shape(), &array.to_le_bytes(storage));
    }

    pub fn integers(&mut self, name: &str, shape: &[usize], values: &[i64]) {
        let bytes: Vec<_> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        self.tensor(name, "Long", shape, &bytes);
    }

    fn tensor(&mut self, name: &str, kind: &str, shape: &[usize], bytes: &[u8]) {
        let key = self.tensors.to_string();
        self.pickle.tensor(name, &key, kind, shape);
        self.record(&tensor_record(self.tensors), bytes);
        self.tensors += 1;
    }

    pub fn finish(mut self) -> Vec<u8> {
        let pickle = [&self.pickle.bytes, self.ending].concat();
        self.record("archive/data.pkl", &pickle);
        self.record("archive/byteorder", b"little");
        self.record("archive/version", b"3\n");
        self.zip.finish().expect(IN_MEMORY).into_inner()
    }
}

/// The record of the tensor that was added after so many others.
pub(super) fn tensor_record(number: usize) -> String {
    format!("archive/data/{number}")
}

/// A dictionary of tensors, in pickle protocol 2.
struct Pickle {
    bytes: Vec<u8>,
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
const EMPTY_TUPLE: u8 = b')';
const EMPTY_DICT: u8 = b'}';
const NEW_OBJECT: u8 = 0x81;
const BUILD: u8 = b'b';
const STOP: u8 = b'.';

impl Pickle {
    /// Adds an entry whose bytes are in the record of this key.
    fn tensor(&mut self, name: &str, key: &str, kind: &str, shape: &[usize]) {
        self.text(name)
            .global("torch._utils", "_rebuild_tensor_v2")
            .code(MARK);
        self.code(MARK)
            .text("storage")
            .global("torch", &format!("{kind}Storage"))
            .text(key)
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
