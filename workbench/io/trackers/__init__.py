"""Eye trackers' files, with a module for each family of formats."""
