//! From a model to a graph for inference, and back.

use chessmarro_network::graph::{Graph, NORM_EPSILON, Op};
use chessmarro_network::{Array, Arrays};

use crate::architecture::Architecture;
use crate::error::{Error, Result};
use crate::model::Model;
use crate::provenance::Provenance;

impl Model {
    /// The graph with each weight replaced by its values.
    pub fn bound_graph(&self) -> Graph {
        self.graph().clone().bound(self.weights())
    }

    /// The bound graph, [in primitives](Graph::in_primitives).
    pub fn plain_graph(&self) -> Graph {
        self.graph().in_primitives().bound(self.weights())
    }

    /// The bound graph, [folded](Graph::folded).
    pub fn folded_graph(&self) -> Graph {
        self.bound_graph().folded()
    }

    /// The model whose folded graph has these [learned](Graph::learned) constants. Its batch norms
    /// only shift, and it has no helper heads.
    ///
    /// # Errors
    /// When the constants are not that architecture's.
    pub fn from_folded(mut architecture: Architecture, mut folded: Arrays) -> Result<Self> {
        if let Architecture::Tower(tower) = &mut architecture {
            tower.soft_policy = false;
            tower.move_values = false;
            tower.reply = false;
        }
        let graph = architecture.graph()?;
        let mut neutral = vec![None; graph.ops.len()];
        for op in &graph.ops {
            if let Op::BatchNorm {
                input,
                scale,
                mean,
                variance,
                ..
            } = *op
            {
                neutral[scale] = Some(1.0);
                neutral[mean] = Some(0.0);
                neutral[variance] = Some(1.0 - NORM_EPSILON);
                if let Op::Conv { bias: Some(bias), .. } = graph.ops[input] {
                    neutral[bias] = Some(0.0);
                }
            }
        }
        let mut weights = Arrays::new();
        for (op, neutral) in graph.ops.iter().zip(neutral) {
            let Op::Weight(weight) = op else { continue };
            let size = weight.shape.iter().product();
            let values = folded.remove(&weight.name).map(|array| array.values().to_vec());
            let values = values
                .or_else(|| Some(vec![neutral?; size]))
                .filter(|values| values.len() == size);
            let values =
                values.ok_or_else(|| Error::Weights(format!("{} is missing or misshapen", weight.name)))?;
            weights.insert(weight.name.clone(), Array::new(weight.shape.clone(), values));
        }
        Model::new(architecture, weights, Provenance::default())
    }
}
