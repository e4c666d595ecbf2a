//! A run's records as TensorBoard events. The tags are those of TensorFlow's `event.proto`.

use prost::Message;

use crate::state::RunState;

#[derive(Message)]
struct Event {
    #[prost(double, tag = "1")]
    wall_time: f64,
    #[prost(uint64, tag = "2")]
    step: u64,
    #[prost(string, optional, tag = "3")]
    file_version: Option<String>,
    #[prost(message, optional, tag = "5")]
    summary: Option<Summary>,
}

#[derive(Message)]
struct Summary {
    #[prost(message, repeated, tag = "1")]
    values: Vec<Scalar>,
}

#[derive(Message)]
struct Scalar {
    #[prost(string, tag = "1")]
    tag: String,
    #[prost(float, optional, tag = "2")]
    value: Option<f32>,
}

/// The whole event file. With a record more, it begins with the same bytes.
pub(crate) fn events(state: &RunState) -> Vec<u8> {
    let version = Some("brain.Event:2".to_owned());
    let opening = Event {
        wall_time: state.began,
        step: 0,
        file_version: version,
        summary: None,
    };
    let records = state.history.iter().map(|record| {
        let scalars = record.scores.named().into_iter().chain([("loss", record.loss)]);
        let values = scalars.map(|(tag, value)| Scalar {
            tag: tag.to_owned(),
            value: Some(value as f32),
        });
        let summary = Some(Summary {
            values: values.collect(),
        });
        Event {
            wall_time: state.began + record.seconds,
            step: record.step,
            file_version: None,
            summary,
        }
    });
    let mut file = Vec::new();
    for event in std::iter::once(opening).chain(records) {
        let event = event.encode_to_vec();
        for part in [&(event.len() as u64).to_le_bytes()[..], &event] {
            file.extend(part);
            file.extend(
                crc32c::crc32c(part)
                    .rotate_right(15)
                    .wrapping_add(0xa282_ead8)
                    .to_le_bytes(),
            );
        }
    }
    file
}
