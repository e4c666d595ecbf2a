//! The routes, and their OpenAPI description.

mod assignments;
mod coach;
mod competition;
mod downloads;
mod evaluate;
mod exercises;
mod files;
mod games;
mod models;
mod moves;
mod notation;
mod original;
mod profiles;
mod ranking;
mod review;
mod scenarios;
mod search;
mod session;
mod students;
mod training;

use std::sync::Arc;

use axum::body::Bytes;
use axum::routing::get;
use axum::{Router, middleware};
use chessmarro_engine::review::ReviewedGame;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, Info, OpenApi, Ref, ResponseBuilder};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::app::App;
use crate::problem::Problem;
use crate::{assets, headers};

const ABOUT: &str = "Moves and evaluations are open to all. The rest needs the class code or the teacher's token, as \
    `Authorization: Bearer …`, and names its sender in `X-Nickname`, percent-encoded. On loopback a student needs no code. \
    A nickname that has been claimed also needs its `X-Browser-Key`.";

#[derive(utoipa::OpenApi)]
#[openapi(components(schemas(Problem, ReviewedGame)))]
struct Base;

pub fn router(app: Arc<App>) -> Router {
    let versioned = OpenApiRouter::new()
        .routes(routes!(session::health))
        .routes(routes!(session::session))
        .routes(routes!(moves::choose))
        .routes(routes!(evaluate::evaluate))
        .routes(routes!(review::review))
        .routes(routes!(review::underway))
        .routes(routes!(coach::coach))
        .routes(routes!(notation::planes))
        .routes(routes!(notation::read_move))
        .routes(routes!(notation::read_game))
        .routes(routes!(models::list))
        .routes(routes!(models::network))
        .routes(routes!(models::upload, models::remove))
        .routes(routes!(scenarios::list, scenarios::add))
        .routes(routes!(scenarios::show, scenarios::edit, scenarios::remove))
        .routes(routes!(scenarios::answer))
        .routes(routes!(files::import))
        .routes(routes!(files::export))
        .routes(routes!(training::status, training::start, training::stop))
        .routes(routes!(
            competition::status,
            competition::start,
            competition::stop
        ))
        .routes(routes!(competition::game))
        .routes(routes!(competition::resume))
        .routes(routes!(training::resume))
        .routes(routes!(ranking::status, ranking::start, ranking::stop))
        .routes(routes!(ranking::resume))
        .routes(routes!(downloads::download))
        .routes(routes!(session::claim))
        .routes(routes!(session::invitation))
        .routes(routes!(students::list, students::change))
        .routes(routes!(students::settings, students::set_settings))
        .routes(routes!(profiles::profile))
        .routes(routes!(profiles::profiles))
        .routes(routes!(games::list, games::add_games, games::remove_all))
        .routes(routes!(games::show, games::set_side, games::remove))
        .routes(routes!(profiles::set_account))
        .routes(routes!(exercises::list, exercises::add))
        .routes(routes!(exercises::import))
        .routes(routes!(exercises::show, exercises::remove))
        .routes(routes!(exercises::attempt))
        .routes(routes!(assignments::list, assignments::add))
        .routes(routes!(assignments::marks, assignments::remove))
        .routes(routes!(assignments::marks_csv));
    let all = OpenApiRouter::with_openapi(<Base as utoipa::OpenApi>::openapi())
        .routes(routes!(original::predict))
        .nest("/api/v1", versioned);
    // Where hosts and tools look first.
    let all = all.route("/health", get(session::health));
    let policy = headers::page_policy(app.is_space);
    let (router, description) = all.with_state(app).split_for_parts();
    // As bytes, which every request shares.
    let description = Bytes::from(serde_json::to_vec(&completed(description)).expect("plain data"));
    let description = get(([("content-type", "application/json")], description));
    router
        .route("/api/v1/openapi.json", description.clone())
        .route("/openapi.json", description)
        .merge(assets::router())
        .fallback(Problem::not_found(
            "there is no such route; /api/v1/openapi.json lists them",
        ))
        .layer(middleware::from_fn_with_state(policy, headers::guard_headers))
        .with_state(())
}

/// Adds what holds for every route.
fn completed(mut description: OpenApi) -> OpenApi {
    description.info = Info::new("Chessmarro", env!("CARGO_PKG_VERSION"));
    description.info.description = Some(ABOUT.to_owned());
    let key = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    description
        .components
        .get_or_insert_default()
        .add_security_scheme("key", key);
    description.security = Some(vec![
        SecurityRequirement::default(),
        SecurityRequirement::new("key", [""; 0]),
    ]);
    let content = Content::new(Some(Ref::from_schema_name("Problem")));
    let refusal = ResponseBuilder::new()
        .description("Refused; 503 means try again")
        .content("application/json", content)
        .build();
    for item in description.paths.paths.values_mut() {
        for operation in [&mut item.get, &mut item.put, &mut item.post, &mut item.delete]
            .into_iter()
            .flatten()
        {
            operation
                .responses
                .responses
                .insert("default".to_owned(), refusal.clone().into());
        }
    }
    description
}
