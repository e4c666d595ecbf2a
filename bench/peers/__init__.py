"""What Chessmarro is measured against, and tested against."""
