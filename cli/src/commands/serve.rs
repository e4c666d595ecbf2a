//! `chessmarro serve`

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use chessmarro_web::{Server, ServerOptions};
use clap::Args;
use serde_json::json;

use crate::console::Console;
use crate::models::Loading;
use crate::playing::suggest_stockfish;
use crate::running::{Running, with_setup};

#[derive(Args)]
pub struct Serve {
    /// The folder for the classroom's data, created if it is missing. Without it you can play, but there is no
    /// classroom
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// A model to serve; may be repeated. The first is used when a request names none [default: starter]
    #[arg(long = "model", value_name = "MODEL")]
    models: Vec<PathBuf>,
    /// An outside UCI engine, such as stockfish, to review games and to coach
    #[arg(long, value_name = "PATH")]
    engine: Option<PathBuf>,
    /// The port to listen on; 0 picks a free one
    #[arg(long, value_name = "N", default_value_t = 8000)]
    port: u16,
    /// The address to listen on; 0.0.0.0 lets other computers on the network connect
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", value_parser = parse_host)]
    host: IpAddr,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    loading: Loading,
}

fn parse_host(text: &str) -> Result<IpAddr, &'static str> {
    if text.eq_ignore_ascii_case("localhost") {
        Ok(Ipv4Addr::LOCALHOST.into())
    } else {
        text.parse().map_err(|_| "give an IP address, such as 0.0.0.0")
    }
}

impl Serve {
    pub fn run(self, console: &Console, host: &dyn crate::Host) -> anyhow::Result<()> {
        let (program, arguments) = host.program()?;
        let mut options = ServerOptions::new(SocketAddr::new(self.host, self.port), program);
        let loader = self.running.loader(console)?;
        options.arguments = arguments;
        // The server has the same default, but would not check it against the loading flags.
        let paths = if self.models.is_empty() {
            vec![chessmarro_model::STARTER.into()]
        } else {
            self.models
        };
        for path in paths {
            let model = self.loading.load(&path, console)?;
            options.models.push((path, model));
        }
        if self.engine.is_none() {
            suggest_stockfish(console);
        }
        options.engine = self.engine;
        options.folder = self.folder;
        options.running = loader.options.clone();
        options.threads = Some(rayon::current_num_threads());
        options.release_memory = crate::release_memory;
        options.is_space = std::env::var_os("SPACE_ID").is_some();
        let server = Server::bind(options)?;
        loader.tell(server.setup(), "the default model", console);
        for file in server.damaged_files() {
            console.say(format_args!(
                "warning: {file} could not be read, and the class goes on without it; \
                 put a good copy under the name that it had, or delete it"
            ));
        }

        let port = server.address().port();
        let token = server.teacher_token();
        let code = server.class_code();
        let host = if self.host.is_unspecified() {
            Ipv4Addr::LOCALHOST.into()
        } else {
            self.host
        };
        let url = format!("http://{}", SocketAddr::new(host, port));
        let invitation = server.invitation();
        let students = match &invitation.addresses[..] {
            [] if self.host.is_loopback() => {
                "Only this machine can reach it; --host 0.0.0.0 lets other computers connect.".to_owned()
            }
            [] => format!("This machine is on no network. Once it is, students join with the code {code}."),
            addresses => format!(
                "Students open {} and join with the code {code}, or scan this:\n{}",
                addresses.join(" or "),
                invitation.qr_text.as_deref().unwrap_or_default()
            ),
        };
        let json = json!({
            "url": url,
            "port": port,
            "teacher_token": token,
            "class_code": code,
            "student_urls": invitation.addresses,
        });
        console.result(
            &with_setup(json, server.setup()),
            format_args!("Serving at {url}\nThe teacher's link: {url}/#key={token}\n{students}"),
        )?;
        Ok(server.run(&|| console.flow())?)
    }
}
