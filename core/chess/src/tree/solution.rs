//! The solution that an annotated problem gives.

use super::GameTree;

impl GameTree {
    /// The solver's moves and the replies between them, and the other first moves that are marked as good. All
    /// are in UCI. The solver plays no move that is marked as bad, and prefers one that mates or is marked as good.
    pub fn solution(&self) -> (Vec<&str>, Vec<&str>) {
        let Ok(children) = self.children() else {
            return Default::default();
        };
        let has_mark = |node: usize, marks: &[u8]| {
            let glyphs = &self.nodes[node].glyphs;
            glyphs.iter().any(|glyph| marks.contains(glyph))
        };
        let is_good = |node| has_mark(node, &[1, 3]);
        let solvers_move = |node: usize| {
            let sound = || {
                children[node]
                    .iter()
                    .copied()
                    .filter(|&child| !has_mark(child, &[2, 4, 6]))
            };
            let mates = |child: usize| children[child].is_empty() && self.is_mate_at(child);
            (sound().next().filter(|&first| mates(first)))
                .or_else(|| sound().find(|&child| is_good(child)))
                .or_else(|| sound().next())
        };
        let mut line = Vec::new();
        let mut next = solvers_move(0);
        while let Some(node) = next {
            line.push(node);
            next = if line.len() % 2 == 0 {
                solvers_move(node)
            } else {
                children[node].first().copied()
            };
        }
        let mates_at_once = line.first().is_some_and(|&first| self.is_mate_at(first));
        let others = children[0]
            .iter()
            .copied()
            .filter(|&child| is_good(child) && line.first() != Some(&child) && !mates_at_once);
        let uci = |node: usize| self.nodes[node].played.as_str();
        (line.iter().copied().map(uci).collect(), others.map(uci).collect())
    }

    fn is_mate_at(&self, node: usize) -> bool {
        self.position_at(node)
            .is_some_and(|position| shakmaty::Position::is_checkmate(&position))
    }
}
