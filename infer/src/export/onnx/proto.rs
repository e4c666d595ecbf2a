//! The part of ONNX's protobuf schema that our files use. The tags are those of `onnx.proto`.

use chessmarro_network::{Array, Storage};
use prost::Message;

pub const FLOAT: i32 = 1;
pub const UINT8: i32 = 2;
pub const INT8: i32 = 3;
pub const INT32: i32 = 6;
pub const INT64: i32 = 7;
pub const FLOAT16: i32 = 10;
const ATTRIBUTE_INT: i32 = 2;
const ATTRIBUTE_INTS: i32 = 7;

#[derive(Clone, PartialEq, Message)]
pub struct Model {
    #[prost(int64, tag = "1")]
    pub ir_version: i64,
    #[prost(string, tag = "2")]
    pub producer_name: String,
    #[prost(string, tag = "3")]
    pub producer_version: String,
    #[prost(message, required, tag = "7")]
    pub graph: Graph,
    #[prost(message, repeated, tag = "8")]
    pub opset_import: Vec<OperatorSet>,
    #[prost(message, repeated, tag = "14")]
    pub metadata_props: Vec<Entry>,
}

#[derive(Clone, PartialEq, Message)]
pub struct OperatorSet {
    #[prost(string, required, tag = "1")]
    pub domain: String,
    #[prost(int64, tag = "2")]
    pub version: i64,
}

#[derive(Clone, PartialEq, Message)]
pub struct Graph {
    #[prost(message, repeated, tag = "1")]
    pub node: Vec<Node>,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(message, repeated, tag = "5")]
    pub initializer: Vec<Tensor>,
    #[prost(message, repeated, tag = "11")]
    pub input: Vec<ValueInfo>,
    #[prost(message, repeated, tag = "12")]
    pub output: Vec<ValueInfo>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Node {
    #[prost(string, repeated, tag = "1")]
    pub input: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    pub output: Vec<String>,
    #[prost(string, tag = "3")]
    pub name: String,
    #[prost(string, tag = "4")]
    pub op_type: String,
    #[prost(message, repeated, tag = "5")]
    pub attribute: Vec<Attribute>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(int64, optional, tag = "3")]
    pub int: Option<i64>,
    #[prost(int64, repeated, packed = "false", tag = "8")]
    pub ints: Vec<i64>,
    #[prost(int32, tag = "20")]
    pub kind: i32,
}

#[derive(Clone, PartialEq, Message)]
pub struct Tensor {
    #[prost(int64, repeated, packed = "false", tag = "1")]
    pub dims: Vec<i64>,
    #[prost(int32, tag = "2")]
    pub data_type: i32,
    #[prost(int64, repeated, tag = "7")]
    pub int64_data: Vec<i64>,
    #[prost(string, tag = "8")]
    pub name: String,
    #[prost(bytes = "vec", tag = "9")]
    pub raw_data: Vec<u8>,
}

#[derive(Clone, PartialEq, Message)]
pub struct ValueInfo {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, required, tag = "2")]
    pub kind: Type,
}

#[derive(Clone, PartialEq, Message)]
pub struct Type {
    #[prost(message, required, tag = "1")]
    pub tensor: TensorType,
}

#[derive(Clone, PartialEq, Message)]
pub struct TensorType {
    #[prost(int32, tag = "1")]
    pub element: i32,
    #[prost(message, required, tag = "2")]
    pub shape: Shape,
}

#[derive(Clone, PartialEq, Message)]
pub struct Shape {
    #[prost(message, repeated, tag = "1")]
    pub dim: Vec<Dimension>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Dimension {
    #[prost(int64, optional, tag = "1")]
    pub value: Option<i64>,
    #[prost(string, optional, tag = "2")]
    pub name: Option<String>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Entry {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(string, tag = "2")]
    pub value: String,
}

impl Graph {
    pub fn tensor(&self, name: &str) -> Option<&Tensor> {
        self.initializer.iter().find(|tensor| tensor.name == name)
    }
}

impl Tensor {
    pub fn raw(name: &str, shape: &[usize], data_type: i32, raw_data: Vec<u8>) -> Self {
        let dims = shape.iter().map(|&length| length as i64).collect();
        Tensor {
            name: name.to_owned(),
            dims,
            data_type,
            int64_data: Vec::new(),
            raw_data,
        }
    }

    pub fn floats(name: &str, array: &Array, storage: Storage) -> Self {
        Tensor::raw(
            name,
            array.shape(),
            if storage == Storage::F16 { FLOAT16 } else { FLOAT },
            array.to_le_bytes(storage),
        )
    }

    pub fn integers(name: &str, values: Vec<i64>) -> Self {
        let empty = Tensor::raw(name, &[values.len()], INT64, Vec::new());
        Tensor {
            int64_data: values,
            ..empty
        }
    }

    pub fn shape(&self) -> Vec<usize> {
        self.dims.iter().map(|&length| length as usize).collect()
    }
}

impl Attribute {
    pub fn one(name: &str, value: i64) -> Self {
        Attribute {
            name: name.to_owned(),
            kind: ATTRIBUTE_INT,
            int: Some(value),
            ints: Vec::new(),
        }
    }

    pub fn list(name: &str, values: &[i64]) -> Self {
        Attribute {
            name: name.to_owned(),
            kind: ATTRIBUTE_INTS,
            int: None,
            ints: values.to_vec(),
        }
    }
}

impl ValueInfo {
    /// An input or an output of 32-bit floats, with any number of positions.
    pub fn batch_of(name: &str, shape: &[usize]) -> Self {
        let batch = Dimension {
            value: None,
            name: Some("batch".to_owned()),
        };
        let fixed = shape.iter().map(|&length| Dimension {
            value: Some(length as i64),
            name: None,
        });
        let shape = Shape {
            dim: std::iter::once(batch).chain(fixed).collect(),
        };
        ValueInfo {
            name: name.to_owned(),
            kind: Type {
                tensor: TensorType {
                    element: FLOAT,
                    shape,
                },
            },
        }
    }
}
