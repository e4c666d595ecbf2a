//! The features as graph operations with no weights. Every value is a small whole number, so any
//! precision computes them exactly.

use super::geometry::{
    DIAGONAL, FIRST_MOVE_PLANE, KNIGHT, LINES, PAWN, STRAIGHT, Step, TURN_PLANE, TURNED, pair_of,
};
use crate::graph::{Binary, Builder, Node, Op, Unary};

const OUR_KING: usize = 10;
/// The counts of attacks: one for each piece plane, then four ways to check each king.
const COUNTS: usize = 20;

/// The board as the mover sees it.
pub(crate) struct View {
    pub features: Node,
    /// `[batch, 1]`: 1 where White moves.
    white: Node,
    black: Node,
}

impl View {
    pub fn of(net: &mut Builder, planes: Node) -> Self {
        let cells = net.reshape(planes, &[77 * 64]);
        let (white, one) = (net.gather(cells, [TURN_PLANE * 64]), net.constant(&[1], vec![1.0]));
        let mut view = View { features: planes, white, black: net.binary(Binary::Sub, one, white) };

        // Flipping bit 6 of a cell swaps a piece plane with the other colour's.
        let pieces = view.by_mover(net, cells, |white| {
            (0..12 * 64).map(|cell| if white { cell } else { cell ^ 64 ^ TURNED }).collect()
        });
        let pieces = net.reshape(pieces, &[12, 8, 8]);
        let legal = view.by_mover(net, cells, |white| {
            // No piece moves up from the far row, so that cell is a zero for the pairs with no code.
            let mut sources = vec![FIRST_MOVE_PLANE * 64; 4096];
            (0..4096)
                .filter_map(|index| Some((index, pair_of(index, white)?)))
                .for_each(|(index, pair)| sources[pair] += index);
            sources
        });
        let legal = net.reshape(legal, &[64, 64]);

        let side = |side: usize| (side..12).step_by(2).map(|piece| (piece, 1.0)).collect::<Vec<_>>();
        let counts = attack_counts(net, pieces);
        let alone = |count| (vec![(count, 1.0)], 0.0);
        let several = [(side(0), -1.0), (side(1), -1.0), (side(0), -2.0), (side(1), -2.0)];
        let maps = mix(net, counts, COUNTS, (0..12).map(alone).chain(several).chain((12..COUNTS).map(alone)));
        let maps = net.unary(Unary::Saturate, maps);

        // Sums over the pieces and, 12 planes on, over what they attack.
        let known = net.push(Op::Concat(vec![pieces, maps]));
        let attacks = |sign: f32| side(1).into_iter().map(move |(piece, _)| (12 + piece, sign));
        let wanted = [
            (vec![], 1.0),
            (side(1), 0.0),
            (attacks(-1.0).collect(), 1.0),
            (attacks(-1.0).chain(side(1)).collect(), 0.0),
        ];
        let wanted = mix(net, known, 36, wanted);
        let wanted = net.unary(Unary::Saturate, wanted);
        let (ours, backwards) = (net.gather(pieces, (0..12).step_by(2)), net.push(Op::Transpose(legal)));
        let (arrivals, departures) = (along(net, ours, 6, legal), along(net, wanted, 4, backwards));

        let (attacked, king) =
            (mix(net, known, 36, [(attacks(1.0).collect(), 0.0)]), net.gather(pieces, [OUR_KING]));
        let check = net.binary(Binary::Mul, attacked, king);
        let (check, turn) = (net.unary(Unary::Saturate, check), net.gather(planes, [TURN_PLANE]));
        view.features = net.push(Op::Concat(vec![known, arrivals, departures, check, turn]));
        view
    }

    /// From logits by pair of squares on the mover's board to the standard indices.
    pub fn standard_policy(&self, net: &mut Builder, pairs: Node) -> Node {
        self.by_mover(net, pairs, |white| (0..4096).map(|index| pair_of(index, white).unwrap_or(0)).collect())
    }

    /// Picks cells with one list of indices for White and another for Black.
    fn by_mover(&self, net: &mut Builder, cells: Node, indices: impl Fn(bool) -> Vec<usize>) -> Node {
        let [for_white, for_black] = [(true, self.white), (false, self.black)].map(|(white, moves)| {
            let picked = net.gather(cells, indices(white));
            net.binary(Binary::Mul, picked, moves)
        });
        net.binary(Binary::Add, for_white, for_black)
    }
}

/// A plane for each sum, given as its (plane, factor) terms and a number to add.
fn mix(
    net: &mut Builder,
    input: Node,
    planes: usize,
    sums: impl IntoIterator<Item = (Vec<(usize, f32)>, f32)>,
) -> Node {
    let (mut factors, mut offsets) = (Vec::new(), Vec::new());
    for (terms, offset) in sums {
        let start = factors.len();
        factors.resize(start + planes, 0.0);
        terms.into_iter().for_each(|(plane, factor)| factors[start + plane] = factor);
        offsets.push(offset);
    }
    let weight = net.constant(&[offsets.len(), planes, 1, 1], factors);
    let bias = Some(net.constant(&[offsets.len()], offsets));
    net.push(Op::Conv { input, weight, bias, groups: 1 })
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
    let (count, centre) = (planes.len(), size as i8 / 2);
    let mut kernels = vec![0.0; count * size * size];
    for (kernel, steps) in kernels.chunks_mut(size * size).zip(planes) {
        steps
            .iter()
            .for_each(|(right, up)| kernel[(centre + up) as usize * size + (centre - right) as usize] = 1.0);
    }
    net.constant(&[count, 1, size, size], kernels)
}

fn attack_counts(net: &mut Builder, pieces: Node) -> Node {
    // (count to add to, piece plane, steps): leapers take all their steps at once, sliders one each.
    let (mut leapers, mut sliders) = (Vec::<(usize, usize, &[Step])>::new(), Vec::new());
    for (side, pawn) in PAWN.iter().enumerate() {
        let (king, checks) = (OUR_KING + side, 12 + 4 * side);
        leapers.extend([(side, side, &pawn[..]), (2 + side, 2 + side, &KNIGHT), (king, king, &LINES)]);
        leapers.extend([(checks, king, &pawn[..]), (checks + 1, king, &KNIGHT)]);
        let lines = [
            (4 + side, 4 + side, &DIAGONAL[..]),
            (6 + side, 6 + side, &STRAIGHT),
            (8 + side, 8 + side, &LINES),
        ];
        for (count, piece, steps) in
            lines.into_iter().chain([(checks + 2, king, &DIAGONAL[..]), (checks + 3, king, &STRAIGHT)])
        {
            sliders.extend(steps.chunks(1).map(|step| (count, piece, step)));
        }
    }
    let first_step = |net: &mut Builder, movers: &[(usize, usize, &[Step])], size| {
        let input = net.gather(pieces, movers.iter().map(|mover| mover.1));
        let weight = stepping_kernels(net, size, movers.iter().map(|mover| mover.2));
        (net.push(Op::Conv { input, weight, bias: None, groups: movers.len() }), weight)
    };
    let (leaps, _) = first_step(net, &leapers, 5);
    let (mut front, weight) = first_step(net, &sliders, 3);
    let empty = mix(net, pieces, 12, [((0..12).map(|piece| (piece, -1.0)).collect(), 1.0)]);
    let mut rays = front;
    for _ in 1..7 {
        let input = net.binary(Binary::Mul, front, empty);
        front = net.push(Op::Conv { input, weight, bias: None, groups: sliders.len() });
        rays = net.binary(Binary::Add, rays, front);
    }
    let all = net.push(Op::Concat(vec![leaps, rays]));
    let feeds = || leapers.iter().chain(&sliders).map(|mover| mover.0).enumerate();
    let sums = (0..COUNTS).map(|count| {
        (feeds().filter(|&(_, fed)| fed == count).map(|(plane, _)| (plane, 1.0)).collect(), 0.0)
    });
    mix(net, all, leapers.len() + sliders.len(), sums)
}
