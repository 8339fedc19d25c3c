"""A study as a paper or an ethics application needs it: described in words, and with every page as people get it."""
