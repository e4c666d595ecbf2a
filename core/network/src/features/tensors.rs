//! The features as graph operations with no weights. Every value is a small whole number, so any
//! precision computes them exactly.

use super::exchanges::Board;
use super::gates::{Circuit, Signal};
use super::geometry::{DIAGONAL, KNIGHT_STEPS, LINE_STEPS, STRAIGHT, Step, TURN_PLANE};
use super::layout::{FEATURES, FIRST_EXCHANGE, FIRST_THREAT};
use super::mover::Mover;
use super::threats::{Reach, THREATS, Target};

use crate::graph::{Binary, Builder, Node, Op, Unary};

const OUR_KING: usize = 10;
/// The pieces and what they attack, which the later features are sums over.
const KNOWN: usize = 36;

/// Terms of a sum: a plane and its factor.
type Terms = Vec<(usize, f32)>;

/// The planes of one side's men of these kinds.
fn men(side: usize, roles: std::ops::Range<usize>) -> Terms {
    roles.map(|role| (2 * role + side, 1.0)).collect()
}

/// The planes of what one side attacks, among the known ones.
fn attacks(side: usize, factor: f32) -> Terms {
    (0..6).map(|role| (12 + 2 * role + side, factor)).collect()
}

/// The first `count` features.
pub fn derive(net: &mut Builder, mover: &Mover, count: usize) -> Node {
    let pieces = mover.turned(net, 12);
    let pieces = net.reshape(pieces, &[12, 8, 8]);
    let empty = mix(
        net,
        pieces,
        12,
        [((0..12).map(|piece| (piece, -1.0)).collect(), 1.0)],
    );
    let maps = attack_maps(net, pieces, empty);
    let known = net.push(Op::Concat(vec![pieces, maps]));

    let wanted = [
        (vec![], 1.0),
        (men(1, 0..6), 0.0),
        (attacks(1, -1.0), 1.0),
        ([attacks(1, -1.0), men(1, 0..6)].concat(), 0.0),
    ];
    let wanted = mix(net, known, KNOWN, wanted);
    let wanted = net.unary(Unary::Saturate, wanted);
    let legal = mover.legal_pairs(net);
    let ours = net.gather(pieces, (0..12).step_by(2));
    let backwards = net.push(Op::Transpose(legal));
    let arrivals = along(net, ours, 6, legal);
    let departures = along(net, wanted, 4, backwards);

    let attacked = mix(net, known, KNOWN, [(attacks(1, 1.0), 0.0)]);
    let king = net.gather(pieces, [OUR_KING]);
    let check = net.binary(Binary::Mul, attacked, king);
    let check = net.unary(Unary::Saturate, check);
    let turn = net.gather(mover.planes, [TURN_PLANE]);
    let mut parts = vec![known, arrivals, departures, check, turn];
    parts.extend((count > FIRST_THREAT).then(|| threat_maps(net, known, empty)));
    let mut all = net.push(Op::Concat(parts));
    if count > FIRST_EXCHANGE {
        let earlier = net.gather(all, 0..FIRST_THREAT);
        let exchanges = exchange_maps(net, earlier, empty);
        all = net.push(Op::Concat(vec![all, exchanges]));
    }
    if [FIRST_EXCHANGE, FEATURES].contains(&count) {
        all
    } else {
        net.gather(all, 0..count)
    }
}

fn exchange_maps(net: &mut Builder, earlier: Node, empty: Node) -> Node {
    let circuit = Circuit::default();
    let features = &circuit.inputs(FIRST_THREAT);
    let board = Board {
        features,
        // No square has both kings.
        nowhere: features[OUR_KING] & features[OUR_KING + 1],
        attacking: Signal::attacking,
    };
    circuit.build(net, earlier, &board.exchanges(), |net, planes, targets| {
        let patterns = targets.iter().map(|&(plane, reach)| AttackPattern {
            plane,
            side: 1,
            reach,
        });
        count_attacks(net, planes, empty, &patterns.collect::<Vec<_>>())
    })
}

/// So many planes, with one value in every cell.
pub fn uniform_planes(net: &mut Builder, mover: &Mover, count: usize, value: f32) -> Node {
    let any_plane = net.gather(mover.planes, [TURN_PLANE]);
    mix(net, any_plane, 1, vec![(Terms::new(), value); count])
}

fn attack_maps(net: &mut Builder, pieces: Node, empty: Node) -> Node {
    let by_role = [
        Reach::Pawn,
        Reach::Leap(&KNIGHT_STEPS),
        Reach::Slide(&DIAGONAL),
        Reach::Slide(&STRAIGHT),
        Reach::Slide(&LINE_STEPS),
        Reach::Leap(&LINE_STEPS),
    ];
    let attacks_of_pieces = (0..12).map(|plane| AttackPattern {
        plane,
        side: plane % 2,
        reach: by_role[plane / 2],
    });
    let checks = (0..8).map(|i| AttackPattern {
        plane: OUR_KING + i / 4,
        side: i / 4,
        reach: by_role[i % 4],
    });
    let patterns: Vec<_> = attacks_of_pieces.chain(checks).collect();
    let counts = count_attacks(net, pieces, empty, &patterns);
    let alone = |count| (vec![(count, 1.0)], 0.0);
    let several =
        [(0, -1.0), (1, -1.0), (0, -2.0), (1, -2.0)].map(|(side, offset)| (men(side, 0..6), offset));
    let sums = (0..12)
        .map(alone)
        .chain(several)
        .chain((12..patterns.len()).map(alone));
    let maps = mix(net, counts, patterns.len(), sums);
    net.unary(Unary::Saturate, maps)
}

fn threat_maps(net: &mut Builder, known: Node, empty: Node) -> Node {
    let targets = (0..2).flat_map(|side| {
        Target::ALL.map(|target| match target.men() {
            (roles, true) => ([men(side, roles), attacks(side, -1.0)].concat(), 0.0),
            (roles, false) => (men(side, roles), 0.0),
        })
    });
    let targets = mix(net, known, KNOWN, targets);
    let targets = net.unary(Unary::Saturate, targets);
    let patterns = (0..2).flat_map(|side| {
        THREATS.map(|(target, reach)| AttackPattern {
            plane: Target::ALL.len() * side + target as usize,
            side,
            reach,
        })
    });
    let counts = count_attacks(net, targets, empty, &patterns.collect::<Vec<_>>());
    net.unary(Unary::Saturate, counts)
}

/// A plane for each sum, given as its (plane, factor) terms and a number to add.
fn mix(net: &mut Builder, input: Node, planes: usize, sums: impl IntoIterator<Item = (Terms, f32)>) -> Node {
    let mut factors = Vec::new();
    let mut offsets = Vec::new();
    for (terms, offset) in sums {
        let start = factors.len();
        factors.resize(start + planes, 0.0);
        for (plane, factor) in terms {
            factors[start + plane] = factor;
        }
        offsets.push(offset);
    }
    let weight = net.constant(&[offsets.len(), planes, 1, 1], factors);
    let bias = Some(net.constant(&[offsets.len()], offsets));
    net.push(Op::Conv {
        input,
        weight,
        bias,
        groups: 1,
    })
}

/// The squares that a 64 × 64 matrix of moves leads to from each plane's squares.
fn along(net: &mut Builder, planes: Node, count: usize, moves: Node) -> Node {
    let squares = net.reshape(planes, &[count, 64]);
    let reached = net.binary(Binary::MatMul, squares, moves);
    let reached = net.unary(Unary::Saturate, reached);
    net.reshape(reached, &[count, 8, 8])
}

/// A kernel for each plane that moves its squares by each of the steps and adds them up.
fn stepping_kernels<'a>(
    net: &mut Builder,
    size: usize,
    planes: impl ExactSizeIterator<Item = &'a [Step]>,
) -> Node {
    let count = planes.len();
    let centre = size as i8 / 2;
    let mut kernels = vec![0.0; count * size * size];
    for (kernel, steps) in kernels.chunks_mut(size * size).zip(planes) {
        for (right, up) in steps.iter() {
            kernel[(centre + up) as usize * size + (centre - right) as usize] = 1.0;
        }
    }
    net.constant(&[count, 1, size, size], kernels)
}

/// What one side's men on a plane reach.
struct AttackPattern {
    plane: usize,
    side: usize,
    reach: Reach,
}

/// A plane for each pattern, which counts the ways that it reaches each square.
fn count_attacks(net: &mut Builder, planes: Node, empty: Node, patterns: &[AttackPattern]) -> Node {
    // Leapers take all their steps on one plane; a slider has a plane for each direction.
    let mut leapers = Vec::new();
    let mut sliders = Vec::new();
    for (number, pattern) in patterns.iter().enumerate() {
        match pattern.reach {
            Reach::Leap(_) | Reach::Pawn => leapers.push((number, pattern.reach.steps(pattern.side))),
            Reach::Slide(steps) | Reach::Through(steps) => {
                sliders.extend(steps.chunks(1).map(|step| (number, step)))
            }
        }
    }
    let mut parts = Vec::new();
    if !leapers.is_empty() {
        let input = net.gather(planes, leapers.iter().map(|&(number, _)| patterns[number].plane));
        let weight = stepping_kernels(net, 5, leapers.iter().map(|&(_, steps)| steps));
        parts.push(net.push(Op::Conv {
            input,
            weight,
            bias: None,
            groups: leapers.len(),
        }));
    }
    let starts = net.gather(planes, sliders.iter().map(|&(number, _)| patterns[number].plane));
    let rays = slide(net, starts, empty, &sliders);
    parts.push(rays);

    let goes_on = |number: usize| matches!(patterns[number].reach, Reach::Through(_));
    let (places, piercers): (Vec<_>, Vec<_>) = sliders
        .iter()
        .copied()
        .enumerate()
        .filter(|&(_, (number, _))| goes_on(number))
        .unzip();
    if !piercers.is_empty() {
        let rays = net.gather(rays, places);
        let open = net.binary(Binary::Mul, rays, empty);
        let blockers = net.binary(Binary::Sub, rays, open);
        parts.push(slide(net, blockers, empty, &piercers));
    }
    let first_pass = leapers
        .iter()
        .chain(&sliders)
        .map(|&(number, _)| (!goes_on(number)).then_some(number));
    let feeds: Vec<_> = first_pass
        .chain(piercers.iter().map(|&(number, _)| Some(number)))
        .collect();
    let sums = (0..patterns.len()).map(|number| {
        (
            (0..feeds.len())
                .filter(|&plane| feeds[plane] == Some(number))
                .map(|plane| (plane, 1.0))
                .collect(),
            0.0,
        )
    });
    let all = net.push(Op::Concat(parts));
    mix(net, all, feeds.len(), sums)
}

/// Each plane's squares, slid by its step up to and with the first man.
fn slide(net: &mut Builder, starts: Node, empty: Node, steps: &[(usize, &[Step])]) -> Node {
    let weight = stepping_kernels(net, 3, steps.iter().map(|&(_, step)| step));
    let step = |net: &mut Builder, input| {
        net.push(Op::Conv {
            input,
            weight,
            bias: None,
            groups: steps.len(),
        })
    };
    let mut front = step(net, starts);
    let mut rays = front;
    for _ in 1..7 {
        let open = net.binary(Binary::Mul, front, empty);
        front = step(net, open);
        rays = net.add(rays, front);
    }
    rays
}
