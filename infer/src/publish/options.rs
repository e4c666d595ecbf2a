//! What the publisher says, and is warned of.

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum PublishWarning {
    /// It learned from an account's games, or from players who were chosen by name.
    #[strum(
        to_string = "This network learned from the games of particular players. A network of one person's games can identify that person by their way of playing, even with no name on it. Publish it only with their consent, and for a minor with a parent's too."
    )]
    ChosenPlayers,
    /// Datasets keep no names, so even thousands of games may be one person's, or many people's.
    #[strum(
        to_string = "This network's files do not record how many people played the games that it learned from. If most of the games are one person's, it can identify that person by their way of playing; in that case publish it only with their consent, and for a minor with a parent's too."
    )]
    UnknownPlayers,
    #[strum(
        to_string = "The card does not name local files. Describe the data and its licence, with no one's name."
    )]
    UndescribedData,
    #[strum(to_string = "The weights have no licence, so others may not reuse them.")]
    NoLicense,
}

/// What only the user can say.
#[derive(Clone, Debug, Default)]
pub struct PublishOptions {
    /// The weights' licence, as Hugging Face names it, such as `mit` or `cc-by-4.0`.
    pub license: Option<String>,
    /// The training data in the user's words, since local files' names are never published.
    pub data: Option<String>,
    /// Its licence.
    pub data_license: Option<String>,
}
