//! Our own network.

use std::fmt;

use chessmarro_chess::plural;
use chessmarro_network::InputSpec;
use chessmarro_network::features::{self, FEATURES, InputSet, InputSets, Mover};
use chessmarro_network::graph::{
    Attention, Binary, Builder, Graph, GraphIo, HEADS, Head, Init, Lines, Node, Op, Role, Unary,
};
use serde::{Deserialize, Serialize};

use super::layers::{BRANCH_SCALE, normed_conv, residual, two_convs, value_of};
use crate::error::{Error, Result, check_range};

/// A residual tower over the board as the mover sees it, with a from-to policy head. A width of 0
/// leaves that part out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tower {
    /// How many of the [`features`] it sees.
    pub features: usize,
    /// The width of a hidden layer that mixes each square's features.
    pub stem_channels: usize,
    /// Whether that layer has a learned offset for each square.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stem_squares: bool,
    /// Residual blocks, of two 3×3 convolutions each.
    pub blocks: usize,
    /// The tower's width.
    pub channels: usize,
    /// Makes each block two blocks of this width, nested between 1×1 convolutions.
    pub bottleneck_channels: usize,
    /// The width of each block's squeeze-excitation gate.
    pub gate_channels: usize,
    /// The width of a layer after each block, in which squares hear from those a rook's, a bishop's or a knight's
    /// move away.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub line_channels: usize,
    /// The heads of an attention block, with a learned bias for each pair of squares.
    pub attention_heads: usize,
    /// The width of a dense layer over the whole board.
    pub board_channels: usize,
    /// The width of a hidden layer before the policy's queries and keys.
    pub head_channels: usize,
    /// The length of the policy head's queries and keys.
    pub policy_channels: usize,
    /// Whether it has [`Head::SoftPolicy`].
    pub soft_policy: bool,
    /// Whether it has [`Head::MoveValues`].
    pub move_values: bool,
    /// Whether the value comes from [`Head::Outcomes`].
    pub outcomes: bool,
    /// Whether it has [`Head::Reply`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reply: bool,
    /// Above 0, the network takes the player's rating, and assumes this one when given none.
    pub rating: u16,
    /// What it reads of the game around the position.
    #[serde(default, skip_serializing_if = "InputSets::is_empty")]
    pub inputs: InputSets,
    /// Whether it assumes [`InputSet::BestPlay`] too when given no rating.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub assumes_best_play: bool,
}

fn is_zero(width: &usize) -> bool {
    *width == 0
}

/// A layer along the lines gives each of its three pieces a quarter of its channels, in multiples of this.
const LINE_STEP: usize = 16;
/// The planes that the board is reduced to before a dense layer.
const FLAT_PLANES: usize = 8;
const VALUE_WIDTH: usize = 64;
const RATING_WIDTH: usize = 16;
/// One block of each kind that sees the whole board follows every so many plain ones.
const GLOBAL_EVERY: usize = 3;

impl Tower {
    /// A tower with none of the optional parts.
    pub fn new(blocks: usize, channels: usize) -> Self {
        Tower {
            features: FEATURES,
            stem_channels: 0,
            stem_squares: false,
            blocks,
            channels,
            bottleneck_channels: 0,
            gate_channels: 0,
            line_channels: 0,
            attention_heads: 0,
            board_channels: 0,
            head_channels: 0,
            policy_channels: 32,
            soft_policy: false,
            move_values: false,
            outcomes: false,
            reply: false,
            rating: 0,
            inputs: InputSets::default(),
            assumes_best_play: false,
        }
    }

    fn check(&self) -> Result<()> {
        let sizes = [
            ("features", self.features, 12, FEATURES),
            ("stem_channels", self.stem_channels, 0, 1024),
            ("blocks", self.blocks, 0, 64),
            ("channels", self.channels, 1, 512),
            ("bottleneck_channels", self.bottleneck_channels, 0, self.channels),
            ("gate_channels", self.gate_channels, 0, 512),
            ("attention_heads", self.attention_heads, 0, 32),
            ("board_channels", self.board_channels, 0, 2048),
            ("head_channels", self.head_channels, 0, 1024),
            ("policy_channels", self.policy_channels, 1, 512),
            ("rating", self.rating.into(), 0, 4_000),
        ];
        sizes
            .into_iter()
            .try_for_each(|(key, value, least, most)| check_range(key, value, least, most))?;
        if self.line_channels > 0 {
            check_range("line_channels", self.line_channels, 4 * LINE_STEP, 1024)?;
        }
        if !self.channels.is_multiple_of(self.attention_heads.max(1)) {
            return Err(Error::HeadsDoNotDivide {
                heads: self.attention_heads,
                channels: self.channels,
            });
        }
        let needs_rating = |set: &InputSet| matches!(set, InputSet::Opponent | InputSet::BestPlay);
        match self.inputs.iter().find(needs_rating) {
            Some(set) if self.rating == 0 => Err(Error::InputNeedsRating(set)),
            _ => Ok(()),
        }
    }

    /// The oldest format of a model's file that can describe it.
    pub(super) fn format_version(&self) -> u64 {
        if self.line_channels > 0
            || self.stem_squares
            || self.reply
            || self.features > features::FIRST_EXCHANGE
        {
            3
        } else if self.inputs.is_empty() {
            1
        } else {
            2
        }
    }

    fn input_spec(&self) -> InputSpec {
        if self.inputs.is_empty() {
            return InputSpec::Features(self.features);
        }
        InputSpec::InContext {
            features: self.features,
            sets: self.inputs,
            assumes_best_play: self.assumes_best_play,
        }
    }

    /// Each input set as it is when only the planes are given.
    fn unknown_context(&self, net: &mut Builder, mover: &Mover) -> Vec<(InputSet, Node)> {
        let unknown = |set: InputSet| {
            let is_full = set == InputSet::BestPlay && self.assumes_best_play;
            (
                set,
                features::uniform_planes(net, mover, set.planes(), is_full.into()),
            )
        };
        self.inputs.iter().map(unknown).collect()
    }

    pub(super) fn graph(&self) -> Result<Graph> {
        self.check()?;
        let mut net = Builder::default();
        let planes = net.push(Op::Planes);
        let mover = Mover::of(&mut net, planes);
        let mut input = features::derive(&mut net, &mover, self.features);
        let context = self.unknown_context(&mut net, &mover);
        if !context.is_empty() {
            let parts = [input].into_iter().chain(context.iter().map(|&(_, node)| node));
            input = net.push(Op::Concat(parts.collect()));
        }
        let mut x = self.stem(&mut net, input);
        for block in 0..self.blocks {
            let name = format!("blocks.{block}");
            net.stage += 1;
            x = self.block(&mut net, &name, x);
            if self.line_channels > 0 {
                x = self.along_lines(&mut net, &format!("{name}.lines"), x, input);
            }
            if block % GLOBAL_EVERY == 0 && self.attention_heads > 0 {
                net.stage += 1;
                x = self.attention(&mut net, &format!("{name}.attention"), x);
            }
            if block % GLOBAL_EVERY == 0 && self.board_channels > 0 {
                net.stage += 1;
                x = self.whole_board(&mut net, &format!("{name}.board"), x);
            }
        }

        net.stage = HEADS;
        let hidden = self.dense(&mut net, "value", x, VALUE_WIDTH);
        let (value, outcomes) = value_of(&mut net, hidden, VALUE_WIDTH, self.outcomes);
        let (x, width) = hidden_layer(&mut net, "head", x, self.channels, self.head_channels);
        let pairs = self.pair_head(&mut net, "policy", x, width);
        let helpers = [
            (
                Head::SoftPolicy,
                self.soft_policy
                    .then(|| self.pair_head(&mut net, "soft_policy", x, width)),
            ),
            (
                Head::MoveValues,
                self.move_values
                    .then(|| self.pair_head(&mut net, "move_values", x, width)),
            ),
            (Head::Outcomes, outcomes),
            (Head::Reply, self.reply.then(|| reply_head(&mut net, x, width))),
        ];
        let policy = mover.policy_of_pairs(&mut net, pairs);
        let mut graph = Graph::from_ops(
            net.ops,
            GraphIo {
                input: planes,
                policy,
                value,
            },
        );
        graph.inner = GraphIo {
            input,
            policy: pairs,
            value,
        };
        graph.input_spec = self.input_spec();
        graph.context = context;
        graph.helpers = helpers
            .into_iter()
            .filter_map(|(head, node)| Some((head, node?)))
            .collect();
        Ok(graph)
    }

    /// The features already look along the lines, so 1×1 is enough; the offset says where each square is.
    fn stem(&self, net: &mut Builder, features: Node) -> Node {
        let planes = self.input_spec().planes();
        let first_layer = |net: &mut Builder, name: &str, width| {
            let x = net.unbiased(
                &format!("{name}.conv"),
                features,
                &[width, planes, 1, 1],
                Role::First,
            );
            net.norm(&format!("{name}.norm"), x, width, 1.0)
        };
        let x = match self.stem_channels {
            0 => first_layer(net, "stem", self.channels),
            width => {
                let mut x = first_layer(net, "mixer", width);
                if self.stem_squares {
                    x = net.offset("mixer.squares", x, &[width, 8, 8]);
                }
                let x = net.relu(x);
                normed_conv(net, "stem", x, [self.channels, width, 1, 1], 1.0)
            }
        };
        let mut x = net.offset("squares", x, &[self.channels, 8, 8]);
        if self.rating > 0 {
            let shift = self.rating_shift(net);
            x = net.add(x, shift);
        }
        net.relu(x)
    }

    fn rating_shift(&self, net: &mut Builder) -> Node {
        let rating = net.push(Op::Rating(self.rating));
        let middle = net.constant(&[1], vec![1_600.0]);
        let x = net.binary(Binary::Sub, rating, middle);
        let x = net.scale(x, 1.0 / 800.0);
        let x = net.linear("rating.hidden", x, 1, RATING_WIDTH);
        let x = net.unary(Unary::Tanh, x);
        let x = net.linear("rating.shift", x, RATING_WIDTH, self.channels);
        net.reshape(x, &[self.channels, 1, 1])
    }

    fn block(&self, net: &mut Builder, name: &str, input: Node) -> Node {
        let wide = self.channels;
        let narrow = self.bottleneck_channels;
        let mut x;
        if narrow == 0 {
            x = two_convs(net, name, input, wide);
        } else {
            (x, _) = hidden_layer(net, &format!("{name}.down"), input, wide, narrow);
            for inner in 0..2 {
                let branch = two_convs(net, &format!("{name}.{inner}"), x, narrow);
                x = residual(net, branch, x);
            }
            x = normed_conv(net, &format!("{name}.up"), x, [wide, narrow, 1, 1], BRANCH_SCALE);
        }
        if self.gate_channels > 0 {
            x = net.gate(x, wide, |net, means| {
                let squeezed = net.linear(&format!("{name}.squeeze"), means, wide, self.gate_channels);
                let squeezed = net.relu(squeezed);
                net.linear(&format!("{name}.excite"), squeezed, self.gate_channels, wide)
            });
        }
        residual(net, x, input)
    }

    fn along_lines(&self, net: &mut Builder, name: &str, input: Node, men: Node) -> Node {
        let width = self.line_channels;
        let x = net.project(&format!("{name}.in"), input, self.channels, width);
        let board = net.relu(x);
        let per_piece = width / 4 / LINE_STEP * LINE_STEP;
        let x = net.push(Op::Lines(Lines {
            board,
            men,
            per_piece,
        }));
        let x = normed_conv(
            net,
            &format!("{name}.out"),
            x,
            [self.channels, width, 1, 1],
            BRANCH_SCALE,
        );
        residual(net, x, input)
    }

    fn attention(&self, net: &mut Builder, name: &str, input: Node) -> Node {
        let width = self.channels;
        let heads = self.attention_heads;
        let [queries, keys, values] =
            ["query", "key", "value"].map(|part| net.project(&format!("{name}.{part}"), input, width, width));
        let biases = net.weight(
            format!("{name}.pairs"),
            &[1, heads * 64 * 64],
            Role::Offset,
            Init::Fill(0.0),
        );
        let x = net.push(Op::Attention(Attention {
            queries,
            keys,
            values,
            biases,
            head_len: width / heads,
        }));
        let x = normed_conv(net, &format!("{name}.out"), x, [width, width, 1, 1], BRANCH_SCALE);
        residual(net, x, input)
    }

    fn whole_board(&self, net: &mut Builder, name: &str, input: Node) -> Node {
        let x = self.dense(net, name, input, self.board_channels);
        let x = net.linear(
            &format!("{name}.spread"),
            x,
            self.board_channels,
            FLAT_PLANES * 64,
        );
        let x = net.reshape(x, &[FLAT_PLANES, 8, 8]);
        let x = net.project(&format!("{name}.out"), x, FLAT_PLANES, self.channels);
        residual(net, x, input)
    }

    /// From the board to a vector.
    fn dense(&self, net: &mut Builder, name: &str, input: Node, width: usize) -> Node {
        let x = net.project(&format!("{name}.planes"), input, self.channels, FLAT_PLANES);
        let x = net.relu(x);
        let x = net.reshape(x, &[FLAT_PLANES * 64]);
        let x = net.linear(&format!("{name}.hidden"), x, FLAT_PLANES * 64, width);
        net.relu(x)
    }

    /// A move's logit is its from-square's query times its to-square's key.
    fn pair_head(&self, net: &mut Builder, name: &str, x: Node, width: usize) -> Node {
        let [queries, keys] = ["query", "key"]
            .map(|part| net.project(&format!("{name}.{part}"), x, width, self.policy_channels));
        net.push(Op::PairLogits { queries, keys })
    }
}

impl fmt::Display for Tower {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let aware = if self.rating > 0 { ", rating-aware" } else { "" };
        let lines = if self.line_channels > 0 { " with lines" } else { "" };
        write!(
            f,
            "{} × {}{lines}{aware}",
            plural(self.blocks, "block"),
            plural(self.channels, "channel")
        )?;
        if !self.inputs.is_empty() {
            write!(f, ", reading {}", self.inputs)?;
        }
        Ok(())
    }
}

fn reply_head(net: &mut Builder, x: Node, width: usize) -> Node {
    let squares = net.project("reply", x, width, 2);
    net.reshape(squares, &[2 * 64])
}

/// A 1×1 layer of width `to`, unless that is 0. Returns the width that results.
fn hidden_layer(net: &mut Builder, name: &str, input: Node, from: usize, to: usize) -> (Node, usize) {
    if to == 0 {
        return (input, from);
    }
    let x = normed_conv(net, name, input, [to, from, 1, 1], 1.0);
    (net.relu(x), to)
}
