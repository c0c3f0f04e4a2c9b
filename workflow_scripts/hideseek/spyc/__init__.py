"""Where Is Spy-C?: name each mission's agent from the table, then point at it."""
