//! `chessmarro publish`

use std::path::{Path, PathBuf};

use anyhow::Context;
use chessmarro_html::count;
use chessmarro_hub::{Repository, Visibility};
use chessmarro_infer::publish::{Bundle, PublishOptions};
use chessmarro_io::IfExists;
use chessmarro_web::SiteOptions;
use clap::Args;
use serde_json::json;

use crate::console::Console;
use crate::data::Force;
use crate::models::{Loading, MODEL_HELP};
use crate::wording::infer::publish_warning;

#[derive(Args)]
pub struct Publish {
    #[arg(help = MODEL_HELP)]
    model: PathBuf,
    /// Where to publish: a folder, hf:user/repo or kaggle:user/model
    #[arg(long, value_name = "WHERE", required_unless_present = "site")]
    to: Option<PathBuf>,
    /// Instead of --to, make a static website for playing the network and reviewing games: in a folder, or in the
    /// Hugging Face Space hf:user/space
    #[arg(long, value_name = "WHERE", conflicts_with_all = ["to", "license", "data", "data_license"])]
    site: Option<PathBuf>,
    /// The site's heading
    #[arg(long, value_name = "TEXT", requires = "site", conflicts_with = "to")]
    title: Option<String>,
    /// Let anyone read the repository [default: private]
    #[arg(long)]
    public: bool,
    /// Show the files and the model card, and send or write nothing
    #[arg(long)]
    dry_run: bool,
    /// The weights' licence, such as mit or cc-by-4.0 [default: starter's licence for a network made from starter,
    /// else unknown]
    #[arg(long, value_name = "ID", alias = "licence")]
    license: Option<String>,
    /// Describe the training data for the model card, with no one's name
    #[arg(long, value_name = "TEXT")]
    data: Option<String>,
    /// The training data's licence
    #[arg(long, value_name = "TEXT", alias = "data-licence")]
    data_license: Option<String>,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    loading: Loading,
}

impl Publish {
    pub fn run(self, console: &Console) -> anyhow::Result<()> {
        let repository = self.repository()?;
        if !self.dry_run {
            repository.iter().try_for_each(Repository::check_token)?;
        }
        let bundle = self.bundle(console)?;
        let folder = self.place();
        for warning in bundle.warnings.iter().copied().map(publish_warning) {
            console.say(format_args!("warning: {warning}"));
        }

        let mut visibility = if self.public {
            Visibility::Public
        } else {
            Visibility::Private
        };
        let if_exists = IfExists::from(self.force);
        let mut url = None;
        let mut text = String::new();
        match &repository {
            None if self.dry_run => bundle.check_folder(folder, if_exists)?,
            None => bundle.save(folder, if_exists)?,
            Some(_) if self.dry_run => {}
            Some(repository) => {
                let bar = console.bar("uploading");
                let uploaded = repository.upload(&bundle.files, visibility, if_exists, &mut |progress| {
                    bar.follow_share(progress)
                })?;
                if uploaded.visibility != visibility {
                    console.say("warning: the repository was already there, and stays private; its page's settings change that");
                }
                url = Some(uploaded.url);
                visibility = uploaded.visibility;
            }
        }

        let card = bundle
            .files
            .iter()
            .find(|file| self.dry_run && self.site.is_none() && file.name == "README.md");
        let card = card.map(|file| String::from_utf8_lossy(&file.content));
        text.extend(card.iter().map(|card| format!("{card}\n")));
        text.extend(
            bundle
                .files
                .iter()
                .map(|file| format!("{:18}{:>13} bytes\n", file.name, count(file.content.len() as u64))),
        );
        let is_private = visibility == Visibility::Private;
        let place = repository.as_ref().map_or("the folder".to_owned(), |repository| {
            format!(
                "{} ({})",
                url.clone().unwrap_or(repository.to_string()),
                if is_private { "private" } else { "public" }
            )
        });
        text += &format!(
            "{} {place}",
            if self.dry_run {
                "nothing was done; these would go to"
            } else {
                "these files are now in"
            }
        );
        let json = json!({
            "files": bundle.files.iter().map(|file| &file.name).collect::<Vec<_>>(),
            "bytes": bundle.files.iter().map(|file| file.content.len()).sum::<usize>(),
            "url": url,
            "private": repository.map(|_| is_private),
            "dry_run": self.dry_run,
            "card": card,
            "warnings": bundle.warnings.iter().copied().map(publish_warning).collect::<Vec<_>>(),
        });
        console.result(&json, text)
    }

    fn place(&self) -> &Path {
        self.to
            .as_deref()
            .or(self.site.as_deref())
            .expect("clap requires one")
    }

    fn bundle(&self, console: &Console) -> anyhow::Result<Bundle> {
        let model = self.loading.load(&self.model, console)?;
        let bar = console.bar("exporting");
        let mut follow = |progress| bar.follow_share(progress);
        if self.site.is_some() {
            let options = SiteOptions {
                title: self.title.clone(),
            };
            return Ok(chessmarro_web::site(&model, &options, &mut follow)?);
        }
        let options = PublishOptions {
            license: self.license.clone(),
            data: self.data.clone(),
            data_license: self.data_license.clone(),
        };
        Ok(Bundle::of(&model, &self.model, &options, &mut follow)?)
    }

    /// `None` for a folder.
    fn repository(&self) -> anyhow::Result<Option<Repository>> {
        let text = self.place().to_string_lossy();
        let repository = Repository::parse(&text).transpose()?;
        // A mistyped service would otherwise quietly become a folder. One letter is a Windows drive.
        let has_scheme = text
            .split_once(':')
            .is_some_and(|(scheme, _)| scheme.len() > 1 && scheme.chars().all(char::is_alphanumeric));
        if self.site.is_some() && has_scheme {
            let space = repository.as_ref().and_then(Repository::as_space);
            return space.map(Some).context(
                "--site takes hf:user/space or a folder; start a folder's name with ./ if it has a colon",
            );
        }
        anyhow::ensure!(
            repository.is_some() || !has_scheme,
            "--to takes hf:user/repo, kaggle:user/model or a folder; start a folder's name with ./ if it has a colon"
        );
        anyhow::ensure!(
            repository.is_some() || !self.public,
            "--public is for hf: and kaggle:; a folder stays on this machine"
        );
        Ok(repository)
    }
}
