//! A student's games. A student reaches only their own; the teacher names one in `student`.

use std::sync::Arc;

use axum::Json;
use axum::extract::{FromRequestParts, Path, Request, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use chessmarro_chess::FenText;
use chessmarro_chess::pgn_writer::result_text;
use chessmarro_data::Input;
use serde::{Deserialize, Serialize};
use shakmaty::{Chess, Color};
use utoipa::{IntoParams, ToSchema};

use super::profiles::Whose;
use crate::access::Member;
use crate::app::{App, Shared};
use crate::extract::{Body, Parameters, blocking, bytes_of};
use crate::limits;
use crate::problem::{Faults, Problem, Result, at_most};
use crate::students::{self, StoredGame, Student, games_in};

/// The student whose games a request is about.
pub struct Owner(Arc<Student>);

impl FromRequestParts<Arc<App>> for Owner {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self> {
        let Member(visitor) = Member::from_request_parts(parts, app).await?;
        let Parameters(Whose { student }) = Parameters::from_request_parts(parts, app).await?;
        visitor.student_or(student.as_deref(), app.class()?).map(Owner)
    }
}

#[derive(Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    White,
    Black,
}

impl From<Side> for Color {
    fn from(side: Side) -> Self {
        Color::from_white(matches!(side, Side::White))
    }
}

#[derive(Serialize, ToSchema)]
pub struct StudentsGame {
    id: String,
    /// Null until the student says which was theirs.
    side: Option<Side>,
    /// As PGN writes it, with the time if that is known; or empty.
    date: String,
    /// As PGN writes it.
    result: &'static str,
    /// The first position.
    fen: String,
    /// In UCI.
    moves: Vec<String>,
    is_examined: bool,
}

impl StudentsGame {
    fn of(game: &StoredGame, student: &Student) -> Self {
        StudentsGame {
            id: game.id.clone(),
            side: game
                .is_white
                .map(|is_white| if is_white { Side::White } else { Side::Black }),
            date: game.time.trim().to_owned(),
            result: result_text(game.result),
            fen: game
                .fen
                .clone()
                .unwrap_or_else(|| FenText::of(&Chess::new()).to_string()),
            moves: game.moves.split_whitespace().map(str::to_owned).collect(),
            is_examined: student.is_examined(game),
        }
    }
}

/// A student's games, the newest first
#[utoipa::path(get, path = "/games", operation_id = "list_games", params(Whose), responses((status = 200, body = Vec<StudentsGame>)))]
pub async fn list(Owner(student): Owner) -> Json<Vec<StudentsGame>> {
    let games = student.games.get();
    Json(
        games
            .iter()
            .rev()
            .map(|game| StudentsGame::of(game, &student))
            .collect(),
    )
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Upload {
    /// The student's name in the games; by default the nickname, or else the one name that is in all of them.
    player: Option<String>,
    /// In its place: the student had this side in all of them.
    #[param(inline)]
    side: Option<Side>,
}

#[derive(Serialize, ToSchema)]
pub struct AddedGames {
    added: usize,
    /// Those that were there already.
    known: usize,
    /// Those that the student did not play.
    others: usize,
    /// The name that was taken for the student's.
    player: Option<String>,
    /// Games that could not be read.
    #[serde(flatten)]
    faults: Faults,
}

/// Add a student's games, in PGN or as a table. They are examined in the background
#[utoipa::path(post, path = "/games", params(Whose, Upload), request_body(content = String, content_type = "application/octet-stream"), responses((status = 200, body = AddedGames)))]
pub async fn add_games(
    State(app): Shared,
    Owner(student): Owner,
    Parameters(upload): Parameters<Upload>,
    request: Request,
) -> Result<Json<AddedGames>> {
    let permit = app.reviews.acquire()?;
    let input = Input::NamedBytes {
        name: "the file".to_owned(),
        bytes: bytes_of(request, limits::MAX_GAME_FILE_BYTES).await?,
    };
    blocking(move || {
        let _permit = permit;
        let (games, faults) = games_in(&[input], limits::MAX_STUDENT_GAMES + 1)?;
        at_most("games", games.len(), limits::MAX_STUDENT_GAMES)?;
        let whose = match (upload.side, upload.player.as_deref().map(str::trim)) {
            (Some(side), _) => students::Whose::Side(side.into()),
            (None, None | Some("")) => students::Whose::Unsaid,
            (None, Some(name)) => students::Whose::Player(name),
        };
        let taken = student.take_games(&games, whose)?;
        Ok(Json(AddedGames {
            added: taken.added,
            known: taken.played - taken.added,
            others: games.len() - taken.played,
            player: taken.player,
            faults,
        }))
    })
    .await
}

/// Take out all of a student's games, with their exercises
#[utoipa::path(delete, path = "/games", operation_id = "remove_games", params(Whose), responses((status = 204, description = "They are gone")))]
pub async fn remove_all(Owner(student): Owner) -> Result<StatusCode> {
    blocking(move || student.remove_games(|_| true).map(|()| StatusCode::NO_CONTENT)).await
}

/// One game
#[utoipa::path(get, path = "/games/{id}", operation_id = "show_game", params(("id" = String, Path), Whose), responses((status = 200, body = StudentsGame)))]
pub async fn show(Owner(student): Owner, Path(id): Path<String>) -> Result<Json<StudentsGame>> {
    Ok(Json(StudentsGame::of(&student.game(&id)?, &student)))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSide {
    side: Side,
}

/// Say which side was the student's
#[utoipa::path(put, path = "/games/{id}", params(("id" = String, Path), Whose), request_body = NewSide, responses((status = 204, description = "It will be examined again")))]
pub async fn set_side(
    Owner(student): Owner,
    Path(id): Path<String>,
    Body(NewSide { side }): Body<NewSide>,
) -> Result<StatusCode> {
    blocking(move || {
        student
            .set_side(&id, side.into())
            .map(|()| StatusCode::NO_CONTENT)
    })
    .await
}

/// Take a game out, with its exercises
#[utoipa::path(delete, path = "/games/{id}", operation_id = "remove_game", params(("id" = String, Path), Whose), responses((status = 204, description = "It is gone")))]
pub async fn remove(Owner(student): Owner, Path(id): Path<String>) -> Result<StatusCode> {
    student.game(&id)?;
    blocking(move || {
        student
            .remove_games(|game| game.id == id)
            .map(|()| StatusCode::NO_CONTENT)
    })
    .await
}
