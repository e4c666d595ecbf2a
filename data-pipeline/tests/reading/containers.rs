use std::io::{Cursor, Write};

use chessmarro_chess::Reason;

use super::{SAMPLE, assert_refused, read, read_with};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

fn bzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

/// With a short window, so that repeated games take room and a cut falls among them.
fn zst(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder
        .window_log(14)
        .and_then(|()| encoder.write_all(bytes))
        .and_then(|()| encoder.finish())
        .unwrap()
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive
            .start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Every archive of some games, several blocks long.
fn archives() -> (Vec<u8>, [Vec<u8>; 5]) {
    let text = zstd::decode_all(SAMPLE).unwrap().repeat(3);
    let zipped = zip(&[("__MACOSX/._a", b"\0"), ("in/a.txt", &text)]);
    let archives = [zst(&text), gzip(&text), bzip(&text), zipped, SAMPLE.repeat(3)];
    (text, archives)
}

#[test]
fn archives_are_known_by_content() {
    let (text, archives) = archives();
    let plain = read(text);
    assert_eq!(plain.report.games, 600);
    for archive in archives {
        assert!(read(&archive).rows == plain.rows && read(gzip(&archive)).rows == plain.rows);
    }
}

#[test]
fn a_cut_archive_keeps_whole_games_and_says_so() {
    let (text, archives) = archives();
    let plain = read(text).rows;
    for archive in archives {
        let got = read(&archive[..archive.len() * 4 / 5]);
        let kept = got.rows.len();
        assert_eq!(Vec::from_iter(got.report.reasons.keys()), [&Reason::CutShort]);
        assert!(kept > plain.len() / 2, "{kept} rows from {:?}", &archive[..4]);
        assert!(got.rows == plain[..kept] && plain[kept].game != plain[kept - 1].game);
    }
}

#[test]
fn a_member_that_is_no_chess_does_not_stop_the_rest() {
    let got = read(zip(&[("README.md", b"Hello"), ("games.pgn", b"1. e4 *")]));
    assert!(got.rejection(Reason::UnreadableFile).contains("README.md") && got.kept_moves() == "e2e4");
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let text = "[White \"Muñoz\"]\r\n[Black \"B\"]\r\n\r\n1. e4 {¡sí!} e5 2. Nf3 *\r\n";
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| Vec::from_iter(text.encode_utf16().flat_map(bytes));
    let marked = format!("\u{feff}{text}");
    for file in [
        marked.clone().into_bytes(),
        text.replace('\n', "").into_bytes(),
        text.chars().map(|c| c as u8).collect(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
    ] {
        assert_eq!(
            read_with(file, |options| options.selection.players.push("muñoz".into())).moves(),
            "e2e4 g1f3"
        );
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    assert_refused("", "is empty");
    assert_refused(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01\0", "is not text");
    assert_refused("<!DOCTYPE html><html>", "web page");
    assert_refused(b"PAR1 and no more", "damaged or cut short");
    assert_refused(
        (0..6).fold(b"1. e4 *".to_vec(), |bytes, _| gzip(&bytes)),
        "nested",
    );
}
