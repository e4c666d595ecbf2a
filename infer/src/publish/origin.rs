//! What a published model says of its origin, and what its publisher is warned of.

use chessmarro_data::prepare::Selection;
use chessmarro_hub::Account;
use chessmarro_model::{Model, Provenance, Shipped};

use super::license::{self, NO_LICENSE};
use super::options::{PublishOptions, PublishWarning};
use crate::anonymous::{PRIVATE_DATA, public_provenance};
use crate::error::Result;

pub(super) struct Origin<'a> {
    pub provenance: Provenance,
    pub license: &'static str,
    pub options: &'a PublishOptions,
    pub is_shipped: bool,
    has_chosen_players: bool,
}

impl<'a> Origin<'a> {
    pub fn of(model: &Model, options: &'a PublishOptions) -> Result<Self> {
        let mut provenance = public_provenance(model);
        let license = license::choose(options.license.as_deref(), &provenance)?;
        provenance.license = (license != NO_LICENSE).then(|| license.to_owned());
        Ok(Origin {
            is_shipped: provenance.name.as_deref().and_then(Shipped::named).is_some(),
            has_chosen_players: has_chosen_players(&model.provenance),
            provenance,
            license,
            options,
        })
    }

    fn has_private_data(&self) -> bool {
        self.provenance.data.is_empty() && self.provenance.name.is_none()
            || self.provenance.data.iter().any(|name| name == PRIVATE_DATA)
    }

    /// Public data is no exception, since one person's games can be selected out of it.
    pub fn privacy_warning(&self) -> Option<PublishWarning> {
        let warning = if self.has_chosen_players {
            PublishWarning::ChosenPlayers
        } else {
            PublishWarning::UnknownPlayers
        };
        (!self.is_shipped).then_some(warning)
    }

    pub fn warnings(&self) -> Vec<PublishWarning> {
        let others = [
            (
                self.has_private_data() && self.options.data.is_none(),
                PublishWarning::UndescribedData,
            ),
            (self.license == NO_LICENSE, PublishWarning::NoLicense),
        ];
        let others = others
            .into_iter()
            .filter_map(|(applies, warning)| applies.then_some(warning));
        self.privacy_warning().into_iter().chain(others).collect()
    }
}

/// It takes the model's own provenance, since the public one names no account.
fn has_chosen_players(provenance: &Provenance) -> bool {
    provenance.data.iter().any(|name| Account::is_meant(name))
        || provenance
            .filters
            .iter()
            .any(|filter| filter == Selection::CHOSEN_PLAYERS)
}
