//! Logic on squares, recorded as gates and then turned into graph operations, a whole layer of gates at a time.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::{BitAnd, BitOr, Not};

use super::threats::Reach;
use crate::graph::{Binary, Builder, Node, Op, Unary};

const LAYERS_PER_SLIDE: usize = 8;

/// A gate's result, or the opposite of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Wire {
    gate: usize,
    is_negated: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Gate {
    Input,
    And(Wire, Wire),
    Attacking(usize, Reach),
}

#[derive(Default)]
pub(super) struct Circuit {
    /// Each with its layer, which comes after those of its inputs.
    gates: RefCell<Vec<(Gate, usize)>>,
    known: RefCell<HashMap<Gate, usize>>,
}

/// Some squares, as a circuit finds them.
#[derive(Clone, Copy)]
pub(super) struct Signal<'a>(&'a Circuit, Wire);

impl Not for Signal<'_> {
    type Output = Self;

    fn not(self) -> Self {
        Signal(
            self.0,
            Wire {
                is_negated: !self.1.is_negated,
                ..self.1
            },
        )
    }
}

impl BitAnd for Signal<'_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.0
            .add(Gate::And(self.1, other.1), [self.1.gate, other.1.gate])
    }
}

impl BitOr for Signal<'_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        !(!self & !other)
    }
}

impl Signal<'_> {
    /// The squares from which a man that moves so would attack any of these.
    pub fn attacking(self, reach: Reach) -> Self {
        let gate = self.plain();
        self.0.add(Gate::Attacking(gate, reach), [gate; 2])
    }

    /// A gate that gives these very squares.
    fn plain(self) -> usize {
        if self.1.is_negated {
            self.0.add(Gate::And(self.1, self.1), [self.1.gate; 2]).1.gate
        } else {
            self.1.gate
        }
    }
}

impl Circuit {
    /// A new circuit's first gates.
    pub fn inputs(&self, count: usize) -> Vec<Signal<'_>> {
        self.gates.borrow_mut().resize(count, (Gate::Input, 0));
        (0..count)
            .map(|gate| {
                Signal(
                    self,
                    Wire {
                        gate,
                        is_negated: false,
                    },
                )
            })
            .collect()
    }

    fn add(&self, new: Gate, inputs: [usize; 2]) -> Signal<'_> {
        let mut gates = self.gates.borrow_mut();
        let gate = *self.known.borrow_mut().entry(new).or_insert_with(|| {
            let layer = 1 + gates[inputs[0]].1.max(gates[inputs[1]].1);
            // Sliding takes many operations, so the gates that do it are gathered into few layers.
            let layer = if matches!(new, Gate::And(..)) {
                layer
            } else {
                layer.next_multiple_of(LAYERS_PER_SLIDE)
            };
            gates.push((new, layer));
            gates.len() - 1
        });
        Signal(
            self,
            Wire {
                gate,
                is_negated: false,
            },
        )
    }

    /// A plane for each output. `planes` has one for each input, and `attacking` makes those of some planes' attackers.
    pub fn build(
        &self,
        net: &mut Builder,
        mut planes: Node,
        outputs: &[Signal],
        attacking: impl Fn(&mut Builder, Node, &[(usize, Reach)]) -> Node,
    ) -> Node {
        let outputs: Vec<_> = outputs.iter().map(|output| output.plain()).collect();
        let gates = self.gates.borrow();
        let mut order: Vec<_> = (0..gates.len()).collect();
        order.sort_by_key(|&gate| (gates[gate].1, matches!(gates[gate].0, Gate::Attacking(..))));
        let mut plane_of = vec![0; gates.len()];
        for (plane, &gate) in order.iter().enumerate() {
            plane_of[gate] = plane;
        }
        for layer in order.chunk_by(|&a, &b| gates[a].1 == gates[b].1).skip(1) {
            let mut pairs = Vec::new();
            let mut targets = Vec::new();
            for &gate in layer {
                match gates[gate].0 {
                    Gate::Input => unreachable!("they are the first layer"),
                    Gate::And(left, right) => pairs.push([left, right]),
                    Gate::Attacking(of, reach) => targets.push((plane_of[of], reach)),
                }
            }
            let mut parts = vec![planes];
            if !pairs.is_empty() {
                let [left, right] = [0, 1].map(|side| {
                    let wires: Vec<_> = pairs.iter().map(|pair| pair[side]).collect();
                    read(net, planes, &wires, &plane_of)
                });
                parts.push(net.binary(Binary::Mul, left, right));
            }
            if !targets.is_empty() {
                let counts = attacking(net, planes, &targets);
                parts.push(net.unary(Unary::Saturate, counts));
            }
            planes = net.push(Op::Concat(parts));
        }
        net.gather(planes, outputs.iter().map(|&gate| plane_of[gate]))
    }
}

/// A plane for each wire.
fn read(net: &mut Builder, planes: Node, wires: &[Wire], plane_of: &[usize]) -> Node {
    let plain = net.gather(planes, wires.iter().map(|wire| plane_of[wire.gate]));
    let negated = || wires.iter().map(|wire| f32::from(wire.is_negated));
    let shape = [1, wires.len(), 1, 1];
    let factors = net.constant(&shape, negated().map(|negated| 1.0 - 2.0 * negated).collect());
    let terms = net.constant(&shape, negated().collect());
    let scaled = net.binary(Binary::Mul, plain, factors);
    net.add(scaled, terms)
}
