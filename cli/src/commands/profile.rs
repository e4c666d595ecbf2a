//! `chessmarro profile`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use chessmarro_chess::{WrittenGame, plural};
use chessmarro_hub::{Account, cache_root};
use chessmarro_io::IfExists;
use chessmarro_io::{AtomicFile, Progress};
use chessmarro_model::STARTER;
use chessmarro_play::profile::{Findings, FindingsStore, GameIdentity, PlayersGame, ProfileReport};
use chessmarro_play::{Error, Evaluator};
use clap::Args;

use crate::console::Console;
use crate::data::Force;
use crate::games::Games;
use crate::running::{Running, with_setup};

/// Of an account, unless `--games` says otherwise.
const NEWEST_GAMES: u16 = 100;

#[derive(Args)]
pub struct Profile {
    #[command(flatten)]
    games: Games,
    /// Write a report to this .html or .json file; may be repeated
    #[arg(long, short, value_name = "REPORT")]
    output: Vec<PathBuf>,
    /// Only estimate the rating, which is much faster
    #[arg(long)]
    rating_only: bool,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    running: Running,
}

fn renderer(path: &Path) -> Result<fn(&ProfileReport) -> String> {
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    Ok(match ending.to_str() {
        Some("html" | "htm") => ProfileReport::to_html,
        Some("json") => |report| serde_json::to_string(report).expect("plain data"),
        _ => bail!("{}: a profile's name must end in .html or .json", path.display()),
    })
}

impl Profile {
    pub fn run(mut self, console: &Console) -> Result<()> {
        let if_exists = IfExists::from(self.force);
        let renderers = self
            .output
            .iter()
            .map(|path| renderer(path))
            .collect::<Result<Vec<_>>>()?;
        for path in &self.output {
            if_exists.check_writable(path)?;
        }
        self.choose_accounts_owners();
        let (games, rejected) = self.games.read(false, console)?;
        let players = self.by_player(games);
        ensure!(
            !players.is_empty(),
            "no game names a player; give each a White and a Black tag"
        );
        let loader = self.running.loader(console)?;
        let network = loader.evaluator(STARTER.as_ref(), Default::default(), console)?;
        let all: Vec<_> = players.iter().flat_map(|(_, games)| games).collect();
        let findings = self.examine(&all, &network, console)?;

        let mut findings = findings.iter();
        let examined: Vec<_> = players
            .iter()
            .map(|(name, games)| (name.as_str(), findings.by_ref().take(games.len()).collect()))
            .collect();
        let report = ProfileReport::of(&examined);
        let contents = renderers.into_iter().map(|render| render(&report));
        AtomicFile::write_together(self.output.iter().zip(contents), if_exists)?;
        let mut json = serde_json::to_value(&report)?;
        json["rejected"] = rejected.into();
        console.result(
            &loader.setup().into_iter().fold(json, with_setup),
            report.to_text(),
        )
    }

    /// An account's games are asked for to learn about its owner, as they play now.
    fn choose_accounts_owners(&mut self) {
        let names = self.games.games.iter();
        let accounts: Option<Vec<_>> = names.map(|name| Account::parse(name.to_str()?).ok()).collect();
        let Some(accounts) = accounts else { return };
        if self.games.player.is_empty() {
            self.games.player = accounts.iter().map(|account| account.user().to_owned()).collect();
        }
        if accounts.len() == 1 {
            self.games.first.get_or_insert(NEWEST_GAMES);
        }
    }

    /// Each chosen player's games, the oldest first and none twice.
    fn by_player(&self, games: Vec<WrittenGame>) -> Vec<(String, Vec<PlayersGame>)> {
        let selection = self.games.selection();
        let mut players = BTreeMap::new();
        for (name, game) in PlayersGame::sides_of(&games, |name| selection.wants_player(name)) {
            let identity = GameIdentity::of(&game.written);
            let (_, played) = players.entry(name.to_lowercase()).or_insert((name, Vec::new()));
            match played.iter_mut().find(|(known, _)| identity.is_same(known)) {
                Some(known) if identity.has_clocks() && !known.0.has_clocks() => *known = (identity, game),
                Some(_) => {}
                None => played.push((identity, game)),
            }
        }
        let in_order = |(name, played): (String, Vec<(GameIdentity, PlayersGame)>)| {
            let mut games: Vec<_> = played.into_iter().map(|(_, game)| game).collect();
            games.sort_by_cached_key(|game| PlayersGame::time_of(&game.written));
            (name, games)
        };
        players.into_values().map(in_order).collect()
    }

    /// What was found before comes from the cache, and what is found now goes there at once.
    fn examine(
        &self,
        games: &[&PlayersGame],
        network: &Evaluator,
        console: &Console,
    ) -> Result<Vec<Findings>> {
        // Another network would find slightly other things.
        let folder = || cache_root().join("profiles").join(network.fingerprint());
        let store = (!self.rating_only).then(|| FindingsStore::new(folder()));
        let mut found: Vec<_> = games
            .iter()
            .map(|game| store.as_ref()?.get(&game.key()))
            .collect();
        let places: Vec<_> = (0..games.len()).filter(|&place| found[place].is_none()).collect();
        let new: Vec<_> = places.iter().map(|&place| games[place]).collect();
        if new.len() < games.len() {
            console.say(format_args!(
                "examined before: {} of {}",
                games.len() - new.len(),
                plural(games.len(), "game")
            ));
        }
        let moves_in = |game: &PlayersGame| game.written.moves.len() as u64;
        let total = new.iter().copied().map(moves_in).sum();
        let bar = console.bar("examining");
        let mut done = 0;
        PlayersGame::examine_all(&new, network, !self.rating_only, |message| {
            if let Some((number, findings)) = message {
                if let Some(store) = &store {
                    store.put(&new[number].key(), &findings)?;
                }
                done += moves_in(new[number]);
                found[places[number]] = Some(findings);
            }
            Error::unless_continued(bar.follow(Progress::new(done, done, total)))
        })?;
        let named = |(findings, game): (Findings, &&PlayersGame)| findings.of_game(&game.title());
        Ok(found.into_iter().flatten().zip(games).map(named).collect())
    }
}
