//! The few positions that are worth a diagram.

use shakmaty::uci::UciMove;

use super::marks::Mark;
use super::question::Question;

const MISSES: usize = 6;
const DISAGREEMENTS: usize = 9;

type Policy = Vec<(UciMove, f32)>;

#[derive(Clone, Debug)]
pub(super) struct Example {
    pub question: Question,
    /// For each contestant. A miss has only the policy of the one who missed.
    pub marks: Vec<Mark>,
    pub policies: Vec<Policy>,
    interest: f32,
}

#[derive(Clone, Debug)]
pub(super) struct Examples {
    /// For each contestant, where it gave the right moves the least.
    pub misses: Vec<Vec<Example>>,
    /// Where one was surest of a right move that another missed.
    pub disagreements: Vec<Example>,
}

impl Examples {
    pub fn new(contestants: usize) -> Self {
        Examples {
            misses: vec![Vec::new(); contestants],
            disagreements: Vec::new(),
        }
    }

    pub fn offer(&mut self, question: &Question, marks: &[Mark], policy_of: &dyn Fn(usize) -> Policy) {
        if question.right.named.is_empty() {
            return;
        }
        let keep = |kept: &mut Vec<Example>, most: usize, interest: f32, only: Option<usize>| {
            let place = kept.partition_point(|example| example.interest >= interest);
            let is_same =
                |example: &Example| example.question.observation.planes == question.observation.planes;
            if place < most && !kept.iter().any(is_same) {
                let wanted = |number| {
                    if only.is_none_or(|only| only == number) {
                        policy_of(number)
                    } else {
                        Vec::new()
                    }
                };
                let policies = (0..marks.len()).map(wanted).collect();
                kept.insert(
                    place,
                    Example {
                        question: question.clone(),
                        marks: marks.to_vec(),
                        policies,
                        interest,
                    },
                );
                kept.truncate(most);
            }
        };
        for (number, mark) in marks.iter().enumerate().filter(|(_, mark)| !mark.is_hit()) {
            // An underpromotion is beyond any policy, so missing one tells nothing of this network.
            let is_fair = mark.right_share.is_none() || !question.right.slots.is_empty();
            keep(
                &mut self.misses[number],
                MISSES,
                if is_fair { -mark.belief() } else { -1.0 },
                Some(number),
            );
        }
        if marks.iter().any(|mark| mark.choice != marks[0].choice) {
            let beliefs = marks.iter().map(Mark::belief);
            let spread = beliefs.clone().fold(0.0, f32::max) - beliefs.fold(1.0, f32::min);
            keep(&mut self.disagreements, DISAGREEMENTS, spread, None);
        }
    }
}
