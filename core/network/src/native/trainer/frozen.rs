//! The output of the stages that do not learn. It is worked out once for each position, by the runtime that
//! plays, and then looked up.

use std::collections::HashMap;
use std::sync::Arc;

use chessmarro_chess::Observation;
use chessmarro_kernels::{Block, Kernel};

use super::storage::Format;
use crate::array::Arrays;
use crate::graph::{Graph, GraphIo, Node, Op};
use crate::input_spec::InputSpec;
use crate::native::compile::compile_value;
use crate::native::program::Pass;
use crate::native::shape::Shape;
use crate::native::step::Value;
use crate::native::{GroupLimits, Native, Unsupported};
use crate::threads::{Threads, for_each_chunk};
use crate::training::{TrainerSettings, TrainingBatch};

/// Positions that come after this much is full are worked out each time.
const MAX_BYTES: usize = 256 << 20;

pub(super) struct FrozenOutputs {
    /// The graph's node whose values these are.
    pub node: Node,
    network: Native,
    format: Format,
    /// Each kept position's place in `stored`, by all that the network sees of it.
    places: HashMap<u128, usize>,
    input: InputSpec,
    assumed_rating: Option<u16>,
    stored: Vec<Block>,
    /// The places of the current batch's positions.
    batch_places: Vec<usize>,
    missing: Vec<Observation>,
}

impl FrozenOutputs {
    /// `None` if no stage is frozen, or if a position's output depends on the batch around it.
    pub fn new(
        graph: &Graph,
        weights: &Arrays,
        settings: &TrainerSettings,
        kernel: Kernel,
        threads: &Arc<dyn Threads>,
    ) -> Result<Option<Self>, Unsupported> {
        let is_fixed = settings.first_stage > 0 && settings.frozen_norms;
        let Some(node) = last_frozen_node(graph, settings).filter(|_| is_fixed) else {
            return Ok(None);
        };
        let mut lower = graph.clone().bound(weights);
        for io in [&mut lower.outer, &mut lower.inner] {
            *io = GraphIo {
                policy: node,
                value: node,
                ..*io
            };
        }
        // A resumed run meets a position in another group, and must get the same numbers for it.
        let program = compile_value(&lower.folded(), kernel, GroupLimits::new(None, true))?;
        Ok(Some(FrozenOutputs {
            node,
            network: Native::of_program(program, threads.clone()),
            format: Format::of_activations(settings.precision),
            places: HashMap::new(),
            input: graph.input_spec,
            assumed_rating: graph.rating(),
            stored: Vec::new(),
            batch_places: Vec::new(),
            missing: Vec::new(),
        }))
    }

    pub fn shape(&self) -> Shape {
        let program = &self.network.program;
        program.steps[program.value].shape
    }

    /// Works out the batch's positions that are not kept.
    pub fn prepare(&mut self, batch: &TrainingBatch) {
        let blocks = self.shape().blocks();
        let size = self.format.blocks(blocks);
        let max_kept = MAX_BYTES / size_of::<Block>() / size;
        let kept = self.places.len();
        self.batch_places.clear();
        self.missing.clear();
        for observation in &batch.observations {
            let next = kept + self.missing.len();
            let key = self.input.key(observation, self.assumed_rating);
            let place = self.places.get(&key).copied().unwrap_or(next);
            if place == next {
                self.missing.push(observation.clone());
                self.places.extend((next < max_kept).then_some((key, next)));
            }
            self.batch_places.push(place);
        }
        if self.missing.is_empty() {
            return;
        }
        self.stored
            .resize((kept + self.missing.len()) * size, Block::default());

        let network = &self.network;
        let group = network.group_size(self.missing.len());
        for_each_chunk(
            &*network.threads,
            &mut self.stored[kept * size..],
            group * size,
            &|number, stored| {
                let observations = &self.missing[number * group..][..stored.len() / size];
                let mut observe = |value: Value, values: &[Block]| {
                    if value == network.program.value {
                        self.format.store(network.program.kernel, values, blocks, stored);
                    }
                };
                network.run(
                    &mut Pass {
                        observations,
                        threads: None,
                        observe: &mut observe,
                    },
                    &mut [],
                );
            },
        );
    }

    /// Fills `out` for the batch's positions from `first` on.
    pub fn load(&self, first: usize, out: &mut [Block]) {
        let blocks = self.shape().blocks();
        let size = self.format.blocks(blocks);
        for (out, place) in out.chunks_mut(blocks).zip(&self.batch_places[first..]) {
            self.format.load(
                self.network.program.kernel,
                &self.stored[place * size..],
                blocks,
                out,
            );
        }
    }
}

/// The one frozen value that the learning part reads, if there is just one.
fn last_frozen_node(graph: &Graph, settings: &TrainerSettings) -> Option<Node> {
    let readers = graph.readers_with(graph.inner, &graph.helpers);
    let mut learns = Vec::new();
    let mut found = Vec::new();
    for (op, readers) in graph.ops.iter().zip(readers) {
        // Layers take the input's bits from the batch.
        let inputs: Vec<_> = op
            .inputs()
            .into_iter()
            .filter(|&input| input != graph.inner.input)
            .collect();
        let is_learning = match op {
            Op::Weight(weight) => settings.update_rule(weight).is_some(),
            _ => inputs.iter().any(|&input| learns[input]),
        };
        if is_learning && readers > 0 {
            let is_frozen_value = |&input: &Node| {
                !learns[input] && !matches!(graph.ops[input], Op::Weight(_) | Op::Constant(_))
            };
            found.extend(inputs.into_iter().filter(is_frozen_value));
        }
        learns.push(is_learning);
    }
    found.dedup();
    <[Node; 1]>::try_from(found).ok().map(|[node]| node)
}
