//! Rows kept in a temporary file. Only this process reads them, so the layout is not a format.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use chessmarro_chess::{Context, FenText, TimeControl};
use shakmaty::uci::UciMove;

use crate::record::{Row, Speed, Teaching};

pub(super) struct Partition {
    file: BufWriter<File>,
    rows: u64,
    record: Vec<u8>,
}

impl Partition {
    pub fn new(folder: &Path) -> io::Result<Self> {
        Ok(Partition {
            file: BufWriter::with_capacity(32 << 10, tempfile::tempfile_in(folder)?),
            rows: 0,
            record: Vec::new(),
        })
    }

    pub fn rows(&self) -> u64 {
        self.rows
    }

    pub fn push(&mut self, row: &Row) -> io::Result<()> {
        self.record.clear();
        row.put(&mut self.record);
        self.rows += 1;
        self.file.write_all(&(self.record.len() as u32).to_le_bytes())?;
        self.file.write_all(&self.record)
    }

    pub fn read(self) -> io::Result<impl Iterator<Item = io::Result<Row>>> {
        let Partition {
            file,
            rows,
            mut record,
        } = self;
        let mut file = BufReader::with_capacity(128 << 10, file.into_inner()?);
        file.rewind()?;
        Ok((0..rows).map(move |_| {
            let mut len = [0; 4];
            file.read_exact(&mut len)?;
            record.resize(u32::from_le_bytes(len) as usize, 0);
            file.read_exact(&mut record)?;
            Row::take(&mut record.as_slice()).ok_or_else(|| io::Error::other("a temporary file was damaged"))
        }))
    }
}

trait Spill: Sized {
    fn put(&self, out: &mut Vec<u8>);
    fn take(bytes: &mut &[u8]) -> Option<Self>;
}

macro_rules! spill_numbers {
    ($($kind:ty),*) => {$(
        impl Spill for $kind {
            fn put(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_le_bytes());
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                Some(Self::from_le_bytes(bytes.split_off(..size_of::<Self>())?.try_into().ok()?))
            }
        }
    )*};
}

spill_numbers!(u8, i8, u16, u32, i64, f32);

impl<T: Spill> Spill for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        out.push(self.is_some().into());
        if let Some(value) = self {
            value.put(out);
        }
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        if u8::take(bytes)? == 0 {
            Some(None)
        } else {
            T::take(bytes).map(Some)
        }
    }
}

impl<T: Spill> Spill for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u32).put(out);
        for item in self {
            item.put(out);
        }
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        (0..u32::take(bytes)?).map(|_| T::take(bytes)).collect()
    }
}

impl Spill for String {
    fn put(&self, out: &mut Vec<u8>) {
        self.as_bytes().to_vec().put(out);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        String::from_utf8(Vec::take(bytes)?).ok()
    }
}

impl Spill for UciMove {
    fn put(&self, out: &mut Vec<u8>) {
        let start = out.len();
        self.append_ascii_to(out);
        out.resize(start + 5, b' ');
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        UciMove::from_ascii(bytes.split_off(..5)?.trim_ascii_end()).ok()
    }
}

impl Spill for (UciMove, f32) {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
        self.1.put(out);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some((UciMove::take(bytes)?, f32::take(bytes)?))
    }
}

impl Spill for Teaching {
    fn put(&self, out: &mut Vec<u8>) {
        self.policy.put(out);
        self.value.put(out);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some(Teaching {
            policy: Spill::take(bytes)?,
            value: Spill::take(bytes)?,
        })
    }
}

impl Spill for TimeControl {
    fn put(&self, out: &mut Vec<u8>) {
        self.base.get().put(out);
        self.increment.put(out);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some(TimeControl {
            base: u32::take(bytes)?.try_into().ok()?,
            increment: u16::take(bytes)?,
        })
    }
}

impl Spill for Speed {
    fn put(&self, out: &mut Vec<u8>) {
        <&str>::from(self).to_owned().put(out);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        String::take(bytes)?.parse().ok()
    }
}

impl Spill for Context {
    fn put(&self, out: &mut Vec<u8>) {
        self.history.append_to(out);
        out.push(b'\n');
        self.opponent_rating.put(out);
        self.clock.put(out);
        self.time_control.put(out);
        out.push(self.is_best_play.into());
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let line = bytes.split_off(..=memchr::memchr(b'\n', bytes)?)?;
        Some(Context {
            history: str::from_utf8(line).ok()?.parse().ok()?,
            opponent_rating: Spill::take(bytes)?,
            clock: Spill::take(bytes)?,
            time_control: Spill::take(bytes)?,
            is_best_play: u8::take(bytes)? == 1,
        })
    }
}

macro_rules! spill_row {
    ($($plain:ident),*; $($detail:ident),*) => {
        impl Spill for Row {
            fn put(&self, out: &mut Vec<u8>) {
                out.push(self.fen.as_bytes().len() as u8);
                out.extend_from_slice(self.fen.as_bytes());
                $(self.$plain.put(out);)*
                if self.has_details() {
                    $(self.details().$detail.put(out);)*
                }
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                let len = u8::take(bytes)?.into();
                let mut row = Row::new(FenText::from_stored(str::from_utf8(bytes.split_off(..len)?).ok()?)?, 0);
                $(row.$plain = Spill::take(bytes)?;)*
                if !bytes.is_empty() {
                    $(row.details_mut().$detail = Spill::take(bytes)?;)*
                }
                Some(row)
            }
        }
    };
}

spill_row!(played, value, fold, game, result, rating, plies_to_mate, context, date, speed; weight, count, policy, move_values, best, avoid, themes, author, teaching);
