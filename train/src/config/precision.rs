//! `train.precision` in a config: one that networks train in, or `auto`.

use chessmarro_network::Precision;
use serde::{Deserialize, Deserializer, Serializer, de};

const AUTO: &str = "auto";
const NAMES: &[&str] = &[AUTO, "fp32", "bf16", "fp16"];

pub fn serialize<S: Serializer>(precision: &Option<Precision>, serializer: S) -> Result<S::Ok, S::Error> {
    match precision {
        Some(precision) => serializer.collect_str(precision),
        None => serializer.serialize_str(AUTO),
    }
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Precision>, D::Error> {
    let name = String::deserialize(deserializer)?;
    if !NAMES.contains(&name.as_str()) {
        return Err(de::Error::unknown_variant(&name, NAMES));
    }
    Ok(name.parse().ok())
}
