//! What the publisher says, and is warned of.

/// What `publish` says of a network that may have learned from one person.
pub const PRIVACY_WARNING: &str = "A network tuned on one person's games can identify that person by their way of \
    playing, even with no name on it. Publish such a network only with their consent, and for a minor with a parent's too.";

/// Said when the model card can name none of the data.
pub const UNDESCRIBED_DATA_WARNING: &str =
    "The card does not name local files. Describe the data and its licence, with no one's name.";
/// Said when no licence is given or inherited.
pub const NO_LICENSE_WARNING: &str = "The weights have no licence, so others may not reuse them.";

/// What only the user can say.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PublishOptions {
    /// The weights' licence, as Hugging Face names it, such as `mit` or `cc-by-4.0`.
    pub license: Option<String>,
    /// The training data in the user's words, since local files' names are never published.
    pub data: Option<String>,
    /// Its licence.
    pub data_license: Option<String>,
}
