//! The parts that our tower and Lc0's share.

use chessmarro_network::graph::{Builder, Node, Op, Role, Unary};

/// A small scale starts a residual branch near the identity.
pub(super) const BRANCH_SCALE: f32 = 0.25;

pub(super) fn normed_conv(net: &mut Builder, name: &str, input: Node, shape: [usize; 4], scale: f32) -> Node {
    let role = if shape[2] > 1 { Role::Hidden } else { Role::Outer };
    let x = net.unbiased(&format!("{name}.conv"), input, &shape, role);
    net.norm(&format!("{name}.norm"), x, shape[0], scale)
}

pub(super) fn two_convs(net: &mut Builder, name: &str, input: Node, width: usize) -> Node {
    let x = normed_conv(net, &format!("{name}.first"), input, [width, width, 3, 3], 1.0);
    let x = net.relu(x);
    normed_conv(
        net,
        &format!("{name}.second"),
        x,
        [width, width, 3, 3],
        BRANCH_SCALE,
    )
}

pub(super) fn residual(net: &mut Builder, branch: Node, trunk: Node) -> Node {
    let sum = net.add(branch, trunk);
    net.relu(sum)
}

/// The value head's last layer: the value and, if it comes from them, the logits of the outcomes.
pub(super) fn value_of(
    net: &mut Builder,
    hidden: Node,
    width: usize,
    outcomes: bool,
) -> (Node, Option<Node>) {
    let logits = net.linear("value.out", hidden, width, if outcomes { 3 } else { 1 });
    if !outcomes {
        return (net.unary(Unary::Tanh, logits), None);
    }
    let input = net.unary(Unary::Softmax, logits);
    let weight = net.constant(&[1, 3], vec![1.0, 0.0, -1.0]);
    let bias = None;
    (net.push(Op::Linear { input, weight, bias }), Some(logits))
}
