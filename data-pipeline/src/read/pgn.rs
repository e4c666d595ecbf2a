//! Reads PGN. One thread cuts the text into games, and the pool plays them through.

use chessmarro_chess::notation::Letters;
use chessmarro_chess::pgn::{Break, Lexer, PgnGame, Ply, RawGame, starts_with_tag};
use chessmarro_chess::sentence;
use chessmarro_chess::{Reason, Repair};

use super::chunk::ParsedChunk;
use super::game::{Surroundings, add_game};
use super::meaning::Neighbours;
use super::options::ReadOptions;
use super::pipeline::ReadPipeline;
use super::stop::ReadResult;
use crate::limits::GAME_BYTES;
use crate::record::Place;
use crate::text::Text;

pub(super) fn read(text: &mut Text, pipeline: &mut ReadPipeline) -> ReadResult {
    let mut pending = String::new();
    let mut place = Place {
        line: Some(1),
        game: Some(1),
        row: None,
    };
    let mut file_letters = None;
    // Inside a game that is over the limit, whose remainder is passed over.
    let mut skipping = false;
    loop {
        pending += &text.next_block().unwrap_or_default();
        let is_last = text.has_ended();
        if skipping {
            let next_game = next_game_start(&pending);
            skipping = next_game.is_none();
            let passed = next_game.unwrap_or(pending.floor_char_boundary(pending.len().saturating_sub(64)));
            advance(&mut place, pending.drain(..passed).as_str(), 0);
        }
        if !skipping {
            let block = GameBlock::cut(&mut pending, is_last && !text.failed(), place);
            advance(
                &mut place,
                &block.text,
                block.games.iter().filter(|(_, is_game)| *is_game).count(),
            );
            if !block.games.is_empty() {
                let words = block.plies.iter().map(|ply| ply.word.of(&block.text));
                let letters = *file_letters.get_or_insert_with(|| pipeline.letters(words));
                pipeline.submit(move |chunk, options| block.play(letters, chunk, options))?;
            }
        }
        if pending.len() > GAME_BYTES {
            let fault = Reason::OverLimit.because(sentence!(
                "large_game",
                "a game is longer than {megabytes} MB",
                megabytes = GAME_BYTES >> 20
            ));
            pipeline.reject(place, fault, &pending)?;
            advance(&mut place, &std::mem::take(&mut pending), 1);
            skipping = true;
        }
        if is_last {
            return Ok(());
        }
    }
}

fn next_game_start(text: &str) -> Option<usize> {
    text.match_indices("\n[")
        .map(|(at, _)| at + 1)
        .find(|&at| starts_with_tag(&text[at..]))
}

fn advance(place: &mut Place, past: &str, games: usize) {
    place.line = place
        .line
        .map(|line| line + memchr::memchr_iter(b'\n', past.as_bytes()).count() as u64);
    place.game = place.game.map(|game| game + games as u64);
}

/// Whole games, ready for a worker.
struct GameBlock {
    text: String,
    /// Each with whether it is a game at all, rather than a title or a note between games.
    games: Vec<(RawGame, bool)>,
    plies: Vec<Ply>,
    start: Place,
}

impl GameBlock {
    /// Takes the complete games from the front of `pending`.
    fn cut(pending: &mut String, is_whole: bool, start: Place) -> GameBlock {
        let mut games = Vec::new();
        let mut plies = Vec::with_capacity(pending.len() / 8);
        // Whole lines only, where there are any: half a tag would read as a move.
        let line_end = pending
            .rfind('\n')
            .filter(|&end| !is_whole && pending.len() - end < 4_096);
        let mut lexer = Lexer::new(&pending[..line_end.map_or(pending.len(), |end| end + 1)]);
        let mut end = 0;
        while let Some(game) = lexer
            .next_game(&mut plies)
            .filter(|_| is_whole || !lexer.is_at_end())
        {
            end = game.span.end as usize;
            let words = &plies[game.plies.clone()];
            let is_game = game.is_game(pending, &plies);
            // A comment after the result is no text worth a mention.
            if is_game || !words.is_empty() || game.broken.is_some() {
                let is_game = is_game || game.broken.is_some_and(|(kind, _)| kind == Break::OpenComment);
                games.push((game, is_game));
            }
        }
        // The game that is not complete yet has left its moves.
        plies.truncate(games.last().map_or(0, |(game, _): &(RawGame, _)| game.plies.end));
        let rest = pending.split_off(end);
        GameBlock {
            text: std::mem::replace(pending, rest),
            games,
            plies,
            start,
        }
    }

    fn play(self, letters: Letters, chunk: &mut ParsedChunk, options: &ReadOptions) {
        chunk.rows.reserve(self.plies.len());
        let mut place = self.start;
        let mut counted = 0;
        let texts = self.games.iter().map(|(raw, _)| (raw.span.of(&self.text), None));
        let surroundings = Surroundings {
            neighbours: &Neighbours::new(texts),
            scores: None,
            clocks: None,
            time_unit: None,
        };
        for (raw, is_game) in &self.games {
            if !is_game {
                chunk.repair(Repair::TextBetweenGames);
                continue;
            }
            chunk.count_record();
            let game = PgnGame::of(&self.text, raw, &self.plies);
            if let Err((fault, at)) = add_game(&game, &surroundings, letters, options, chunk) {
                let at = at.unwrap_or(raw.span.start) as usize;
                advance(&mut place, &self.text[counted..at], 0);
                counted = at;
                chunk.reject(place, fault, raw.span.of(&self.text));
            }
            advance(&mut place, "", 1);
        }
    }
}
