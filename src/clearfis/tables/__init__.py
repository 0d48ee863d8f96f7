"""From the files that users have to data frames, and back."""
