//! Attention as a layer. The backward pass works the shares out again, which is quicker than saving them.

use chessmarro_kernels::{Block, Epilogue, LeftMatrix, ScaleAdd, SoftmaxBackward, blocks_for, floats};

use super::{BackwardOperands, Inputs, Layer, Traits};
use crate::native::attention::{self, PAIRS, SQUARES};
use crate::native::trainer::parameter::ParameterId;
use crate::native::trainer::slice::Slice;

pub struct Attention {
    pub heads: attention::Attention,
    pub biases: ParameterId,
}

impl Layer for Attention {
    fn traits(&self) -> Traits {
        Traits {
            inputs_read: 3,
            ..Traits::default()
        }
    }

    fn forward(&self, slice: &mut Slice, inputs: Inputs, out: &mut [Block]) {
        let biases = &slice.shared.parameters[self.biases].values;
        let scratch = slice.scratch.floats.take(self.heads.scratch_len());
        self.heads
            .forward(slice.shared.kernel, biases, inputs, scratch, out);
    }

    fn backward(&self, slice: &mut Slice, operands: BackwardOperands) {
        let BackwardOperands {
            inputs,
            d_out,
            d_inputs: [d_queries, d_keys, d_values],
            ..
        } = operands;
        let biases = &slice.shared.parameters[self.biases].values;
        let attention = &self.heads;
        let rows = 64 * blocks_for(attention.head_len);
        let [queries, keys, values, d_mixed, result, columns, shares, d_logits] =
            slice.scratch.floats.split([
                rows,
                rows,
                rows,
                rows,
                rows,
                attention.head_len * SQUARES,
                PAIRS,
                PAIRS,
            ]);
        for gradient in [&mut *d_queries, d_keys, d_values] {
            attention.clear_padding(gradient);
        }
        for head in attention.heads(slice.shared.kernel, slice.positions.len()) {
            head.gather(inputs[0], queries);
            head.gather(inputs[1], keys);
            head.gather(inputs[2], values);
            head.gather(d_out, d_mixed);
            attention.shares(head, biases, [queries, keys], columns, shares);
            head.mix(
                LeftMatrix::columns(floats(shares), 64),
                d_mixed,
                Epilogue::default(),
                result,
            );
            head.scatter(result, d_values);

            head.pair_products(d_mixed, values, columns, Epilogue::default(), d_logits);
            head.kernel.run(SoftmaxBackward {
                shares,
                width: SQUARES,
                gradient: d_logits,
            });
            let d_biases = &mut slice.gradients[self.biases][head.number * PAIRS..];
            head.kernel.run(ScaleAdd {
                keep: 1.0,
                factor: 1.0,
                input: d_logits,
                out: d_biases,
            });
            head.mix(
                LeftMatrix::rows(floats(d_logits), 64),
                keys,
                attention.scaled(),
                result,
            );
            head.scatter(result, d_queries);
            head.mix(
                LeftMatrix::columns(floats(d_logits), 64),
                queries,
                attention.scaled(),
                result,
            );
            head.scatter(result, d_keys);
        }
    }
}
