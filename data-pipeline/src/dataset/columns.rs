//! Rows to Arrow columns and back.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Int8Type, Int32Type, Int64Type};
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, BinaryArray, BooleanArray, PrimitiveArray, RecordBatch, StringArray,
    new_null_array,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use chessmarro_chess::{Context, FenText, TimeControl};
use shakmaty::Square;
use shakmaty::uci::UciMove;

use super::damage::Damage;
use crate::record::move_lists::{moves_text, numbered_moves_text, parse_moves, parse_numbered_moves};
use crate::record::{FOLDS, Row, Teaching};

/// Every column, in file order. Older files end with `author`, `best_play` or `speed`.
pub(crate) const COLUMNS: [(&str, DataType); 25] = [
    ("fen", DataType::Utf8),
    ("move", DataType::Utf8),
    ("value", DataType::Float32),
    ("fold", DataType::Int8),
    ("game", DataType::Int64),
    ("result", DataType::Int8),
    ("rating", DataType::Int32),
    ("plies_to_mate", DataType::Int32),
    ("weight", DataType::Float32),
    ("count", DataType::Int64),
    ("policy", DataType::Utf8),
    ("move_values", DataType::Utf8),
    ("best", DataType::Utf8),
    ("avoid", DataType::Utf8),
    ("themes", DataType::Utf8),
    ("author", DataType::Utf8),
    ("history", DataType::Utf8),
    ("opponent_rating", DataType::Int32),
    ("clock", DataType::Float32),
    ("time_control", DataType::Utf8),
    ("best_play", DataType::Boolean),
    ("date", DataType::Int32),
    ("speed", DataType::Utf8),
    ("teacher_policy", DataType::Binary),
    ("teacher_value", DataType::Float32),
];
const DETAILS: std::ops::Range<usize> = 8..16;

/// Appends a row's cell of one column.
pub(crate) type AppendText = fn(&Row, &mut Vec<u8>);

/// The text columns that nearly every row fills, which are written without Arrow. They have no nulls: what is
/// unknown is empty.
pub(crate) const PLAIN_TEXTS: [(&str, AppendText); 3] = [
    ("fen", |row, text| row.fen.append_to(text)),
    ("history", |row, text| row.context.history.append_to(text)),
    ("time_control", |row, text| {
        if let Some(TimeControl { base, increment }) = row.context.time_control {
            let mut digits = itoa::Buffer::new();
            // For so few bytes, pushing each is faster than a call to copy them.
            digits
                .format(base.get())
                .bytes()
                .for_each(|digit| text.push(digit));
            text.push(b'+');
            digits
                .format(increment)
                .bytes()
                .for_each(|digit| text.push(digit));
        }
    }),
];

pub(crate) fn schema() -> SchemaRef {
    let has_nulls = |name| !matches!(name, "fen" | "fold" | "history" | "time_control" | "best_play");
    let fields = COLUMNS.map(|(name, kind)| Field::new(name, kind, has_nulls(name)));
    Arc::new(Schema::new(fields.to_vec()))
}

/// The arrays of [`COLUMNS`], without the [`PLAIN_TEXTS`].
pub(crate) fn to_arrays(rows: &[Row]) -> Vec<ArrayRef> {
    let mut arrays = vec![
        moves(rows),
        numbers::<Float32Type>(rows, |row| row.value),
        numbers::<Int8Type>(rows, |row| Some(row.fold as i8)),
        numbers::<Int64Type>(rows, |row| row.game),
        numbers::<Int8Type>(rows, |row| row.result),
        numbers::<Int32Type>(rows, |row| row.rating.map(i32::from)),
        numbers::<Int32Type>(rows, |row| row.plies_to_mate.map(i32::from)),
    ];
    arrays.extend(details(rows));
    let best_play = arrow_buffer::BooleanBuffer::collect_bool(rows.len(), |i| rows[i].context.is_best_play);
    arrays.extend([
        numbers::<Int32Type>(rows, |row| row.context.opponent_rating.map(i32::from)),
        numbers::<Float32Type>(rows, |row| row.context.clock),
        Arc::new(BooleanArray::new(best_play, None)),
        numbers::<Int32Type>(rows, |row| row.date.map(|date| date as i32)),
        speeds(rows),
    ]);
    arrays.extend(teachings(rows));
    arrays
}

fn teachings(rows: &[Row]) -> [ArrayRef; 2] {
    if !rows.iter().any(Row::has_details) {
        return [DataType::Binary, DataType::Float32].map(|kind| new_null_array(&kind, rows.len()));
    }
    let policy = |row: &Row| Some(row.details().teaching.policy_bytes()).filter(|bytes| !bytes.is_empty());
    [
        Arc::new(rows.iter().map(policy).collect::<BinaryArray>()),
        numbers::<Float32Type>(rows, |row| row.details().teaching.value),
    ]
}

fn details(rows: &[Row]) -> Vec<ArrayRef> {
    if !rows.iter().any(Row::has_details) {
        let empty = COLUMNS[DETAILS]
            .iter()
            .map(|(_, kind)| new_null_array(kind, rows.len()));
        return empty.collect();
    }
    let texts = |cell: fn(&Row) -> Option<String>| -> ArrayRef {
        Arc::new(rows.iter().map(cell).collect::<StringArray>())
    };
    vec![
        numbers::<Float32Type>(rows, |row| row.details().weight),
        numbers::<Int64Type>(rows, |row| row.details().count.map(i64::from)),
        texts(|row| numbered_moves_text(&row.details().policy)),
        texts(|row| numbered_moves_text(&row.details().move_values)),
        texts(|row| moves_text(&row.details().best)),
        texts(|row| moves_text(&row.details().avoid)),
        texts(|row| row.details().themes.clone()),
        texts(|row| row.details().author.clone()),
    ]
}

fn speeds(rows: &[Row]) -> ArrayRef {
    if rows.iter().all(|row| row.speed.is_none()) {
        return new_null_array(&DataType::Utf8, rows.len());
    }
    let names = rows.iter().map(|row| row.speed.map(<&str>::from));
    Arc::new(names.collect::<StringArray>())
}

fn numbers<T: ArrowPrimitiveType>(rows: &[Row], cell: impl Fn(&Row) -> Option<T::Native>) -> ArrayRef {
    let values = rows.iter().map(|row| cell(row).unwrap_or_default()).collect();
    Arc::new(PrimitiveArray::<T>::new(
        values,
        nulls(rows.len(), |i| cell(&rows[i]).is_some()),
    ))
}

fn moves(rows: &[Row]) -> ArrayRef {
    let mut text = Vec::with_capacity(rows.len() * 5);
    let ends = rows.iter().map(|row| {
        if let Some(UciMove::Normal { from, to, promotion }) = row.played {
            let name = |square: Square| [square.file().char() as u8, square.rank().char() as u8];
            text.extend_from_slice([name(from), name(to)].as_flattened());
            text.extend(promotion.map(|role| role.char() as u8));
        }
        text.len() as i32
    });
    let offsets = OffsetBuffer::new(std::iter::once(0).chain(ends).collect::<Vec<_>>().into());
    let nulls = nulls(rows.len(), |i| offsets[i] < offsets[i + 1]);
    Arc::new(StringArray::new(offsets, text.into(), nulls))
}

fn nulls(len: usize, is_valid: impl FnMut(usize) -> bool) -> Option<NullBuffer> {
    let nulls = NullBuffer::new(arrow_buffer::BooleanBuffer::collect_bool(len, is_valid));
    (nulls.null_count() > 0).then_some(nulls)
}

/// A batch of stored rows, with each column in its proper type. Columns that were not read, or
/// that hold nothing, are `None`.
pub(crate) struct Columns {
    pub len: usize,
    pub fen: Option<StringArray>,
    pub played: Option<StringArray>,
    pub value: Option<PrimitiveArray<Float32Type>>,
    pub fold: Option<PrimitiveArray<Int8Type>>,
    pub game: Option<PrimitiveArray<Int64Type>>,
    result: Option<PrimitiveArray<Int8Type>>,
    pub rating: Option<PrimitiveArray<Int32Type>>,
    plies_to_mate: Option<PrimitiveArray<Int32Type>>,
    pub weight: Option<PrimitiveArray<Float32Type>>,
    count: Option<PrimitiveArray<Int64Type>>,
    /// policy, move_values, best, avoid, themes and author.
    details: [Option<StringArray>; 6],
    history: Option<StringArray>,
    opponent_rating: Option<PrimitiveArray<Int32Type>>,
    clock: Option<PrimitiveArray<Float32Type>>,
    time_control: Option<StringArray>,
    best_play: Option<BooleanArray>,
    date: Option<PrimitiveArray<Int32Type>>,
    speed: Option<StringArray>,
    pub teacher_policy: Option<BinaryArray>,
    pub teacher_value: Option<PrimitiveArray<Float32Type>>,
}

pub(crate) fn text_at(column: &Option<StringArray>, i: usize) -> Option<&str> {
    column
        .as_ref()
        .filter(|column| column.is_valid(i))
        .map(|column| column.value(i))
}

pub(crate) fn number_at<T: ArrowPrimitiveType>(
    column: &Option<PrimitiveArray<T>>,
    i: usize,
) -> Option<T::Native> {
    column
        .as_ref()
        .filter(|column| column.is_valid(i))
        .map(|column| column.value(i))
}

impl Columns {
    pub fn names() -> [&'static str; COLUMNS.len()] {
        COLUMNS.map(|(name, _)| name)
    }

    pub fn of(batch: &RecordBatch) -> Result<Self, Damage> {
        // A dataset that another program saved again may have wider types.
        let strict = arrow_cast::CastOptions {
            safe: false,
            ..Default::default()
        };
        let mut arrays = Vec::new();
        for (name, kind) in COLUMNS {
            let stored = batch
                .column_by_name(name)
                .filter(|array| array.logical_null_count() < array.len());
            let cast = stored.map(|array| arrow_cast::cast_with_options(array, &kind, &strict));
            arrays.push(
                cast.transpose()
                    .map_err(|cause| Damage::ColumnType { name, cause })?,
            );
        }
        let text = |i: usize| arrays[i].as_ref().map(|array| array.as_string().clone());
        fn number<T: ArrowPrimitiveType>(array: &Option<ArrayRef>) -> Option<PrimitiveArray<T>> {
            array.as_ref().map(|array| array.as_primitive().clone())
        }
        Ok(Columns {
            len: batch.num_rows(),
            fen: text(0),
            played: text(1),
            value: number(&arrays[2]),
            fold: number(&arrays[3]),
            game: number(&arrays[4]),
            result: number(&arrays[5]),
            rating: number(&arrays[6]),
            plies_to_mate: number(&arrays[7]),
            weight: number(&arrays[8]),
            count: number(&arrays[9]),
            details: std::array::from_fn(|i| text(10 + i)),
            history: text(16),
            opponent_rating: number(&arrays[17]),
            clock: number(&arrays[18]),
            time_control: text(19),
            best_play: arrays[20].as_ref().map(|array| array.as_boolean().clone()),
            date: number(&arrays[21]),
            speed: text(22),
            teacher_policy: arrays[23].as_ref().map(|array| array.as_binary().clone()),
            teacher_value: number(&arrays[24]),
        })
    }

    /// [`Row::is_labelled`], without making the row.
    pub fn is_labelled(&self, i: usize) -> bool {
        text_at(&self.played, i).is_some() || number_at(&self.value, i).is_some()
    }

    fn has_details(&self, i: usize) -> bool {
        self.details.iter().any(|column| text_at(column, i).is_some())
    }

    /// Its `policy`, `move_values` and `best`.
    pub fn move_lists(&self, i: usize) -> [&str; 3] {
        std::array::from_fn(|list| text_at(&self.details[list], i).unwrap_or_default())
    }

    pub fn has_themes(&self, i: usize) -> bool {
        text_at(&self.details[4], i).is_some()
    }

    pub fn fold(&self, i: usize) -> Result<u8, Damage> {
        let fold = number_at(&self.fold, i).and_then(|fold| u8::try_from(fold).ok());
        match fold {
            Some(fold) if fold < FOLDS => Ok(fold),
            _ => Err(Damage::NoFold),
        }
    }

    pub fn result(&self, i: usize) -> Option<i8> {
        number_at(&self.result, i).map(i8::signum)
    }

    pub fn rating(&self, i: usize) -> Option<u16> {
        number_at(&self.rating, i)?.try_into().ok()
    }

    pub fn date(&self, i: usize) -> Option<u32> {
        number_at(&self.date, i)?.try_into().ok()
    }

    pub fn context(&self, i: usize) -> Result<Context, Damage> {
        fn parse<T: std::str::FromStr>(text: Option<&str>) -> Result<Option<T>, Damage> {
            let parse = |text: &str| text.parse().map_err(|_| Damage::Context(text.to_owned()));
            text.filter(|text| !text.is_empty()).map(parse).transpose()
        }
        let mut context = Context {
            history: parse(text_at(&self.history, i))?.unwrap_or_default(),
            ..Context::default()
        };
        context.opponent_rating =
            number_at(&self.opponent_rating, i).and_then(|rating| rating.try_into().ok());
        context.clock = number_at(&self.clock, i).filter(|seconds| seconds.is_finite());
        context.time_control = parse(text_at(&self.time_control, i))?;
        context.is_best_play = self
            .best_play
            .as_ref()
            .is_some_and(|marks| marks.is_valid(i) && marks.value(i));
        Ok(context)
    }

    pub fn played(&self, i: usize) -> Result<Option<UciMove>, Damage> {
        let parse = |text: &str| text.parse().map_err(|_| Damage::NotAMove(text.to_owned()));
        text_at(&self.played, i).map(parse).transpose()
    }

    /// The squares that the opponent's next move leaves and reaches, if the next row has that move.
    pub fn reply(&self, i: usize) -> Result<Option<[Square; 2]>, Damage> {
        let game = |i| number_at(&self.game, i);
        let turn = |i| text_at(&self.fen, i)?.split(' ').nth(1);
        let follows =
            i + 1 < self.len && game(i).is_some() && game(i) == game(i + 1) && turn(i) != turn(i + 1);
        let reply = follows.then(|| self.played(i + 1)).transpose()?.flatten();
        Ok(reply.and_then(|reply| Some([reply.from()?, reply.to()?])))
    }

    /// The value and the weight. Either being out of range would ruin a training run.
    pub fn value_and_weight(&self, i: usize) -> Result<(Option<f32>, Option<f32>), Damage> {
        let value = number_at(&self.value, i);
        let weight = number_at(&self.weight, i);
        if value.is_none_or(|value| value.abs() <= 1.0)
            && weight.is_none_or(|weight| weight.is_finite() && weight >= 0.0)
        {
            return Ok((value, weight));
        }
        Err(Damage::OutOfRange)
    }

    /// Empty if it has none.
    pub fn teacher_bytes(&self, i: usize) -> &[u8] {
        let policies = self
            .teacher_policy
            .as_ref()
            .filter(|policies| policies.is_valid(i));
        policies.map_or(&[], |policies| policies.value(i))
    }

    pub fn teacher_value(&self, i: usize) -> Result<Option<f32>, Damage> {
        let value = number_at(&self.teacher_value, i);
        value
            .is_none_or(|value| value.abs() <= 1.0)
            .then_some(value)
            .ok_or(Damage::OutOfRange)
    }

    pub fn row(&self, i: usize) -> Result<Row, Damage> {
        let fen = text_at(&self.fen, i)
            .and_then(FenText::from_stored)
            .ok_or(Damage::NoFen)?;
        let mut row = Row::new(fen, self.fold(i)?);
        let (value, weight) = self.value_and_weight(i)?;
        row.played = self.played(i)?;
        row.value = value;
        row.game = number_at(&self.game, i);
        row.result = self.result(i);
        row.rating = self.rating(i);
        row.context = self.context(i)?;
        row.date = self.date(i);
        row.speed = text_at(&self.speed, i).and_then(|name| name.parse().ok());
        row.plies_to_mate = number_at(&self.plies_to_mate, i).and_then(|plies| plies.try_into().ok());
        let count = number_at(&self.count, i).and_then(|count| count.try_into().ok());
        if weight.is_some() || count.is_some() || self.has_details(i) {
            let [policy, move_values, best, avoid, themes, author] =
                self.details.each_ref().map(|column| text_at(column, i));
            let details = row.details_mut();
            details.weight = weight;
            details.count = count;
            details.policy = parse_numbered_moves(policy.unwrap_or_default()).ok_or(Damage::MoveList)?;
            details.move_values =
                parse_numbered_moves(move_values.unwrap_or_default()).ok_or(Damage::MoveList)?;
            details.best = parse_moves(best.unwrap_or_default()).ok_or(Damage::MoveList)?;
            details.avoid = parse_moves(avoid.unwrap_or_default()).ok_or(Damage::MoveList)?;
            details.themes = themes.map(str::to_owned);
            details.author = author.map(str::to_owned);
        }
        let teaching = Teaching {
            policy: Teaching::moves_in(self.teacher_bytes(i))
                .collect::<Option<_>>()
                .ok_or(Damage::MoveList)?,
            value: self.teacher_value(i)?,
        };
        if teaching != Teaching::default() {
            row.details_mut().teaching = teaching;
        }
        Ok(row)
    }
}
