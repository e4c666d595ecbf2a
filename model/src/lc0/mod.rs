//! Reads the `.pb.gz` files of Leela Chess Zero.

mod moves;
mod proto;
mod weights;

use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;
use prost::Message;

use crate::architecture::Architecture;
use crate::error::{Error, Result};
use crate::model::Model;
use crate::provenance::{GPL, Provenance};

const GZIP: [u8; 2] = [0x1f, 0x8b];
/// The first field of every file.
const MAGIC: [u8; 5] = [0x0d, 0xc0, 0x01, 0, 0];
/// Unpacked. A network of 40 blocks × 384 channels has 220 MB.
const MAX_BYTES: u64 = 256 << 20;

pub(crate) const UNKNOWN_NAME: &str = "a network of Lc0's";
/// The fingerprints of Maia's networks, by their ratings. The others are known by their files' names.
const MAIAS: [(u64, u16); 3] = [
    (0xa26f_725b_0063_4d2d, 1_100),
    (0x7c63_f2ec_888c_5769, 1_500),
    (0x4500_9577_4b68_dc87, 1_900),
];

pub(crate) fn could_begin(bytes: &[u8]) -> bool {
    bytes.starts_with(&GZIP) || bytes.starts_with(&MAGIC)
}

/// `start` is the first of the file's bytes, and `rest` the others.
pub(crate) fn read(path: &Path, start: &[u8], rest: impl Read) -> Result<Model> {
    let file = start.chain(rest);
    let bytes = if start.starts_with(&GZIP) {
        unpacked(MultiGzDecoder::new(file))?
    } else {
        unpacked(file)?
    };
    let net = proto::Net::decode(bytes.as_slice()).map_err(|error| Error::Damaged(error.to_string()))?;
    if let Some(kind) = other_kind(&net) {
        return Err(Error::OtherLc0(kind));
    }
    let sizes = weights::architecture(&net.weights);
    let architecture = Architecture::Lc0(sizes.clone());
    let weights = weights::rename(&net.weights, &sizes, &architecture.graph()?)?;
    let mut model = Model::new(architecture, weights, Provenance::default())?;
    let maia = maia_rating(path, model.fingerprint());
    model.provenance.name = Some(maia.map_or(UNKNOWN_NAME.to_owned(), |rating| format!("Maia {rating}")));
    model.provenance.license = Some(GPL.to_owned());
    Ok(model)
}

fn maia_rating(path: &Path, fingerprint: u64) -> Option<u16> {
    let by_name = || {
        let name = path.file_name()?.to_str()?.to_lowercase();
        name.strip_prefix("maia-")?.split('.').next()?.parse().ok()
    };
    let known = MAIAS.into_iter().find(|&(known, _)| known == fingerprint);
    known.map(|(_, rating)| rating).or_else(by_name)
}

fn unpacked(mut file: impl Read) -> Result<Vec<u8>> {
    let damaged = |error: std::io::Error| Error::Damaged(error.to_string());
    let mut bytes = vec![0; MAGIC.len()];
    file.read_exact(&mut bytes).map_err(damaged)?;
    match bytes[..] {
        _ if bytes == MAGIC => {}
        [b'1' | b'2', b'\n' | b'\r', ..] => {
            return Err(Error::OtherLc0("its weights in the old text format"));
        }
        _ => return Err(Error::Foreign("it is compressed, but is no network of Lc0's")),
    }
    if file.take(MAX_BYTES).read_to_end(&mut bytes).map_err(damaged)? as u64 == MAX_BYTES {
        return Err(Error::OtherLc0("over 256 MB of weights"));
    }
    Ok(bytes)
}

/// What it has that we do not run. The numbers are those of `net.proto`'s enums.
fn other_kind(net: &proto::Net) -> Option<&'static str> {
    let format = &net.format.network;
    let kinds = [
        (format.structure == 5, "an ONNX graph inside it"),
        (format.structure > 5, "an attention body (a transformer)"),
        (format.input == 2, "castling planes for Chess960"),
        (format.input > 2, "canonical input planes"),
        (format.policy > 2, "an attention policy head"),
        (format.value > 2, "a parametrised value head"),
        (format.activation != 0, "the Mish activation"),
        (
            net.weights.input.weights.encoding > 1,
            "its weights stored as floats",
        ),
    ];
    kinds.into_iter().find_map(|(has, kind)| has.then_some(kind))
}
