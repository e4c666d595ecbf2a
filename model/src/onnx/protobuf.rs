//! Reads and rewrites a few fields of an ONNX file, and keeps all the others. The tags are those of `onnx.proto`.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use prost::encoding::{
    DecodeContext, WireType, decode_key, decode_varint, encode_key, encode_varint, skip_field,
};

use crate::error::{Error, Result};
use crate::provenance::Provenance;

/// In the metadata of a network that was built elsewhere and trained here.
pub const PROVENANCE_KEY: &str = "chessmarro.provenance";

const MODEL_GRAPH: u32 = 7;
const MODEL_METADATA: u32 = 14;
const GRAPH_NODE: u32 = 1;
const GRAPH_INITIALIZER: u32 = 5;
const GRAPH_OUTPUT: u32 = 12;
const NODE_INPUT: u32 = 1;
const NODE_OUTPUT: u32 = 2;
const NODE_OPERATOR: u32 = 4;
const OUTPUT_NAME: u32 = 1;
const TENSOR_RAW_DATA: u32 = 9;
const TENSOR_EXTERNAL_DATA: u32 = 13;
const TENSOR_DATA_LOCATION: u32 = 14;
const ENTRY_KEY: u32 = 1;
const ENTRY_VALUE: u32 = 2;
/// No protobuf message may be longer.
const MAX_BYTES: u64 = 2 << 30;
/// These change no number.
const RESHAPERS: [&str; 6] = ["Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Cast"];

struct Field<'a> {
    tag: u32,
    /// With its key and its length.
    whole: &'a [u8],
    content: &'a [u8],
}

fn fields(mut message: &[u8]) -> Result<Vec<Field<'_>>> {
    let damaged = |error: prost::DecodeError| Error::Damaged(error.to_string());
    let mut fields = Vec::new();
    while !message.is_empty() {
        let start = message;
        let (tag, wire_type) = decode_key(&mut message).map_err(damaged)?;
        let mut content = message;
        skip_field(wire_type, tag, &mut message, DecodeContext::default()).map_err(damaged)?;
        if wire_type == WireType::LengthDelimited {
            decode_varint(&mut content).map_err(damaged)?;
        }
        fields.push(Field {
            tag,
            whole: &start[..start.len() - message.len()],
            content: &content[..content.len() - message.len()],
        });
    }
    Ok(fields)
}

/// The content of each field with this tag.
fn all(message: &[u8], tag: u32) -> Result<Vec<&[u8]>> {
    let wanted = fields(message)?.into_iter().filter(|field| field.tag == tag);
    Ok(wanted.map(|field| field.content).collect())
}

fn first(message: &[u8], tag: u32) -> Result<&[u8]> {
    Ok(all(message, tag)?.first().copied().unwrap_or_default())
}

fn text(message: &[u8], tag: u32) -> Result<&str> {
    Ok(str::from_utf8(first(message, tag)?).unwrap_or_default())
}

fn put(tag: u32, content: &[u8], out: &mut Vec<u8>) {
    encode_key(tag, WireType::LengthDelimited, out);
    encode_varint(content.len() as u64, out);
    out.extend_from_slice(content);
}

/// The message, with each field of this tag changed.
fn rewrite(message: &[u8], tag: u32, mut change: impl FnMut(&[u8]) -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    let mut out = Vec::with_capacity(message.len());
    for field in fields(message)? {
        if field.tag == tag {
            put(tag, &change(field.content)?, &mut out);
        } else {
            out.extend_from_slice(field.whole);
        }
    }
    Ok(out)
}

pub fn with_provenance(file: &[u8], provenance: &Provenance) -> Vec<u8> {
    let mut entry = Vec::new();
    put(ENTRY_KEY, PROVENANCE_KEY.as_bytes(), &mut entry);
    put(
        ENTRY_VALUE,
        &serde_json::to_vec(provenance).expect("plain data"),
        &mut entry,
    );
    let mut file = file.to_vec();
    put(MODEL_METADATA, &entry, &mut file);
    file
}

/// The file, with the weights that it keeps in other files of its `folder` moved into it. PyTorch writes them so.
///
/// # Errors
/// When one of those files is missing or too short, or is named by a path.
pub fn with_weights_inside(file: &[u8], folder: &Path) -> Result<Vec<u8>> {
    let mut room = MAX_BYTES;
    let mut fill = |tensor: &[u8]| {
        let entries = all(tensor, TENSOR_EXTERNAL_DATA)?.into_iter();
        let entries = entries.map(|entry| Ok((text(entry, ENTRY_KEY)?, text(entry, ENTRY_VALUE)?)));
        let entries = entries.collect::<Result<HashMap<_, _>>>()?;
        let Some(&name) = entries.get("location") else {
            return Ok(tensor.to_vec());
        };
        let number = |key| entries.get(key).and_then(|text| text.parse().ok());
        let data = read_part(
            folder,
            name,
            number("offset").unwrap_or(0),
            number("length"),
            room,
        );
        let data = data.map_err(|problem| Error::OnnxWeightsFile {
            name: chessmarro_chess::excerpt(name),
            problem: problem.to_string(),
        })?;
        room -= data.len() as u64;
        let mut kept = fields(tensor)?;
        kept.retain(|field| !matches!(field.tag, TENSOR_EXTERNAL_DATA | TENSOR_DATA_LOCATION));
        let mut out: Vec<_> = kept.iter().flat_map(|field| field.whole).copied().collect();
        put(TENSOR_RAW_DATA, &data, &mut out);
        Ok(out)
    };
    rewrite(file, MODEL_GRAPH, |graph| {
        rewrite(graph, GRAPH_INITIALIZER, &mut fill)
    })
}

fn read_part(folder: &Path, name: &str, offset: u64, length: Option<u64>, room: u64) -> io::Result<Vec<u8>> {
    if name.starts_with('.') || name.contains(['/', '\\', ':']) {
        return Err(io::Error::other("only a plain file name is followed"));
    }
    let path = folder.join(name);
    let length = length.unwrap_or(path.metadata()?.len().saturating_sub(offset));
    if length > room {
        return Err(io::Error::other("the weights are over 2 GB"));
    }
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    let mut data = Vec::new();
    if (file.take(length).read_to_end(&mut data)? as u64) < length {
        return Err(io::Error::other("it is cut short"));
    }
    Ok(data)
}

/// For each output, the last operator that changes its numbers.
pub(super) fn last_operators(file: &[u8]) -> Result<Vec<&str>> {
    let graph = first(file, MODEL_GRAPH)?;
    // Nodes are stored in an order that they can run in.
    let mut made_by = HashMap::new();
    for node in all(graph, GRAPH_NODE)? {
        let mut operator = text(node, NODE_OPERATOR)?;
        if RESHAPERS.contains(&operator) {
            operator = made_by.get(text(node, NODE_INPUT)?).copied().unwrap_or_default();
        }
        made_by.insert(text(node, NODE_OUTPUT)?, operator);
    }
    let outputs = all(graph, GRAPH_OUTPUT)?.into_iter();
    outputs
        .map(|output| {
            Ok(made_by
                .get(text(output, OUTPUT_NAME)?)
                .copied()
                .unwrap_or_default())
        })
        .collect()
}
