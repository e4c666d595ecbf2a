//! Clients for Hugging Face, Kaggle and Lichess.
