//! What a published model says of its origin, and what its publisher is warned of.

use chessmarro_model::{Model, Provenance, Shipped};

use super::license::{self, NO_LICENSE};
use super::options::{PublishOptions, PublishWarning};
use crate::anonymous::{PRIVATE_DATA, public_provenance};
use crate::error::Result;

pub(super) struct Origin<'a> {
    pub provenance: Provenance,
    pub license: &'static str,
    pub options: &'a PublishOptions,
    is_shipped: bool,
}

impl<'a> Origin<'a> {
    pub fn of(model: &Model, options: &'a PublishOptions) -> Result<Self> {
        let mut provenance = public_provenance(model);
        let license = license::choose(options.license.as_deref(), &provenance)?;
        provenance.license = (license != NO_LICENSE).then(|| license.to_owned());
        Ok(Origin {
            is_shipped: provenance.name.as_deref().and_then(Shipped::named).is_some(),
            provenance,
            license,
            options,
        })
    }

    fn has_private_data(&self) -> bool {
        self.provenance.data.is_empty() && self.provenance.name.is_none()
            || self.provenance.data.iter().any(|name| name == PRIVATE_DATA)
    }

    pub fn warnings(&self) -> Vec<PublishWarning> {
        let all = [
            // One person's games can be selected out of public games too.
            (!self.is_shipped, PublishWarning::Privacy),
            (
                self.has_private_data() && self.options.data.is_none(),
                PublishWarning::UndescribedData,
            ),
            (self.license == NO_LICENSE, PublishWarning::NoLicense),
        ];
        all.into_iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, warning)| warning)
            .collect()
    }
}
